"""Limits how many calls of one tool run at once, across threads and event loops."""

import os
import threading
import weakref
from collections import OrderedDict
from concurrent.futures import Future

from toolcast._call.threads import BLOCKED_LOOPS

MAX_THREADS_PER_TOOL = 500


class Ticket:
    """One call's claim on a slot.

    Attributes:
        turn: None if there was no need to wait, else a future that is done once the slot is this call's.
        loop_thread: The thread whose event loop must run for the slot to come back. None if a worker returns it.
        in_use: Whether the call has begun.
    """

    __slots__ = ("in_use", "loop_thread", "turn")

    def __init__(self) -> None:
        self.turn: Future[None] | None = None
        self.loop_thread: int | None = threading.get_ident()
        self.in_use = False


class Slots:
    """A fair semaphore that any thread and any event loop can wait for."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._reset()
        _ALL_SLOTS.add(self)

    def _reset(self) -> None:
        self._holders: set[Ticket] = set()
        self._waiting: OrderedDict[Ticket, Future[None]] = OrderedDict()
        self._lock = threading.Lock()

    def request(self) -> Ticket:
        """Take a slot, or a place in the queue. Either way, `release` the ticket."""
        ticket = Ticket()
        with self._lock:
            if len(self._holders) < self._count:
                self._holders.add(ticket)
                return ticket
            # `invoke_sync` under a running loop, as in a notebook, stops that loop's calls until it returns.
            blocked = BLOCKED_LOOPS.get()
            stuck = [holder for holder in self._holders if holder.loop_thread in blocked] if blocked else []
            if len(self._holders) - sum(not holder.in_use for holder in stuck) < self._count:
                self._holders.add(ticket)  # In place of one that cannot begin before we end.
            elif len(stuck) == len(self._holders):
                raise RuntimeError(
                    "this call would wait for ever: its slot is held by a call on the event loop that "
                    "invoke_sync is blocking. Use `await invoke(...)` here."
                )
            else:
                ticket.turn = self._waiting[ticket] = Future()
                self._waiting.move_to_end(ticket, last=not blocked)
        return ticket

    def release(self, ticket: Ticket) -> None:
        """Give up a slot or a place in the queue. A second release does nothing."""
        with self._lock:
            self._waiting.pop(ticket, None)
            self._holders.discard(ticket)
            if not self._waiting or len(self._holders) >= self._count:
                return
            following, turn = self._waiting.popitem(last=False)
            self._holders.add(following)
        turn.set_result(None)


_ALL_SLOTS = weakref.WeakSet[Slots]()


def _free_all() -> None:
    """A forked child has none of the threads that held the slots."""
    for slots in _ALL_SLOTS:
        slots._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_all)
