"""Runs the function itself: on the loop, in a thread or in an executor, within its timeout and its slots."""

from __future__ import annotations

import functools
import inspect
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from types import CoroutineType
from typing import Any, TypeAlias

from toolcast._call import messages
from toolcast._call.call import Call
from toolcast._call.loop import copy_variables, current_loop, is_stray_cancellation, run_blocking
from toolcast._call.threads import submit
from toolcast._pickling import portable
from toolcast._render.collect import MAX_RESULT_BYTES, TooLarge
from toolcast._render.render import NoJsonForm, collect_async, render
from toolcast._result import Result

Passthrough: TypeAlias = tuple[type[BaseException], ...]

GRACE_SECONDS = 0.05  # How long a cancelled tool gets to clean up before the answer goes out.
_FINAL = frozenset({str, dict, list, int, float, bool, type(None), Result})


class _Attempt:
    """How far a call under a timeout or a concurrency limit has got."""

    started = False
    thread: Future[Any] | None = None


class _Job:
    """A sync function and its arguments, to be run in another thread or process."""

    def __init__(self, fn: Callable[..., Any], keywords: dict[str, Any], unique: bytes = b"") -> None:
        self._fn, self._keywords = fn, keywords
        self._variables = copy_variables()
        self.abandoned = False

    def __call__(self) -> Any:
        return self._variables.run(self.run)

    def run(self) -> Any:
        """The result, or whatever is left to await. Rendering is here because it may run a generator."""
        value = self._fn(**self._keywords)
        return value if _is_async(value) else render(value, lambda: self.abandoned)

    def __reduce__(self) -> tuple[Any, ...]:
        # Dask runs equal tasks only once. Two equal refunds are still two refunds.
        return _Job, (portable(self._fn), self._keywords, os.urandom(16))


async def execute(call: Call, passthrough: Passthrough, attempt: _Attempt | None, inline: bool) -> Result:
    plan = call._plan
    try:
        fn, keywords = plan.fn, call._keywords
        if plan.arrange is not None:
            args, keywords = plan.arrange(keywords)
            fn = functools.partial(fn, *args)
        if plan.is_async:
            value = fn(**keywords)
            if type(value) is CoroutineType:
                value = await value
            if type(value) is str or type(value) in _FINAL:
                return render(value)
        else:
            job = _Job(fn, keywords)
            value = job.run() if inline else await _in_worker(job, call._tool.executor, attempt)
            if type(value) is Result:
                return value
        return run_blocking(_finish(value, None)) if inline else await _finish(value, attempt)
    except BaseException as error:
        return contain(error, plan.name, passthrough, started=True)


def contain(error: BaseException, name: str, passthrough: Passthrough, *, started: bool) -> Result:
    """The result for an exception. The host's control flow and a real cancellation are raised again."""
    is_failure = isinstance(error, (Exception, SystemExit)) or is_stray_cancellation(error)
    if isinstance(error, passthrough) or not is_failure:
        raise error
    if isinstance(error, TooLarge):
        return messages.too_large(name, MAX_RESULT_BYTES)
    if isinstance(error, NoJsonForm):
        return messages.unreadable(name, error.__cause__ or error)
    return messages.failed(name, error, started=started)


def _is_async(value: Any) -> bool:
    return type(value) not in _FINAL and issubclass(type(value), (Awaitable, AsyncIterator))


async def _finish(value: Any, attempt: _Attempt | None) -> Result:
    """Await what a sync wrapper handed back, and collect a generator."""
    while _is_async(value):
        value = await (value if inspect.isawaitable(value) else collect_async(value))
    if not issubclass(type(value), Iterator):
        return render(value)
    result: Result = await _in_worker(_Job(lambda: value, {}), None, attempt)
    return result


async def _in_worker(job: _Job, executor: Any, attempt: _Attempt | None) -> Any:
    future = submit(job) if executor is None else executor.submit(job)
    if attempt:
        attempt.thread = future
    try:
        await current_loop().wait(future)
    except BaseException:
        job.abandoned = True
        # Another library's future may report a cancellation while the work goes on.
        if executor is None or any(
            c.__module__.endswith(("futures.thread", "futures.process")) for c in type(executor).__mro__
        ):
            future.cancel()
        raise
    if future.cancelled():
        raise BrokenExecutor("the executor cancelled the call")
    try:
        return future.result()
    except StopIteration as error:
        raise RuntimeError("the tool raised StopIteration") from error


async def execute_limited(call: Call, passthrough: Passthrough) -> Result:
    """`execute`, for a tool with a timeout or a concurrency limit."""
    tool, attempt = call._tool, _Attempt()
    if tool.timeout is None:
        return await _in_slot(call, passthrough, attempt)
    # The work is a task of its own, so that the answer comes at the deadline even if it resists cancellation.
    loop, deadline = current_loop(), time.monotonic() + tool.timeout
    done: Future[Result] = Future()
    cancel = loop.start(lambda: _in_slot(call, passthrough, attempt), done)
    try:
        await loop.checkpoint()  # Work that never has to wait is done by now, and needs no timer.
        if done.done() or await loop.wait(done, max(deadline - time.monotonic(), 0)):
            if done.cancelled():  # By the tool itself, or as the event loop shuts down.
                return messages.failed(tool.name, RuntimeError("the tool's task was cancelled"), started=True)
            return done.result()
    finally:
        cancel()
    await loop.wait(done, GRACE_SECONDS)
    thread = attempt.thread
    started = attempt.started and not (thread and thread.cancelled())
    return messages.timed_out(
        tool.name, tool.timeout, started=started, stopped=done.cancelled() and not thread
    )


async def _in_slot(call: Call, passthrough: Passthrough, attempt: _Attempt) -> Result:
    slots = call._tool._slots
    if slots and (ticket := slots.request()):
        try:
            await current_loop().wait(ticket)
        except BaseException:
            slots.withdraw(ticket)
            raise
    attempt.started = True
    try:
        return await execute(call, passthrough, attempt, False)
    finally:
        if slots and attempt.thread:  # An abandoned thread keeps its slot until it ends.
            attempt.thread.add_done_callback(lambda _: slots.release())
        elif slots:
            slots.release()
