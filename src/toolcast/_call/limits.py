"""Runs a call in its turn and within its timeout."""

from __future__ import annotations

import functools
import time
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any

from toolcast._call import messages
from toolcast._call.call import Call
from toolcast._call.caller import Caller
from toolcast._call.concurrency import Task, wait
from toolcast._call.execute import execute
from toolcast._call.job import Run
from toolcast._call.slots import Slots, Ticket
from toolcast._result import Result

GRACE_SECONDS = 0.05  # How long a cancelled tool gets to clean up before the answer goes out.


def execute_within_limits(call: Call, caller: Caller) -> Coroutine[Any, Any, Result]:
    plan, needs = call._plan, call._plan.dependencies
    # Providers on the loop must wait for the call's thread, also when the caller no longer does.
    waits_for_thread = needs and needs.may_await and (needs.has_sync_steps or not plan.is_async)
    if plan.timeout is not None or waits_for_thread:
        return _in_own_task(call, caller)
    return (
        execute(call, caller)
        if plan.slots is None and plan.executor is None
        else _in_slot(call, caller, Run())
    )


async def _in_own_task(call: Call, caller: Caller) -> Result:
    """The answer comes at the deadline or at a cancellation, even if the work resists."""
    import anyio.lowlevel

    plan, run = call._plan, Run()
    deadline = plan.timeout and time.monotonic() + plan.timeout
    task = Task(lambda: _in_slot(call, caller, run))
    try:
        await anyio.lowlevel.checkpoint()  # Work that never has to wait is done by now, and needs no timer.
        if task.done.done() or await wait(task.done, deadline and max(deadline - time.monotonic(), 0)):
            if task.done.cancelled():  # By the tool itself, or as the event loop shuts down.
                return messages.failed(plan.name, RuntimeError("the tool's task was cancelled"), "running")
            return task.done.result()
    finally:
        if not task.done.done():
            run.abandoned = True
            task.cancel()
            _keep_track(task.done, caller)
    assert plan.timeout is not None
    await wait(task.done, GRACE_SECONDS)
    started = run.started and not (run.worker and run.worker.cancelled())
    stopped = task.done.cancelled() and not run.in_thread
    return messages.timed_out(plan.name, plan.timeout, started=started, stopped=stopped)


async def _in_slot(call: Call, caller: Caller, run: Run) -> Result:
    slots, ticket = call._plan.slots, None
    try:
        if slots:
            try:
                ticket = slots.request()
            except RuntimeError as error:
                return messages.failed(call._plan.name, error, "before")
            if ticket.turn:
                await wait(ticket.turn)
            ticket.in_use = True
            if call._plan.tool.max_concurrency:
                run.on_worker = functools.partial(_release_from_worker, slots, ticket)
        run.started = True
        return await execute(call, caller, run)
    finally:
        if run.worker and not run.worker.done():  # An abandoned thread keeps its slot until it ends.
            _keep_track(run.worker, caller)
            if slots and ticket:
                run.worker.add_done_callback(lambda _: slots.release(ticket))
        elif slots and ticket:
            slots.release(ticket)


def _release_from_worker(slots: Slots, ticket: Ticket, worker: Future[Any]) -> None:
    """The event loop may stand still by the time that the work ends, as it does under `invoke_sync`."""
    ticket.loop_thread = None
    worker.add_done_callback(lambda _: slots.release(ticket) if _is_last(worker) else None)


def _is_last(worker: Future[Any]) -> bool:
    """Whether a finished job has left nothing to await."""
    return worker.cancelled() or worker.exception() is not None or isinstance(worker.result(), Result)


def _keep_track(work: Future[Any], caller: Caller) -> None:
    if (running := caller.running) is not None:
        running.add(work)
        work.add_done_callback(running.discard)
