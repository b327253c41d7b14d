"""Gives calls whose providers are open some time to end when the process exits."""

import atexit
import os
import time

MAX_EXIT_SECONDS = 10

# Worker threads are daemons, so the interpreter would not wait for their commits and rollbacks.
OPEN_CALLS: set[object] = set()


@atexit.register
def _wait_for_open_calls() -> None:
    deadline = time.monotonic() + MAX_EXIT_SECONDS
    while OPEN_CALLS and time.monotonic() < deadline:
        time.sleep(0.01)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=OPEN_CALLS.clear)
