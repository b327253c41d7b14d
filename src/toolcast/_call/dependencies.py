"""Opens a call's providers, runs the tool between them, and closes them in reverse order."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import Future
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from toolcast._call.concurrency import is_cancellation, run_blocking, wait_despite_cancellation
from toolcast._call.failures import ProviderFailed
from toolcast._call.messages import logger
from toolcast._call.providers import Step
from toolcast._call.shield import Shield
from toolcast._call.threads import CallThread
from toolcast._result import Result


class OpenProviders:
    """One call's open providers.

    Args:
        values: The value of each step that is open already, by its number. The others are added.
        deps: The call's deps. What they hold belongs to the application, and is never entered or closed.
        thread: Where sync code runs. Without one, it runs in this thread.
        shield: Without one there is no event loop here, as in a worker thread.
    """

    __slots__ = ("_cancellation", "_deps", "_open", "_shield", "_thread", "values")

    def __init__(
        self,
        values: dict[int, Any],
        deps: Any,
        thread: CallThread | None = None,
        shield: Shield | None = None,
    ) -> None:
        self.values, self._deps, self._thread, self._shield = values, deps, thread, shield
        self._open: list[tuple[Any, bool]] = []  # Each context manager, and whether it is async.
        self._cancellation: BaseException | None = None

    async def around(
        self, steps: Iterable[Step], body: Callable[[OpenProviders], Awaitable[Result]]
    ) -> Result:
        """`body`'s result or exception, unless a provider fails: then ProviderFailed."""
        error: BaseException | None = None
        opening = True
        try:
            for step in steps:
                self.values[step.number] = await self._value_of(step)
                if self._cancellation:
                    raise self._cancellation
            opening = False
            result = await body(self)
        except GeneratorExit:  # The event loop is gone, so nothing can be awaited.
            raise
        except BaseException as raised:
            error = raised
        closing_error = await self._close(error) if self._open else None
        cancellation = self._cancellation or (error if error and is_cancellation(error) else None)
        if cancellation and closing_error:
            logger().error("A provider failed to close in a cancelled call", exc_info=closing_error)
        if cancellation:
            raise cancellation
        if closing_error:
            raise ProviderFailed(closing_error, "before" if opening else "closing")
        if error:
            raise ProviderFailed(error, "before") if opening else error
        return result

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
        keywords = step.given
        if step.needs or step.positional:
            keywords = keywords | {name: self.values[number] for name, number in step.needs}
        positional = [keywords.pop(name) for name in step.positional] if step.positional else ()
        if step.is_async:
            made = step.fn(*positional, **keywords)
        else:
            made = await self.run_sync(lambda: step.fn(*positional, **keywords))
        if type(made) is CoroutineType:
            made = await self._finish(made)
        if step.yields and type(made) is AsyncGeneratorType:
            made = _async_generator_as_manager(made)
        elif step.yields and type(made) is GeneratorType:
            made = _generator_as_manager(made)
        elif not self._is_to_be_entered(made, step):
            return await self._finish(made) if inspect.isawaitable(made) and not step.keeps else made
        is_async = hasattr(made, "__aenter__") and (step.is_async or not hasattr(made, "__enter__"))
        if is_async and self._shield is None:
            raise TypeError(
                f"{step.fn!r} gave an async context manager in a worker. Make it an async generator."
            )
        value = await (made.__aenter__() if is_async else self.run_sync(made.__enter__))
        self._open.append((made, is_async))
        return value

    async def _finish(self, pending: Awaitable[Any]) -> Any:
        return await pending if self._shield else run_blocking(pending)

    def _is_to_be_entered(self, made: Any, step: Step) -> bool:
        cls = type(made)
        if not (hasattr(cls, "__enter__") or hasattr(cls, "__aenter__")):
            return False
        if step.yields:  # From `@contextmanager`.
            return True
        for kept in step.keeps:
            if kept in cls.__mro__ and kept.__module__ not in ("contextlib", "typing"):
                return False
        held = (
            self._deps.values()
            if isinstance(self._deps, Mapping)
            else getattr(self._deps, "__dict__", {}).values()
        )
        return not any(made is each for each in (self._deps, *held, *self.values.values()))

    async def _close(self, error: BaseException | None) -> BaseException | None:
        """Close each provider with the call's exception, which none can swallow. Returns a new one, if any."""
        closing_error = None
        if self._shield:
            self._shield.scope.shield = True
        for manager, is_async in reversed(self._open):
            current = closing_error or error
            while isinstance(current, ProviderFailed):
                current = current.error
            details = (type(current), current, current.__traceback__) if current else (None, None, None)
            try:
                if is_async and self._shield:
                    await self._shield.finish(manager.__aexit__(*details))
                else:
                    await self.run_sync(manager.__exit__, *details)
            except GeneratorExit:
                raise
            except BaseException as raised:
                if raised is not current:
                    closing_error = raised
        if self._shield and self._shield.cancellation:
            self._cancellation = self._shield.cancellation
        return closing_error


def _itself(generator: Any) -> Any:
    return generator


_generator_as_manager = contextlib.contextmanager(_itself)
_async_generator_as_manager = contextlib.asynccontextmanager(_itself)
