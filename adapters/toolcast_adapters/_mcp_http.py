"""Lets the SDK's HTTP app work when mounted, where ASGI sends it no lifespan events."""

import asyncio
import contextlib
import contextvars
from collections.abc import AsyncIterator, Callable

from starlette.applications import Starlette
from starlette.types import Receive, Scope, Send


def self_starting(make: Callable[[], Starlette]) -> Starlette:
    return _SelfStarting(make)


class _SelfStarting(Starlette):
    """Runs the SDK's app within its own lifespan if it gets one, and otherwise from the first request on.

    The SDK's app can start only once, so each start makes a new one.
    """

    def __init__(self, make: Callable[[], Starlette]) -> None:
        super().__init__(lifespan=self._running)
        make()  # A wrong setting fails now, and not at the first request.
        self._make = make
        self._inner: Starlette | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._started = asyncio.Event()

    @contextlib.asynccontextmanager
    async def _running(self, app: object = None) -> AsyncIterator[None]:
        inner = self._make()
        async with inner.router.lifespan_context(inner):
            self._inner = inner
            try:
                yield
            finally:
                self._inner = None

    async def _keep_running(self) -> None:
        try:
            async with self._running():
                self._started.set()
                await asyncio.Event().wait()  # Until the event loop shuts down and cancels this task.
        finally:
            self._started.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await super().__call__(scope, receive, send)
        if self._inner is None:
            if self._keeper is None or self._keeper.done():
                self._started = asyncio.Event()
                # An empty context, so that the first request's user does not linger in later ones.
                self._keeper = asyncio.create_task(self._keep_running(), context=contextvars.Context())
            await self._started.wait()
        if self._inner is None:
            raise RuntimeError("the MCP app did not start")
        return await self._inner(scope, receive, send)
