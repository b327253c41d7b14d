import pytest

from toolcast_adapters.testing import installed_targets


@pytest.fixture(params=installed_targets())
def target(request):
    return request.param
