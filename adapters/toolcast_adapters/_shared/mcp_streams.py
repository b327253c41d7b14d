"""A base for wrapping one of the streams that the MCP SDK's server runs on."""

from typing import Any, Self


class StreamWrapper:
    """Passes on all that a subclass does not define."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    @property
    def last_context(self) -> Any:
        """The context variables of the last message's sender, which the SDK asks for after each message."""
        return getattr(self._inner, "last_context", None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._inner.aclose()
