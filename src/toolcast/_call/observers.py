"""Tells observers how a call ended. Nothing that they do changes it."""

import copy
import inspect
from collections.abc import Awaitable, Iterable
from typing import Any

from toolcast._call.concurrency import Task, run_blocking, wait
from toolcast._call.crash_log import logger
from toolcast._call.outcome import Observer, Outcome

_WAIT_SECONDS = 5  # How long a result waits for an async observer, which then goes on by itself.


async def notify(observers: Iterable[Observer], outcome: Outcome, *, inline: bool) -> None:
    """Call each observer with its own copy. With `inline`, there is no event loop to wait on."""
    tasks = []
    for observer in observers:
        own = outcome._replace(call=outcome.call and outcome.call._fresh(), result=copy.copy(outcome.result))
        try:
            if inspect.isawaitable(pending := observer(own)):
                if inline:
                    run_blocking(pending)
                else:  # In a task of its own, it also finishes for a call that is cancelled.
                    tasks.append(Task(lambda pending=pending: _logging_failure(pending)))  # type: ignore[misc]
        except (Exception, SystemExit):
            logger().exception("An observer failed")
    if tasks:
        import anyio

        with anyio.move_on_after(_WAIT_SECONDS, shield=True):
            for task in tasks:
                await wait(task.done)


async def _logging_failure(pending: Awaitable[Any]) -> None:
    try:
        await pending
    except (Exception, SystemExit):
        logger().exception("An observer failed")
