"""Runs the function itself, between its dependencies: on the loop, in a thread or in an executor."""

from __future__ import annotations

import functools
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from types import CoroutineType
from typing import Any

from toolcast._call import shutdown
from toolcast._call.call import Call
from toolcast._call.concurrency import run_blocking, run_without_loop, wait
from toolcast._call.dependencies import OpenProviders
from toolcast._call.failures import ProviderFailed, result_for
from toolcast._call.plan import Arrange, Caller
from toolcast._call.providers import Dependencies, Step
from toolcast._call.shield import Shield
from toolcast._call.threads import CallThread, copy_variables, submit
from toolcast._pickling import portable
from toolcast._render.returns import Returns
from toolcast._result import Result

_FINAL = frozenset({str, dict, list, int, float, bool, type(None), Result})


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


async def execute(call: Call, caller: Caller, run: Run | None = None) -> Result:
    """Open the dependencies, run the function, render its result, and close them again."""
    plan = call._plan
    try:
        if plan.dependencies is not None:
            return await _with_dependencies(call, plan.dependencies, caller, run or Run())
        if not plan.is_async:
            return await _run_job(_Job.of(call, run or Run()), call, caller)
        if plan.arrange is None and not plan.pinned:  # The usual call, which saves `_bind`'s microsecond.
            value = plan.fn(**call._values, **call._hidden) if call._hidden else plan.fn(**call._values)
        else:
            value = _bind(plan.fn, plan.arrange, call._values | plan.pinned, call._hidden or {})()
        if type(value) is CoroutineType:
            value = await value
        if type(value) in _FINAL:
            return plan.returns.render(value)
        return await _finish(value, plan.returns, run or Run())
    except BaseException as raised:
        error = raised
    return result_for(error, plan, caller.passthrough, "running")


def _bind(
    fn: Callable[..., Any], arrange: Arrange | None, values: dict[str, Any], hidden: dict[str, Any]
) -> Callable[[], Any]:
    positional, keywords = ((), values | hidden) if arrange is None else arrange(values, hidden)
    return functools.partial(fn, *positional, **keywords)


class _Job:
    """A function, its arguments and the providers that open beside it, perhaps in another thread or process."""

    def __init__(
        self,
        fn: Callable[..., Any],
        arrange: Arrange | None,
        values: dict[str, Any],
        hidden: dict[str, Any],
        returns: Returns,
    ) -> None:
        self.fn, self.arrange, self.values, self.hidden, self.returns = fn, arrange, values, hidden, returns
        self.steps: tuple[Step, ...] = ()
        self.provided: dict[int, Any] = {}  # By providers that are open already.
        self.wanted: tuple[tuple[tuple[str, int], ...], ...] = (
            (),
            (),
        )  # As arguments, and as hidden parameters.
        self.deps: Any = None
        self.run = Run()

    @classmethod
    def of(cls, call: Call, run: Run) -> _Job:
        plan = call._plan
        job = cls(plan.fn, plan.arrange, call._values | plan.pinned, call._hidden or {}, plan.returns)
        job.run = run
        return job

    def call_function(self) -> Any:
        if self.run.abandoned:
            raise Abandoned("the call was given up before it began")
        values, hidden = self.values, self.hidden
        if self.provided:
            values = values | {name: self.provided[number] for name, number in self.wanted[0]}
            hidden = hidden | {name: self.provided[number] for name, number in self.wanted[1]}
        return _bind(self.fn, self.arrange, values, hidden)()

    def call_and_render(self) -> Any:
        """The result, or whatever is left to await. Rendering is here because it may run a generator."""
        value = self.call_function()
        return value if _is_async(value) else self.render(value)

    def render(self, value: Any) -> Result:
        gave_up = False

        def abandoned() -> bool:
            nonlocal gave_up
            return (gave_up := self.run.abandoned)

        result = self.returns.render(value, abandoned)
        if gave_up:  # A generator has done only part of its work, which must not be committed.
            raise Abandoned("the call was given up while its result was being read")
        return result

    def __call__(self) -> Any:
        if not self.steps:
            return self.call_and_render()

        async def body(providers: OpenProviders) -> Result:
            value = self.call_and_render()
            return run_blocking(_finish(value, self.returns, self.run)) if _is_async(value) else value

        with shutdown.holding_up_exit():
            return run_without_loop(
                OpenProviders(self.provided, self.deps, None, None).around(self.steps, body)
            )

    def __getstate__(self) -> dict[str, Any]:
        steps = tuple(step._replace(fn=portable(step.fn)) for step in self.steps)
        # Dask runs equal tasks only once. Two equal refunds are still two refunds.
        changes = {"fn": portable(self.fn), "steps": steps, "run": Run(), "unique": os.urandom(16)}
        return vars(self) | changes | {"deps": self.deps if any(step.given for step in steps) else None}


