"""A server that answers the requests it has read before it lets its input end."""

from typing import Any, Self

import anyio
from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

from toolcast_adapters._shared.mcp_streams import StreamWrapper


class DrainingServer(Server[Any]):
    """The SDK's server cancels every running call when its input ends, which is how a stdio client stops it.

    Attributes:
        shutdown_grace: For how many seconds the end is held back.
    """

    shutdown_grace: float

    async def run(self, read_stream: Any, write_stream: Any, *args: Any, **kwargs: Any) -> None:
        requests = _OpenRequests()
        reader: Any = _Reader(read_stream, requests, self.shutdown_grace)
        writer: Any = _Writer(write_stream, requests)
        await super().run(reader, writer, *args, **kwargs)


class _OpenRequests:
    """The ids of the requests that have no answer yet, in each direction."""

    def __init__(self) -> None:
        self.from_client: set[object] = set()
        self.from_server: set[Any] = set()
        self.changed = anyio.Event()

    def note(self, item: object, *, is_from_client: bool) -> None:
        senders, receivers = (self.from_client, self.from_server)[:: 1 if is_from_client else -1]
        message = getattr(item, "message", None)
        if isinstance(message, types.JSONRPCRequest):
            senders.add(message.id)
        elif isinstance(message, (types.JSONRPCResponse, types.JSONRPCError)):
            receivers.discard(message.id)
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            cancelled = (message.params or {}).get("requestId")  # A cancelled request gets no answer.
            senders.discard(cancelled if isinstance(cancelled, (str, int)) else None)
        self.changed.set()


class _Stream(StreamWrapper):
    def __init__(self, inner: Any, requests: _OpenRequests) -> None:
        super().__init__(inner)
        self._requests = requests


class _Writer(_Stream):
    async def send(self, item: SessionMessage) -> None:
        try:
            await self._inner.send(item)
        finally:
            self._requests.note(item, is_from_client=False)


class _Reader(_Stream):
    def __init__(self, inner: Any, requests: _OpenRequests, grace: float) -> None:
        super().__init__(inner, requests)
        self._grace = grace
        self._deadline: float | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            item = await self._inner.receive()
        except anyio.EndOfStream:
            item = await self._after_the_end()
        self._requests.note(item, is_from_client=True)
        return item

    async def _after_the_end(self) -> SessionMessage:
        """Waits for the open requests. A question to the client gets an error, since nobody is left to answer."""
        requests = self._requests
        self._deadline = self._deadline or anyio.current_time() + self._grace
        with anyio.CancelScope(deadline=self._deadline):
            while requests.from_client:
                for question_id in requests.from_server:
                    error = types.ErrorData(code=types.CONNECTION_CLOSED, message="Connection closed")
                    return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=question_id, error=error))
                requests.changed = anyio.Event()
                await requests.changed.wait()
        raise StopAsyncIteration
