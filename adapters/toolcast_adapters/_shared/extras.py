"""Says which extra to install when a framework is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


def how_to_install(extra: str) -> str:
    """The commands for an extra. The project is on no index, so its name alone would not find it."""
    return (
        f'  in a clone of toolcast:  pip install ".[{extra}]"\n'
        f'  or from its git URL:     pip install "toolcast[{extra}] @ git+<URL>"'
    )


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{error}. This needs the {extra} extra:\n{how_to_install(extra)}") from error
