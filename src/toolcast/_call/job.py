"""A function with its arguments, ready to run here, in a worker thread or in another process."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from types import CoroutineType
from typing import Any

from toolcast._call.call import Call
from toolcast._call.concurrency import run_blocking, run_without_loop, wait
from toolcast._call.dependencies import OpenProviders
from toolcast._call.failures import ProviderFailed
from toolcast._call.messages import ToolError, text_for_model
from toolcast._call.provider_graph import Step, Targets
from toolcast._call.threads import copy_variables, submit
from toolcast._frameworks import data_converter
from toolcast._pickling import portable
from toolcast._render.returns import Returns
from toolcast._result import Result

# Nothing here is left to await.
PLAIN_VALUES = frozenset({str, dict, list, int, float, bool, type(None), Result})


class Run:
    """How far one run of the function has got, for whoever may stop waiting for it.

    Attributes:
        started: Whether it has its slot.
        abandoned: Whether the caller has stopped waiting.
        in_thread: Whether sync code has begun, which cannot be stopped.
        worker: The thread or executor job that does the rest of the work, and may outlive the task.
        on_worker: Told of that job.
    """

    started = abandoned = in_thread = False
    worker: Future[Any] | None = None
    on_worker: Callable[[Future[Any]], None] | None = None


class Abandoned(Exception):
    """Raised inside the providers of a call that timed out or was cancelled before its function could end."""


class Job:
    """One run of a tool's function.

    Attributes:
        steps: The providers to open around it, wherever it runs.
        provided: The values of the providers that are open, by the number of their step.
        targets: The parameters that get those.
    """

    steps: tuple[Step, ...] = ()
    provided: dict[int, Any]
    targets: Targets | None = None
    is_in_other_process = False

    def __init__(self, call: Call, run: Run) -> None:
        plan = call._plan
        self.fn = plan.fn
        self.is_async = plan.is_async
        self.executor = plan.executor
        self.arrange = plan.arrange
        self.values = call._values | plan.pinned
        self.hidden = call._hidden
        self.returns = plan.returns
        self.run = run

    def call_function(self) -> Any:
        if self.run.abandoned:
            raise Abandoned("the call was given up before it began")
        values, hidden = self.values, self.hidden.copy() if self.hidden else {}
        for name, number, is_argument in self.targets or ():
            (values if is_argument else hidden)[name] = self.provided[number]
        if self.arrange is None:
            return self.fn(**values, **hidden)
        positional, keywords = self.arrange(values, hidden)
        return self.fn(*positional, **keywords)

    def call_and_render(self) -> Any:
        """The result, or whatever is left to await. Rendering is here because it may run a generator."""
        value = self.call_function()
        if _is_async(value):
            return value
        gave_up = False

        def abandoned() -> bool:
            nonlocal gave_up
            return (gave_up := self.run.abandoned)

        result = self.returns.render(value, abandoned)
        if gave_up:  # A generator has done only part of its work, which must not be committed.
            raise Abandoned("the call was given up while its result was being read")
        return result

    def __call__(self) -> Any:
        if not self.is_in_other_process:
            return self._run_here()
        try:
            result = self._run_here()
        except Exception as error:
            if (safe := _picklable(error)) is error:
                raise
            raise safe from error
        if isinstance(result, Result) and not _survives_pickling(result.value):
            result.value = result.structured  # Its work may be committed, so it must not arrive as a crash.
        return result

    def _run_here(self) -> Any:
        if not self.steps:
            return self.call_and_render()
        providers = OpenProviders(self.provided, None, False)
        return run_without_loop(providers.around(self.steps, self._to_the_end))

    async def _to_the_end(self, providers: OpenProviders) -> Result:
        value = self.call_and_render()
        return value if isinstance(value, Result) else run_blocking(finish(value, self.returns, self.run))

    async def on_loop(self, providers: OpenProviders) -> Result:
        """Run between providers that are open on the event loop."""
        if self.is_async:
            value = self.call_function()
        else:
            self.run.in_thread = True
            if self.executor is None:
                value = await providers.run_sync(self.call_and_render)
            else:
                value = outcome_of(await providers.ended(self.executor.submit(WithVariables(self))))
            if isinstance(value, Result):
                return value
        if type(value) is CoroutineType:
            value = await value
        # A generator is read right here, since what the providers opened may be tied to this thread.
        return (
            self.returns.render(value)
            if type(value) in PLAIN_VALUES
            else await finish(value, self.returns, None)
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            "fn": portable(self.fn),
            "steps": tuple(dataclasses.replace(step, fn=portable(step.fn)) for step in self.steps),
            "run": Run(),
            "executor": None,
            "is_in_other_process": True,
            # Dask runs equal tasks only once. Two equal refunds are still two refunds.
            "unique": os.urandom(16),
        }


class WithVariables:
    """Work that runs with the caller's context variables, unless it goes to another process."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._work, self._variables = work, copy_variables()

    def __call__(self) -> Any:
        return self._variables.run(self._work)

    def __reduce__(self) -> tuple[Any, ...]:
        return WithVariables, (self._work,)


def _survives_pickling(value: Any) -> bool:
    import pickle

    try:
        pickle.loads(pickle.dumps(value))
    except Exception:
        return False
    return True


def _picklable(error: BaseException) -> BaseException:
    """The exception, or one that says the same. One that fails to unpickle would break a whole process pool."""
    if isinstance(error, ProviderFailed):
        return ProviderFailed(_picklable(error.error), error.stage)
    text = text_for_model(error)
    if _survives_pickling(error) and (text is None or text_for_model(copy.copy(error)) == text):
        return error
    return RuntimeError(f"{type(error).__name__}: {error}") if text is None else ToolError(text)


def _is_async(value: Any) -> bool:
    cls = type(value)
    if cls in PLAIN_VALUES or not issubclass(cls, (Awaitable, AsyncIterator)):
        return False
    # To iterate Slack's response fetches pages.
    return issubclass(cls, Awaitable) or data_converter(cls) is None


async def finish(value: Any, returns: Returns, run: Run | None) -> Result:
    """Await what is left to await, and render it. With a `run`, a generator is read in a thread: it may block."""
    while _is_async(value):
        if not isinstance(value, Awaitable):
            return await returns.render_async(value)
        value = await value
    if run is None or not issubclass(type(value), Iterator):
        return returns.render(value)
    result: Result = await in_worker(lambda: returns.render(value, lambda: run.abandoned), None, run)
    return result


async def in_worker(work: Callable[[], Any], executor: Any, run: Run) -> Any:
    """Do sync work in the executor, or else in a worker thread. If we are cancelled, it goes on without us."""
    future = run.worker = (submit if executor is None else executor.submit)(WithVariables(work))
    run.in_thread = True
    if run.on_worker:
        run.on_worker(future)
    try:
        await wait(future)
    except BaseException:
        run.abandoned = True
        # Another library's future may report a cancellation while the work goes on.
        if executor is None or any(
            c.__module__.endswith(("futures.thread", "futures.process")) for c in type(executor).__mro__
        ):
            future.cancel()
        raise
    return outcome_of(future)


def outcome_of(future: Future[Any]) -> Any:
    if future.cancelled():
        raise BrokenExecutor("the executor cancelled the call")
    try:
        return future.result()
    except StopIteration as error:
        raise RuntimeError("the tool raised StopIteration") from error
