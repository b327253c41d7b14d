"""Opens a call's providers, runs the tool between them, and closes them in reverse order."""

from __future__ import annotations

import contextlib
import inspect
import time
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from functools import partial
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from toolcast._call.concurrency import (
    is_cancellation,
    run_blocking,
    stop_if_cancelled,
    wait_despite_cancellation,
)
from toolcast._call.crash_log import logger
from toolcast._call.failures import ProviderFailed
from toolcast._call.ownership import (
    SHARED,
    Leftover,
    is_left_over,
    is_new,
    is_only_for_entering,
    is_wanted_as_it_is,
)
from toolcast._call.provider_graph import Step
from toolcast._call.shield import Shield
from toolcast._call.shutdown import OPEN_CALLS
from toolcast._call.threads import CallThread, submit
from toolcast._frameworks import handle_of
from toolcast._result import Result

_GENERATORS = (GeneratorType, AsyncGeneratorType)
# After `asyncio.to_thread` has given its result, its thread still refers to the arguments for a moment.
_PAUSES = (0.001, 0.004, 0.02)


class OpenProviders:
    """One call's providers.

    Args:
        values: The value of each step that is open already, by its number. The others are added.
        thread: Where sync code runs. Without one, it runs in this thread.
        has_loop: Whether there is an event loop here. A worker has none.
    """

    __slots__ = ("_cancellation", "_has_loop", "_open", "_shield", "_thread", "_values")

    def __init__(self, values: dict[int, Any], thread: CallThread | None, has_loop: bool) -> None:
        self._values = values
        self._thread = thread
        self._has_loop = has_loop
        self._open: list[tuple[Any, bool]] = []  # Each context manager or leftover, and whether it is async.
        self._shield: Shield | None = None
        self._cancellation: BaseException | None = None

    async def around(
        self, steps: Iterable[Step], body: Callable[[OpenProviders], Awaitable[Result]]
    ) -> Result:
        """`body`'s result or exception, unless a provider fails: then ProviderFailed."""
        error: BaseException | None = None
        closing_error = result = None
        opening = True
        OPEN_CALLS.add(self)
        try:
            try:
                for step in steps:
                    self._values[step.number] = await self._value_of(step)
                    if self._cancellation:
                        raise self._cancellation
                    if self._thread:  # A cancel scope may have fired while we waited for that.
                        await stop_if_cancelled()
                opening = False
                result = await body(self)
            except GeneratorExit:  # The event loop is gone, so nothing can be awaited.
                raise
            except BaseException as raised:
                error = raised
            if self._open:
                closing_error = await self._close(error, body, result)
        finally:
            OPEN_CALLS.discard(self)
            if self._shield:
                self._cancellation = self._shield.leave() or self._cancellation
            if self._thread:
                self._thread.close()
        if result is not None and closing_error is None and self._cancellation is None:
            return result
        raise self._what_to_raise(error, closing_error, opening)

    def _what_to_raise(
        self, error: BaseException | None, closing_error: BaseException | None, opening: bool
    ) -> BaseException:
        if cancellation := self._cancellation or (error if error and is_cancellation(error) else None):
            if closing_error:
                logger().error("A provider failed to close in a cancelled call", exc_info=closing_error)
            return cancellation
        if closing_error is not None:
            return ProviderFailed(closing_error, "before" if opening else "closing")
        assert error is not None
        return ProviderFailed(error, "before") if opening else error

    async def run_sync(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call sync code, in the call's thread."""
        if self._thread is None:
            return function(*arguments)
        return (await self.ended(self._thread.submit(function, *arguments))).result()

    async def ended(self, future: Future[Any]) -> Future[Any]:
        """Wait for a thread or a process. That cannot be stopped, so a cancellation is raised only later."""
        self._cancellation = await wait_despite_cancellation(future) or self._cancellation
        return future

    async def _value_of(self, step: Step) -> Any:
        # `is_new` counts references, and a local variable would add one. So only this list holds the value.
        box: list[Any] = [self._with_arguments(step) if step.given or step.needs else step.fn]
        if step.is_async:
            box[0] = box[0]()
        else:
            await self.run_sync(_call_in, box)
        if is_from_loop := type(box[0]) is CoroutineType:
            if self._has_loop:
                box[0] = await box[0]
            else:
                run_blocking(_await_in(box))
        cls = type(box[0])
        if not (hasattr(cls, "__aexit__") or hasattr(cls, "__exit__") or cls in _GENERATORS):
            if step.not_entered or not inspect.isawaitable(box[0]):
                return box.pop()
            return await box.pop() if self._has_loop else run_blocking(box.pop())
        if not (step.yields or self._claim(box, step, is_from_loop or step.is_async)):
            return box.pop()
        made = box.pop()
        if cls is AsyncGeneratorType:
            made = _async_generator_as_manager(made)
        elif cls is GeneratorType:
            made = _generator_as_manager(made)
        is_async = hasattr(made, "__aenter__") and (step.is_async or not hasattr(made, "__enter__"))
        if not is_async:
            value = await self.run_sync(made.__enter__)
        elif not self._has_loop:
            raise TypeError(
                f"{step.fn!r} gave an async context manager in a worker. Make it an async generator."
            )
        else:
            self._shield = self._shield or Shield()
            value = await made.__aenter__()
        self._open.append((made, is_async))
        return value

    def _claim(self, box: list[Any], step: Step, is_from_loop: bool) -> bool:
        """Whether to enter what a plain provider returned. A new handle is also noted, to be closed afterwards."""
        if id(box[0]) in SHARED:
            return False
        cls: type = type(box[0])
        handle, is_wanted = handle_of(cls), is_wanted_as_it_is(box[0], step)
        if handle is None:
            return not is_wanted and (
                step.makes_new or is_only_for_entering(cls, step.not_entered) or is_new(box, None)
            )
        if not handle.is_open(box[0]):
            return object not in step.not_entered and is_new(box, None)  # A FastAPI route enters it itself.
        if not (step.makes_new or is_new(box, handle)):
            return False
        if handle.is_async and self._has_loop:
            self._shield = self._shield or Shield()
        self._open.append((Leftover(box[0], handle, is_from_loop), handle.is_async))
        return not is_wanted

    def _with_arguments(self, step: Step) -> Callable[[], Any]:
        keywords = step.given.copy()
        for name, number in step.needs:
            keywords[name] = self._values[number]
        return partial(step.fn, *list(map(keywords.pop, step.positional)), **keywords)

    async def _close(
        self, error: BaseException | None, body: Any, result: Result | None
    ) -> BaseException | None:
        """Close each provider with the call's exception, which none can swallow. Returns a new one, if any."""
        closing_error = None
        for manager, is_async in reversed(self._open):
            current = error if closing_error is None else closing_error
            details: tuple[Any, Any, Any] = None, None, None
            if current is not None:
                while isinstance(current, ProviderFailed):
                    current = current.error
                details = type(current), current, current.__traceback__
            try:
                if type(manager) is Leftover:
                    await self._close_leftover(manager, [body.__self__, result], closing_error or error)
                elif is_async and self._shield:
                    await self._shield.finish(manager.__aexit__(*details))
                else:
                    await self.run_sync(manager.__exit__, *details)
            except GeneratorExit:
                raise
            except BaseException as raised:
                if raised is not current:
                    closing_error = raised
        return closing_error

    async def _close_leftover(
        self, leftover: Leftover, state: list[Any], error: BaseException | None
    ) -> None:
        """Close it now, in place of the garbage collector. Not if the tool has passed it on, as to a pool or a task."""
        pauses = list(_PAUSES)
        while not is_left_over(leftover, [*state, self, self._values], error):
            if not pauses:
                return
            await self._sleep(pauses.pop(0))
        close = getattr(leftover.value, leftover.handle.close)
        if leftover.handle.is_async:
            await self._shield.finish(close()) if self._shield else run_blocking(close())
        elif leftover.is_from_loop:
            close()
        else:
            await self.run_sync(close)

    async def _sleep(self, seconds: float) -> None:
        if self._has_loop:
            await self.ended(submit(partial(time.sleep, seconds)))
        else:
            time.sleep(seconds)


def _call_in(box: list[Any]) -> None:
    box[0] = box[0]()


async def _await_in(box: list[Any]) -> None:
    box[0] = await box[0]


def _itself(generator: Any) -> Any:
    return generator


_generator_as_manager = contextlib.contextmanager(_itself)
_async_generator_as_manager = contextlib.asynccontextmanager(_itself)
