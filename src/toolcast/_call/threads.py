"""Worker threads, shared by every event loop in the process."""

import contextvars
import os
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

_IDLE_SECONDS = 30
_Task = tuple[Future[Any], Callable[..., Any], tuple[Any, ...]]

# The threads whose event loops stand still because they wait, in sync code, for the current work.
BLOCKED_LOOPS = contextvars.ContextVar[frozenset[int]]("toolcast blocked loops", default=frozenset())

# The inboxes of the idle workers. Only each tool has a cap, so one tool's blocked calls cannot starve another's.
# Its threads are daemons, unlike ThreadPoolExecutor's, so a call that hangs cannot keep the process alive.
_idle: list[queue.SimpleQueue[_Task]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Call a function in a worker thread."""
    future: Future[Any] = Future()
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = queue.SimpleQueue()
        threading.Thread(target=_work, args=(inbox,), name="toolcast worker", daemon=True).start()
    inbox.put((future, function, arguments))
    return future


def _work(inbox: queue.SimpleQueue[_Task]) -> None:
    while True:
        try:
            _perform(inbox, *inbox.get(timeout=_IDLE_SECONDS))
        except queue.Empty:
            try:
                return _idle.remove(inbox)
            except ValueError:  # Someone has just taken this worker.
                continue


def _perform(
    inbox: Any, future: Future[Any], function: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    report: Callable[[Any], None] | None = None
    if future.set_running_or_notify_cancel():
        try:
            report, outcome = future.set_result, function(*arguments)
        except BaseException as error:
            report, outcome = future.set_exception, error
    _idle.append(inbox)  # Before the report, so that the caller's next call finds this thread.
    if report:
        report(outcome)


def copy_variables() -> contextvars.Context:
    """The caller's context variables, for another thread, which is not in the caller's event loop."""
    variables = contextvars.copy_context()
    library = getattr(sys.modules.get("sniffio"), "current_async_library_cvar", None)
    if library is not None and library in variables:
        variables.run(library.set, None)
    return variables


class CallThread:
    """One worker thread, kept for all the sync steps of one call, so that they can share a connection."""

    def __init__(self) -> None:
        self._inbox: queue.SimpleQueue[_Task | None] | None = None
        self._variables = contextvars.Context()
        self._inherited = contextvars.Context()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Call a function there. It sees the caller's context variables, and those that earlier steps set."""
        if self._inbox is None:
            self._inbox = queue.SimpleQueue()
            submit(self._serve, self._inbox)
        current = copy_variables()
        for variable, value in current.items():
            if variable not in self._inherited or self._inherited[variable] is not value:
                self._variables.run(variable.set, value)
        self._inherited = current
        future: Future[Any] = Future()
        self._inbox.put((future, function, arguments))
        return future

    def close(self) -> None:
        if self._inbox is not None:
            self._inbox.put(None)

    def _serve(self, inbox: queue.SimpleQueue[_Task | None]) -> None:
        for future, function, arguments in iter(inbox.get, None):
            try:
                future.set_result(self._variables.run(function, *arguments))
            except BaseException as error:
                future.set_exception(error)
