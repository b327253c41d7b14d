"""Runs the function between its dependencies, and decides where each runs: on the loop, in a thread or an executor."""

from __future__ import annotations

from collections.abc import Awaitable
from types import CoroutineType

from toolcast._call.call import Call
from toolcast._call.caller import Caller
from toolcast._call.concurrency import run_blocking
from toolcast._call.dependencies import OpenProviders
from toolcast._call.failures import ProviderFailed, result_for
from toolcast._call.job import PLAIN_VALUES, Job, Run, finish, in_worker
from toolcast._call.provider_graph import Dependencies, Step
from toolcast._call.threads import CallThread
from toolcast._result import Result


async def execute(call: Call, caller: Caller, run: Run | None = None) -> Result:
    """Open the dependencies, run the function, render its result, and close them again."""
    plan, running = call._plan, caller.running
    if running is not None:
        running.add(call)
    try:
        if plan.is_awaited_directly:  # The usual call, which saves making a job.
            fn = plan.fn
            value = fn(**call._values, **call._hidden) if call._hidden else fn(**call._values)
        elif plan.dependencies is not None:
            return await _with_dependencies(call, plan.dependencies, caller, run or Run())
        elif plan.is_async:
            value = Job(call, run or Run()).call_function()
        else:
            return await _run_job(Job(call, run or Run()), caller)
        if type(value) is CoroutineType:
            value = await value
        if type(value) is str or type(value) in PLAIN_VALUES:
            return plan.returns.render(value)
        return await finish(value, plan.returns, run or Run())
    except BaseException as raised:
        error = raised
    finally:
        if running is not None:
            running.discard(call)
    return result_for(error, call, caller.passthrough, "running")


async def _run_job(job: Job, caller: Caller) -> Result:
    value = job() if caller.inline else await in_worker(job, job.executor, job.run)
    if isinstance(value, Result):
        return value
    finishing = finish(value, job.returns, job.run)
    return run_blocking(finishing) if caller.inline else await finishing


def _with_dependencies(call: Call, dependencies: Dependencies, caller: Caller, run: Run) -> Awaitable[Result]:
    plan, job = call._plan, Job(call, run)
    try:
        if dependencies.apps:
            dependencies.check_overrides_of_apps(plan.name)
        steps = _with_context(dependencies, call) if dependencies.context else dependencies.steps
    except Exception as error:
        raise ProviderFailed(error, "before") from None
    job.targets, job.provided = dependencies.targets, {}
    if plan.executor is not None:
        job.steps = tuple(step for step in steps if step.number not in dependencies.on_loop)
        steps = tuple(step for step in steps if step.number in dependencies.on_loop)
    elif not dependencies.may_await:
        job.steps, steps = steps, ()
    if not steps:  # One job does it all, and ends by itself whatever becomes of the event loop.
        return _run_job(job, caller)
    needs_thread = (dependencies.has_sync_steps or not plan.is_async) and not caller.inline
    return OpenProviders(job.provided, CallThread() if needs_thread else None, True).around(
        steps, job.on_loop
    )


def _with_context(dependencies: Dependencies, call: Call) -> tuple[Step, ...]:
    """The steps, with their context parameters and shared arguments filled for this call."""
    steps, context = list(dependencies.steps), call.context
    for number, hidden in dependencies.context.items():
        given = steps[number].given.copy()
        for each in hidden:
            given[each.name] = each.value(context)
        for argument in dependencies.shared[number]:
            argument.fill(given, call._values | call._plan.pinned)
        steps[number] = steps[number].with_arguments(given)
    return tuple(steps)
