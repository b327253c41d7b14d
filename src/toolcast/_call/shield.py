"""Lets a commit or a rollback finish, although its task is cancelled meanwhile."""

from __future__ import annotations

import sys
import time
import types
from collections.abc import Awaitable, Generator
from typing import Any

from toolcast._call.concurrency import anyio_object, is_being_cancelled, running_loop

MAX_DELAY_SECONDS = 10  # After this, a cancellation reaches the closing provider after all.
_ENDED = object()


def _may_be_in_cancel_scope() -> bool:
    """False for an asyncio task that no anyio scope is around. A scope of ours would be a third of its call."""
    try:  # No public name says this. If these go, we only lose time.
        backend = sys.modules["anyio._backends._asyncio"]
        state = backend._task_states.get(backend.current_task())
        return state is not None and state.cancel_scope is not None
    except Exception:  # Also under trio, where there is no asyncio task.
        return True


class Shield:
    """Goes around a call's async providers, and protects them once they start to close.

    They close in the task that opened them, because they may hold a task group or a cancel scope. Such scopes must
    nest, so make this before the first of them opens, and `leave` it after the last has closed.
    """

    __slots__ = ("_cancellation", "_scope")

    def __init__(self) -> None:
        self._scope = (
            anyio_object("CancelScope", running_loop()).__enter__() if _may_be_in_cancel_scope() else None
        )
        self._cancellation: BaseException | None = None

    def leave(self) -> BaseException | None:
        """The cancellation that was held back, if any, for the caller to raise."""
        if self._scope is not None:
            self._scope.__exit__(None, None, None)
        # If nobody is cancelling us any longer, it came from a provider's own `asyncio.timeout`.
        return self._cancellation if self._cancellation and is_being_cancelled() else None

    @types.coroutine
    def finish(self, closing: Awaitable[Any]) -> Generator[Any, Any, None]:
        """Await `closing` under the shield, and also keep out `asyncio.Task.cancel`, which no cancel scope can.

        That cancels whichever future the task is waiting for. So we wait for each of those on its behalf.
        """
        if self._scope is not None:
            self._scope.shield = True
        steps = closing.__await__()
        request = next(steps, _ENDED)
        resume: Any
        value: Any
        while request is not _ENDED:
            try:
                if request is None or hasattr(request, "_asyncio_future_blocking"):
                    yield from self._wait_for(request).__await__()
                    value = None
                else:  # trio
                    value = yield request
                resume = steps.send
            except BaseException as error:
                resume, value = steps.throw, error
            try:
                request = resume(value)
            except StopIteration:
                break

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
                if self._cancellation:
                    deadline = deadline or time.monotonic() + MAX_DELAY_SECONDS
                if not (await asyncio.wait([future], timeout=deadline and deadline - time.monotonic()))[0]:
                    future.cancel()
                    deadline = None
                    continue
                return None
            except asyncio.CancelledError as error:
                if anyio.current_effective_deadline() != float("-inf"):
                    self._cancellation = error
                elif future is None or future.done():
                    # From the provider's own cancel scope, so not ours to hold.
                    raise
                else:
                    future.cancel(*error.args)
