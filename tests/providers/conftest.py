import pytest

from providers.loopback import Loopback


@pytest.fixture
def server():
    with Loopback() as running:
        yield running
