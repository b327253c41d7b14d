"""Worker threads and concurrency slots, shared by every event loop in the process."""

import os
import queue
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

_IDLE_SECONDS = 30
_Task = tuple[Future[Any], Callable[..., Any], tuple[Any, ...]]

# The inboxes of the idle workers. The pool has no cap, so one tool's blocked calls cannot starve another's.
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


class Slots:
    """A fair semaphore that any thread and any event loop can wait for."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: OrderedDict[Future[None], None] = OrderedDict()
        self._lock = threading.Lock()

    def request(self) -> Future[None] | None:
        """Take a slot, or get a future that is done once one is ours. To stop waiting, `withdraw` it."""
        with self._lock:
            if self._free:
                self._free -= 1
                return None
            self._waiting[ticket := Future[None]()] = None
            return ticket

    def withdraw(self, ticket: Future[None]) -> None:
        with self._lock:
            if ticket in self._waiting:
                del self._waiting[ticket]
                return
        self.release()  # The slot was already ours.

    def release(self) -> None:
        with self._lock:
            if not self._waiting:
                self._free += 1
                return
            ticket, _ = self._waiting.popitem(last=False)
        ticket.set_result(None)