class _WithVariables:
    """A job that runs with the caller's context variables, unless it goes to another process."""

    def __init__(self, job: Callable[[], Any]) -> None:
        self._job, self._variables = job, copy_variables()

    def __call__(self) -> Any:
        return self._variables.run(self._job)

    def __reduce__(self) -> tuple[Any, ...]:
        return _WithVariables, (self._job,)


async def _run_job(job: _Job, call: Call, caller: Caller) -> Result:
    value = job() if caller.inline else await _in_worker(job, call._plan.executor, job.run)
    if isinstance(value, Result):
        return value
    finishing = _finish(value, job.returns, job.run)
    return run_blocking(finishing) if caller.inline else await finishing


def _is_async(value: Any) -> bool:
    return type(value) not in _FINAL and issubclass(type(value), (Awaitable, AsyncIterator))


async def _finish(value: Any, returns: Returns, run: Run, providers: OpenProviders | None = None) -> Result:
    """Await what is left to await, and render it. A sync generator may block, so it is read in a thread."""
    while _is_async(value):
        if not isinstance(value, Awaitable):
            return await returns.render_async(value)
        value = await value
    if (
        not issubclass(type(value), Iterator) or providers
    ):  # What a provider opened may be tied to this thread.
        return returns.render(value)
    result: Result = await _in_worker(lambda: returns.render(value, lambda: run.abandoned), None, run)
    return result


async def _in_worker(job: Callable[[], Any], executor: Any, run: Run) -> Any:
    future = run.worker = (submit if executor is None else executor.submit)(_WithVariables(job))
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
    return _outcome_of(future)


def _outcome_of(future: Future[Any]) -> Any:
    if future.cancelled():
        raise BrokenExecutor("the executor cancelled the call")
    try:
        return future.result()
    except StopIteration as error:
        raise RuntimeError("the tool raised StopIteration") from error


async def _with_dependencies(call: Call, dependencies: Dependencies, caller: Caller, run: Run) -> Result:
    plan, job = call._plan, _Job.of(call, run)
    steps = _with_context(dependencies, call) if dependencies.context else dependencies.steps
    job.wanted = dependencies.for_arguments, dependencies.for_hidden
    job.deps = call._context and call._context.deps
    if plan.executor is not None:
        job.steps = tuple(step for step in steps if step.number not in dependencies.on_loop)
        steps = tuple(step for step in steps if step.number in dependencies.on_loop)
    elif not dependencies.may_await:
        job.steps, steps = steps, ()
    if not steps:  # One job does it all, and ends by itself whatever becomes of the event loop.
        return await _run_job(job, call, caller)

    async def body(providers: OpenProviders) -> Result:
        if plan.is_async:
            value = job.call_function()
        elif plan.executor is None:
            run.in_thread = True
            value = await providers.run_sync(job.call_and_render)
        else:
            run.in_thread = True
            value = _outcome_of(await providers.ended(plan.executor.submit(_WithVariables(job))))
        if type(value) is CoroutineType:
            value = await value
        elif isinstance(value, Result):
            return value
        return (
            plan.returns.render(value)
            if type(value) in _FINAL
            else await _finish(value, plan.returns, run, providers)
        )

    import anyio

    needs_thread = (dependencies.has_sync_steps or not plan.is_async) and not caller.inline
    thread, shield = CallThread() if needs_thread else None, Shield(anyio.CancelScope())
    shutdown.OPEN_CALLS.add(job)
    try:
        with shield.scope:
            return await OpenProviders(job.provided, job.deps, thread, shield).around(steps, body)
        raise AssertionError("nobody cancels this scope")
    finally:
        shutdown.OPEN_CALLS.discard(job)
        if thread:
            thread.close()


def _with_context(dependencies: Dependencies, call: Call) -> tuple[Step, ...]:
    """The steps, with their context parameters filled for this call."""
    steps = list(dependencies.steps)
    try:
        for number, hidden in dependencies.context.items():
            filled = {each.name: each.value(call.context) for each in hidden}
            steps[number] = steps[number]._replace(given=steps[number].given | filled)
    except Exception as error:
        raise ProviderFailed(error, "before") from None
    return tuple(steps)
