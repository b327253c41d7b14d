"""A base for wrapping one of the streams that the MCP SDK's server runs on."""

from typing import Any, Self


class StreamWrapper:
    """Passes on all that a subclass does not define, such as the sender's context of the last message."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._inner.aclose()
