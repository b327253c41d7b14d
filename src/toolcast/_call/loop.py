"""Waiting for threads and detached tasks, on asyncio and on trio alike."""

from __future__ import annotations

import contextlib
import contextvars
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from toolcast._call.threads import submit

T = TypeVar("T")


class AsyncioLoop:
    def __init__(self, loop: Any) -> None:
        self._loop = loop

    def call_soon(self, callback: Callable[[], object]) -> None:
        """Run a callback on the loop, from any thread."""
        with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            self._loop.call_soon_threadsafe(callback)

    async def checkpoint(self) -> None:
        await sys.modules["asyncio"].sleep(0)

    async def gather(self, works: list[Coroutine[Any, Any, T]]) -> list[T]:
        """Run coroutines concurrently. The results are in the same order."""
        return list(await sys.modules["asyncio"].gather(*works))

    async def wait(self, future: Future[Any], timeout: float | None = None) -> bool:
        """Wait until a future is done, or the timeout has passed. Says which."""
        waiter = self._loop.create_future()

        def wake() -> None:
            if not waiter.done():
                waiter.set_result(None)

        thread = threading.get_ident()
        future.add_done_callback(
            lambda _: wake() if threading.get_ident() == thread else self.call_soon(wake)
        )
        timer = None if timeout is None else self._loop.call_later(timeout, wake)
        try:
            await waiter
        finally:
            if timer:
                timer.cancel()
        return future.done()

    def start(self, work: Callable[[], Awaitable[T]], done: Future[T]) -> Callable[[], object]:
        """Run a coroutine function as a task of its own, which reports to `done`. Returns a way to cancel it."""

        async def report() -> None:  # From `finish`, the result would come a turn of the loop later.
            done.set_result(await work())

        task = self._loop.create_task(report())
        _TASKS.add(task)

        def finish(task: Any) -> None:
            _TASKS.discard(task)
            if task.cancelled():
                done.cancel()
            elif error := task.exception():
                done.set_exception(error)

        task.add_done_callback(finish)
        return lambda: task.cancel()


_TASKS: set[Any] = set()  # asyncio holds its tasks only weakly.


class TrioLoop:
    def __init__(self, trio: Any) -> None:
        self._trio = trio
        self._token = trio.lowlevel.current_trio_token()

    def call_soon(self, callback: Callable[[], object]) -> None:
        with contextlib.suppress(self._trio.RunFinishedError):
            self._token.run_sync_soon(callback)

    async def checkpoint(self) -> None:
        await self._trio.lowlevel.checkpoint()

    async def gather(self, works: list[Coroutine[Any, Any, T]]) -> list[T]:
        results: dict[int, T] = {}

        async def one(at: int) -> None:
            results[at] = await works[at]

        async with self._trio.open_nursery() as nursery:
            for at in range(len(works)):
                nursery.start_soon(one, at)
        return [results[at] for at in range(len(works))]

    async def wait(self, future: Future[Any], timeout: float | None = None) -> bool:
        event = self._trio.Event()
        future.add_done_callback(lambda _: self.call_soon(event.set))
        with self._trio.move_on_after(float("inf") if timeout is None else timeout):
            await event.wait()
        return future.done()

    def start(self, work: Callable[[], Awaitable[T]], done: Future[T]) -> Callable[[], object]:
        scope = self._trio.CancelScope()

        async def task() -> None:
            try:
                with scope:
                    done.set_result(await work())
            except BaseException as error:  # Nothing may escape a system task.
                done.set_exception(error)
            done.cancel()

        self._trio.lowlevel.spawn_system_task(task, context=contextvars.copy_context())
        return lambda: scope.cancel()


Loop = AsyncioLoop | TrioLoop


def running_loop() -> Loop | None:
    """The event loop that this thread is running. Neither library is imported just to ask."""
    if (asyncio := sys.modules.get("asyncio")) is not None:
        try:
            return AsyncioLoop(asyncio.get_running_loop())
        except RuntimeError:
            pass
    if (trio := sys.modules.get("trio")) is not None:
        with contextlib.suppress(RuntimeError):
            return TrioLoop(trio)
    return None


def current_loop() -> Loop:
    if (loop := running_loop()) is None:
        raise RuntimeError(
            "toolcast needs a running asyncio or trio loop here; from sync code, use invoke_sync"
        )
    return loop


def is_stray_cancellation(error: BaseException) -> bool:
    """Whether this is asyncio's CancelledError although nobody cancelled us, as from awaiting a cancelled task."""
    asyncio = sys.modules.get("asyncio")
    if asyncio is None or not isinstance(error, asyncio.CancelledError):
        return False
    return not (isinstance(running_loop(), AsyncioLoop) and asyncio.current_task().cancelling())


def copy_variables() -> contextvars.Context:
    """The caller's context variables, for another thread, which is not in the caller's event loop."""
    variables = contextvars.copy_context()
    library = getattr(sys.modules.get("sniffio"), "current_async_library_cvar", None)
    if library is not None and library in variables:
        variables.run(library.set, None)
    return variables


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function in a worker thread, with the caller's context variables."""
    future = submit(copy_variables().run, function, *arguments)
    await current_loop().wait(future)
    result: T = future.result()
    return result


def run_blocking(work: Awaitable[T]) -> T:
    """Wait for an awaitable from sync code, even where a loop is running, as in a notebook."""
    import asyncio

    async def main() -> T:
        return await work

    def run() -> T:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        try:
            return runner.run(main())
        finally:
            # A timed-out task or its thread may be slow to end, and the answer must not wait for it.
            with contextlib.suppress(TimeoutError):
                submit(runner.close).result(timeout=0.05)

    if running_loop() is None:
        return run()
    result: T = submit(copy_variables().run, run).result()
    return result
