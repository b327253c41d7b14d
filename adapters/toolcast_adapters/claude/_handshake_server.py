"""The MCP SDK's server, without two steps that Claude's CLI does not need. They are a quarter of a call's time."""

import contextlib
import copy
from collections.abc import Awaitable
from typing import Any, Self

import anyio
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext
from mcp.server.runner import serve_loop

from toolcast_adapters._shared.mcp_streams import StreamWrapper


class HandshakeServer(Server[Any]):
    """Serves a client that opens with `initialize`, as Claude's CLI does, from the SDK's loop for such clients.

    To tell the protocol revisions apart, `Server.run` reads the first request and then copies every message to a
    second stream. Only other clients go that way.
    """

    async def run(
        self, read_stream: Any, write_stream: Any, initialization_options: Any, raise_exceptions: bool = False
    ) -> None:
        async with contextlib.AsyncExitStack() as streams:  # They are ours to close until the SDK has them.
            streams.push_async_callback(read_stream.aclose)
            streams.push_async_callback(write_stream.aclose)
            try:
                first = await read_stream.receive()
            except (anyio.EndOfStream, anyio.ClosedResourceError):
                return
            streams.pop_all()
        reader: Any = _Rewound(first, read_stream)
        if getattr(getattr(first, "message", None), "method", None) != "initialize":
            await super().run(reader, write_stream, initialization_options, raise_exceptions)
            return
        served = copy.copy(self)
        if not self.extensions:  # The SDK runs their interceptors, so their calls must go its way.
            served.middleware = [*self.middleware, self._call_directly]
        async with self.lifespan(self) as state:
            await serve_loop(
                served,
                reader,
                write_stream,
                lifespan_state=state,
                init_options=initialization_options,
                raise_exceptions=raise_exceptions,
            )

    def _call_directly(self, ctx: ServerRequestContext[Any], call_next: CallNext) -> Any:
        """The innermost middleware. The SDK would validate a call's request twice, and then our own result."""
        is_call = ctx.method == "tools/call" and ctx.request_id is not None  # A notification must not run.
        entry = self.get_request_handler(ctx.method) if is_call and ctx.session.client_params else None
        if entry is None:
            return call_next(ctx)
        return entry.handler(ctx, entry.params_type.model_validate(ctx.params, by_name=False))


class _Rewound(StreamWrapper):
    """A stream with its first message put back."""

    def __init__(self, first: object, inner: Any) -> None:
        super().__init__(inner)
        self._unread = [first]

    def __aiter__(self) -> Self:
        return self

    def __anext__(self) -> Awaitable[Any]:
        next_message: Awaitable[Any] = self._first() if self._unread else anext(self._inner)
        return next_message

    async def _first(self) -> object:
        return self._unread.pop()
