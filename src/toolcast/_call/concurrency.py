"""Waiting for threads and for tasks of their own, on asyncio and trio alike. anyio is imported on first need."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from typing import Any, Generic, Literal, TypeVar

from toolcast._call.threads import BLOCKED_LOOPS, copy_variables, submit

T = TypeVar("T")

_LINGER_SECONDS = 60  # How long a loop of our own stays for our tasks, after its caller has its answer.
_TASKS: set[Any] = set()  # asyncio holds its tasks only weakly.


def running_loop() -> Any:
    """This thread's asyncio loop or trio token, or None."""
    # anyio finds no loop in a callback, which runs outside any task.
    if (asyncio := sys.modules.get("asyncio")) and (loop := asyncio._get_running_loop()):
        return loop
    if trio := sys.modules.get("trio"):
        with contextlib.suppress(RuntimeError):
            return trio.lowlevel.current_trio_token()
    return None


def call_soon(loop: Any, callback: Callable[[], object]) -> None:
    """Run a callback on a loop, from any thread. `anyio.from_thread` would block while that loop is busy."""
    with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        (loop.call_soon_threadsafe if is_asyncio(loop) else loop.run_sync_soon)(callback)


def is_asyncio(loop: Any) -> bool:
    return hasattr(loop, "call_soon_threadsafe")


@functools.cache
def _class_for(name: str, kind_of_loop: object) -> Any:
    import anyio

    return type(getattr(anyio, name)())


def anyio_object(name: Literal["CancelScope", "Event"], loop: Any) -> Any:
    """A new one for the running loop. To let anyio find its class each time would cost more than a small call."""
    kind_of_loop: Any = type(loop)
    return _class_for(name, kind_of_loop)()


async def wait(future: Future[Any], timeout: float | None = None) -> bool:
    """Wait until a future is done, or the timeout has passed. Says which."""
    loop, thread = running_loop(), threading.get_ident()
    event = anyio_object("Event", loop)
    future.add_done_callback(
        lambda _: event.set() if threading.get_ident() == thread else call_soon(loop, event.set)
    )
    if timeout is None:
        await event.wait()
    else:
        import anyio

        with anyio.move_on_after(timeout):
            await event.wait()
    return future.done()


async def wait_despite_cancellation(future: Future[Any]) -> BaseException | None:
    """Wait until a future is done. Returns the cancellation that came meanwhile, for the caller to raise."""
    import anyio

    cancellation = None
    with anyio.CancelScope(shield=True):
        while not future.done():
            try:
                await wait(future)
            except anyio.get_cancelled_exc_class() as error:  # A shield does not stop `asyncio.Task.cancel`.
                cancellation = error
    return cancellation


class Task(Generic[T]):
    """Work that may outlive its caller, which a task in an anyio task group cannot.

    Attributes:
        done: Gets the work's result or exception, or is cancelled with it.
        cancel: Cancels the work as its own library does. On asyncio, a `finally` may therefore still await.
    """

    cancel: Callable[[], object]

    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        self.done: Future[T] = Future()
        if is_asyncio(loop := running_loop()):
            task = loop.create_task(self._report(work))
            _TASKS.add(task)
            task.add_done_callback(self._forget)
            self.cancel = task.cancel
        else:
            import anyio

            scope = anyio.CancelScope()
            spawn = sys.modules["trio"].lowlevel.spawn_system_task
            spawn(self._report, work, scope, context=contextvars.copy_context())
            self.cancel = scope.cancel

    async def _report(self, work: Callable[[], Awaitable[T]], scope: Any = None) -> None:
        with scope or contextlib.nullcontext():
            try:
                self.done.set_result(await work())
            except BaseException as error:
                if is_cancellation(error) or isinstance(error, GeneratorExit):
                    self.done.cancel()
                    raise
                self.done.set_exception(error)

    def _forget(self, task: Any) -> None:
        _TASKS.discard(task)
        self.done.cancel()  # For a task that was cancelled before it began.


async def gather(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run coroutines concurrently. The results are in the same order, and none of the work outlives this."""
    pending = list(works)
    if len(pending) == 1:
        return [await pending[0]]
    tasks = [Task(lambda work=work: work) for work in pending]  # type: ignore[misc]
    try:
        results = []
        for task in tasks:
            await wait(task.done)
            results.append(task.done.result())
        return results
    except BaseException:
        for task in tasks:
            task.cancel()
        for task, work in zip(tasks, pending, strict=True):
            await wait_despite_cancellation(task.done)
            work.close()
        raise


def is_being_cancelled() -> bool:
    """Whether someone has asked for the current task to stop."""
    import anyio

    if (loop := running_loop()) is None:
        return False
    if is_asyncio(loop) and sys.modules["asyncio"].current_task().cancelling():
        return True
    return anyio.current_effective_deadline() == float("-inf")


async def stop_if_cancelled() -> None:
    """Raise the cancellation of an anyio or trio scope around us, if there is one."""
    import anyio.lowlevel

    await anyio.lowlevel.checkpoint_if_cancelled()


def is_cancellation(error: BaseException) -> bool:
    """Whether this is asyncio's or trio's exception for a cancellation."""
    kinds = (("asyncio", "CancelledError"), ("trio", "Cancelled"))
    return any(isinstance(error, getattr(sys.modules.get(module), name, ())) for module, name in kinds)


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function in a worker thread, with the caller's context variables."""
    future = submit(copy_variables().run, function, *arguments)
    await wait(future)
    result: T = future.result()
    return result


def run_without_loop(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never has to wait, in this thread."""
    try:
        work.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    raise AssertionError("work that needs no event loop was suspended")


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
                submit(close, runner).result(timeout=0.05)

    def close(runner: asyncio.Runner) -> None:
        # Closing cancels every task, which would cut short a tool's clean-up or an observer.
        loop = runner.get_loop()
        if ours := [task for task in list(_TASKS) if task.get_loop() is loop]:
            loop.run_until_complete(asyncio.wait(ours, timeout=_LINGER_SECONDS))
        runner.close()

    if running_loop() is None:
        return run()
    variables = copy_variables()
    variables.run(BLOCKED_LOOPS.set, BLOCKED_LOOPS.get() | {threading.get_ident()})
    result: T = submit(variables.run, run).result()
    return result
