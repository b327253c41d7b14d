"""Runs a sync function's `FunctionTool` in the calling thread.

Its invoker is a coroutine that hands the function to a thread of the SDK's, which would outlive a timeout
unseen. A new event loop and thread for each call would also take far longer than most tools.
"""

import asyncio
import atexit
import os
from collections.abc import Awaitable, Callable
from typing import Any

from toolcast.adapting import Host

_MOST_IDLE_LOOPS = 8


class _ThreadlessLoop(asyncio.SelectorEventLoop):
    """An event loop that stops to do its executor's work itself, so that the work sees no running loop."""

    def __init__(self) -> None:
        super().__init__()
        self._work: list[tuple[asyncio.Future[Any], Callable[..., Any], tuple[Any, ...]]] = []

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> Any:  # type: ignore[override]
        self._work.append((future := self.create_future(), func, args))
        self.stop()
        return future

    def finish(self, work: Awaitable[Any]) -> Any:
        task = self.create_task(self._then_stop(work))
        while not task.done():
            self.run_forever()
            while self._work:
                future, function, arguments = self._work.pop(0)
                try:
                    future.set_result(function(*arguments))
                except StopIteration as error:  # A future cannot hold this one.
                    future.set_exception(RuntimeError(repr(error)))
                except BaseException as error:
                    future.set_exception(error)
        return task.result()

    async def _then_stop(self, work: Awaitable[Any]) -> Any:
        try:
            return await work
        finally:
            self.stop()


_idle: list[_ThreadlessLoop] = []


def run_here(work: Awaitable[Any]) -> Any:
    """Wait for an invoker's coroutine from sync code."""
    if asyncio._get_running_loop() is not None:  # `invoke_sync` in a notebook.
        return Host.wait(work)
    try:
        loop = _idle.pop()
    except IndexError:
        loop = _ThreadlessLoop()
    try:
        output = loop.finish(work)
    except BaseException:
        loop.close()
        raise
    if len(_idle) < _MOST_IDLE_LOOPS:
        _idle.append(loop)
    else:
        loop.close()
    return output


@atexit.register
def _close_idle_loops() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):  # Two processes must not share a loop's selector.
    os.register_at_fork(before=_close_idle_loops)
