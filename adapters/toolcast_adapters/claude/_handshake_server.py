"""The MCP SDK's server, without the relay that it keeps between a client and its handlers."""

from typing import Any, Self

from mcp.server import Server
from mcp.server.runner import serve_loop

from toolcast_adapters._shared.mcp_streams import StreamWrapper


class HandshakeServer(Server[Any]):
    """Serves a client that opens with `initialize`, as Claude's CLI does, from the SDK's loop for such clients.

    To tell the protocol revisions apart, `Server.run` reads the first request and then copies every message to a
    second stream. That relay is a fifth of a call's time. Any other client is still served by `Server.run`.
    """

    async def run(
        self, read_stream: Any, write_stream: Any, initialization_options: Any, raise_exceptions: bool = False
    ) -> None:
        first = await anext(read_stream, None)
        reader: Any = read_stream if first is None else _Rewound(first, read_stream)
        if getattr(getattr(first, "message", None), "method", None) != "initialize":
            await super().run(reader, write_stream, initialization_options, raise_exceptions)
            return
        async with self.lifespan(self) as state:
            await serve_loop(
                self,
                reader,
                write_stream,
                lifespan_state=state,
                init_options=initialization_options,
                raise_exceptions=raise_exceptions,
            )


class _Rewound(StreamWrapper):
    """A stream with its first message put back."""

    def __init__(self, first: object, inner: Any) -> None:
        super().__init__(inner)
        self._unread = [first]

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return self._unread.pop() if self._unread else await anext(self._inner)
