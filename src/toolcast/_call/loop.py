"""Goes once `_render` calls anyio itself."""

from typing import Any


def current_loop() -> Any:
    import anyio.lowlevel

    return anyio.lowlevel
