"""Says which extra to install when a framework is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f'{error}. This needs the {extra} extra: pip install "toolcast[{extra}]"'
        ) from error
