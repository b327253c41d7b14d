"""Lets a commit or a rollback finish, although its task is cancelled meanwhile."""

from __future__ import annotations

import time
import types
from collections.abc import Awaitable, Generator
from typing import Any

from toolcast._call.concurrency import is_being_cancelled

MAX_DELAY_SECONDS = 10  # After this, a cancellation reaches the closing provider after all.


class Shield:
    """Goes around a call's providers, and protects them once they start to close.

    They close in the task that opened them, because they may hold a task group or a cancel scope.

    Attributes:
        scope: Keeps out anyio's and trio's cancellations once its `shield` is set. Enter it before the first
            provider opens, since cancel scopes must nest.
        cancellation: One that was held back, for the caller to raise.
    """

    __slots__ = ("cancellation", "scope")

    def __init__(self) -> None:
        import anyio

        self.scope = anyio.CancelScope()
        self.cancellation: BaseException | None = None

    @types.coroutine
    def finish(self, closing: Awaitable[Any]) -> Generator[Any, Any, None]:
        """Await `closing`, and also keep out `asyncio.Task.cancel`, which no cancel scope can.

        That cancels whichever future the task is waiting for. So we wait for each of those on its behalf.
        """
        steps = closing.__await__()
        resume: Any = steps.send
        value: Any = None
        while True:
            try:
                request = resume(value)
            except StopIteration:
                break
            try:
                if request is None or hasattr(request, "_asyncio_future_blocking"):
                    yield from self._wait_for(request).__await__()
                    value = None
                else:  # trio
                    value = yield request
                resume = steps.send
            except BaseException as error:
                resume, value = steps.throw, error
        if (
            self.cancellation and not is_being_cancelled()
        ):  # It came from the provider's own `asyncio.timeout`.
            self.cancellation = None

    async def _wait_for(self, future: Any) -> None:
        import asyncio

        import anyio

        if future is not None:
            future._asyncio_future_blocking = False  # As a task does when it takes a future over.
        deadline = None
        while True:
            try:
                if future is None:
                    return await asyncio.sleep(0)
                if self.cancellation:
                    deadline = deadline or time.monotonic() + MAX_DELAY_SECONDS
                if not (await asyncio.wait([future], timeout=deadline and deadline - time.monotonic()))[0]:
                    future.cancel()
                    deadline = None
                    continue
                return None
            except asyncio.CancelledError as error:
                if anyio.current_effective_deadline() != float("-inf"):
                    self.cancellation = error
                elif (
                    future is None or future.done()
                ):  # From the provider's own cancel scope, so not ours to hold.
                    raise
                else:
                    future.cancel(*error.args)
