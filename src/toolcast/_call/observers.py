"""Tells observers how a call ended. Nothing that they do changes it."""

import copy
import functools
import inspect
from collections.abc import Awaitable, Iterable
from typing import Any

from toolcast._call.concurrency import Task, run_blocking, wait
from toolcast._call.crash_log import logger
from toolcast._call.outcome import Observer, Outcome

_WAIT_SECONDS = 5  # How long a result waits for an async observer, which then goes on by itself.


async def notify(observers: Iterable[Observer], outcome: Outcome, *, inline: bool) -> None:
    """Call each observer with its own copy. With `inline`, there is no event loop to wait on."""
    waiting = []
    for observer in observers:
        own = outcome._replace(call=outcome.call and outcome.call._fresh(), result=copy.copy(outcome.result))
        try:
            if inspect.isawaitable(pending := observer(own)):
                waiting.append(pending)
        except (Exception, SystemExit):
            logger().exception("An observer failed")
    if waiting and inline:
        run_blocking(_wait_a_while(waiting))
    elif waiting:
        await _wait_a_while(waiting)


async def _wait_a_while(waiting: list[Awaitable[Any]]) -> None:
    import anyio

    # In a task of its own, an observer also finishes for a call that is cancelled.
    tasks = [Task(functools.partial(_logging_failure, pending)) for pending in waiting]
    with anyio.move_on_after(_WAIT_SECONDS, shield=True):
        for task in tasks:
            await wait(task.done)


async def _logging_failure(pending: Awaitable[Any]) -> None:
    try:
        await pending
    except (Exception, SystemExit):
        logger().exception("An observer failed")
