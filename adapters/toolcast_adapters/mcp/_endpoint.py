"""Starts and stops the SDK's ASGI app, whether or not the surrounding server runs a lifespan for it."""

import asyncio
import contextlib
import contextvars
import logging
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

import anyio
from anyio.lowlevel import RunVar
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from toolcast_adapters.mcp._signals import StopSignal

_STOPPING = PlainTextResponse("The server is shutting down.", 503, {"retry-after": "1"})
_open_posts: set[object] = set()  # Of all apps in this process, since one switch ends all their streams.


class Endpoint:
    """Runs the SDK's app within our lifespan or, as a mounted app gets none, from its first request on.

    The SDK's app can start only once and serves one event loop, so each start makes a new one.

    Args:
        make: Makes the SDK's app.
        grace: For how many seconds a stop signal waits for the requests that are being answered.
    """

    def __init__(self, make: Callable[[], Starlette], grace: float) -> None:
        make()  # A wrong setting fails now, and not at the first request.
        self._make = make
        self._grace = grace
        self._inner = RunVar[ASGIApp | None]("inner", None)
        self._starting = RunVar[anyio.Event | None]("starting", None)
        self._tasks: set[asyncio.Task[None]] = set()  # asyncio holds its tasks only weakly.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        inner = self._inner.get() or await self._started()
        request = object()
        if scope.get("method") == "POST":  # A GET is a stream of notifications, which never ends by itself.
            _open_posts.add(request)
        try:
            await inner(scope, receive, send)
        finally:
            _open_posts.discard(request)

    async def _started(self) -> ASGIApp:
        await (self._starting.get() or self._start_in_background()).wait()
        if (inner := self._inner.get()) is None:
            raise RuntimeError("The MCP app did not start. The reason is in the log.")
        return inner

    @contextlib.asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """The ASGI lifespan. The server waits for its end, so it may hear of a stop signal at once."""
        async with self._running():
            if not _is_asyncio():
                yield
                return
            stop = StopSignal()
            keeper = asyncio.create_task(self._keep_streams_open(stop))
            try:
                with stop.intercepting():
                    yield
            finally:
                keeper.cancel()

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        inner = self._make()
        async with inner.router.lifespan_context(inner):
            token = self._inner.set(_without_error_handling(inner))
            try:
                yield
            finally:
                self._inner.reset(token)

    async def _keep_streams_open(self, stop: StopSignal) -> None:
        """On a signal, sse-starlette ends every event stream, and with it each call of an old client."""
        await stop.received.wait()
        AppStatus.enable_automatic_graceful_drain = False
        stop.pass_on()
        await self._finish_posts()
        AppStatus.should_exit = True

    async def _finish_posts(self) -> None:
        open_now = set(_open_posts)
        with anyio.move_on_after(self._grace):
            while open_now & _open_posts:
                await anyio.sleep(0.05)

    def _start_in_background(self) -> anyio.Event:
        started = anyio.Event()
        token = self._starting.set(started)

        async def keep_running() -> None:
            try:
                await self._run_until_stopped(started)
            except Exception:
                logging.getLogger("toolcast").exception("The lifespan of the MCP app failed")
            finally:
                started.set()
                self._starting.reset(token)

        self._spawn(keep_running)
        return started

    async def _run_until_stopped(self, started: anyio.Event) -> None:
        """Nothing waits for a mounted app, and uvicorn ends the process by its signal. So that is held back."""
        if not _is_asyncio():
            async with self._running():
                started.set()
                await anyio.sleep_forever()  # Until the event loop shuts down and cancels this task.
        stop = StopSignal()
        with stop.intercepting():
            try:
                async with self._running():
                    started.set()
                    await stop.received.wait()
                    self._inner.set(_STOPPING)
                    await self._finish_posts()
            finally:
                if stop.received.is_set():
                    self._inner.set(_STOPPING)  # Or the next request would open the lifespan again.

    def _spawn(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        context = contextvars.Context()  # Empty, so that the first request's user does not linger in it.
        if _is_asyncio():
            self._tasks.add(task := asyncio.create_task(work(), context=context))
            task.add_done_callback(self._tasks.discard)
        else:
            sys.modules["trio"].lowlevel.spawn_system_task(work, context=context)


def _without_error_handling(app: Starlette) -> ASGIApp:
    """Its routes inside its own middleware. The app around the endpoint already handles errors."""
    stack: ASGIApp = app.router
    for middleware in reversed(app.user_middleware):
        stack = middleware.cls(stack, *middleware.args, **middleware.kwargs)
    return stack


def _is_asyncio() -> bool:
    return anyio.get_cancelled_exc_class() is asyncio.CancelledError
