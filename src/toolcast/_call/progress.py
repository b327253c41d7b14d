"""Carries a tool's progress reports to sync and async listeners."""

import inspect
from collections import deque
from collections.abc import Awaitable
from typing import Any

from toolcast._call.concurrency import Task, call_soon, run_blocking, running_loop, wait
from toolcast._call.crash_log import logger
from toolcast._context import OnProgress

_BACKLOG = 1000  # A slow async listener misses the oldest reports beyond this many.
_FLUSH_SECONDS = 5


class Relay:
    """Calls sync listeners at once, and awaits async ones in order on the caller's loop.

    A listener that fails is logged; it never fails the tool.
    """

    def __init__(self, listeners: tuple[OnProgress, ...], inline: bool) -> None:
        self._listeners = listeners
        self._loop = None if inline else running_loop()
        self._backlog: deque[Awaitable[Any]] = deque()
        self._delivery: Task[None] | None = None

    def __call__(self, done: float, total: float | None, message: str | None) -> None:
        for listener in self._listeners:
            try:
                if inspect.isawaitable(pending := listener(done, total, message)):
                    self._queue(pending)
            except Exception:
                logger().exception("A progress listener failed")

    def _queue(self, pending: Awaitable[Any]) -> None:
        if self._loop is None:
            run_blocking(pending)
            return
        self._backlog.append(pending)
        if len(self._backlog) > _BACKLOG:
            _discard(self._backlog.popleft())
        elif self._is_idle() or len(self._backlog) == 1:
            call_soon(self._loop, self._start)

    def _start(self) -> None:
        if self._loop and self._backlog and self._is_idle():
            self._delivery = Task(self._deliver)
            self._delivery.done.add_done_callback(lambda _: self._start())

    def _is_idle(self) -> bool:
        return self._delivery is None or self._delivery.done.done()

    async def _deliver(self) -> None:
        while self._backlog:
            try:
                await self._backlog.popleft()
            except Exception:
                logger().exception("A progress listener failed")

    async def flush(self) -> None:
        """Let the reports made so far arrive before the result does."""
        self._listeners = ()
        self._start()
        if self._delivery and not self._is_idle():
            await wait(self._delivery.done, _FLUSH_SECONDS)

    def close(self) -> None:
        """Drop whatever an abandoned tool still reports."""
        self._listeners = ()
        if self._delivery:
            self._delivery.cancel()
        while self._backlog:
            _discard(self._backlog.popleft())


def _discard(pending: Awaitable[Any]) -> None:
    if inspect.iscoroutine(pending):
        pending.close()
