"""Hears an ASGI server's stop signals before the server does."""

import asyncio
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class StopSignal:
    """The first SIGTERM or SIGINT, held back until `pass_on`. Any later one goes straight to the server."""

    def __init__(self) -> None:
        self.received = asyncio.Event()
        self._held: Callable[[], object] | None = None
        self._has_fired = False

    def pass_on(self) -> None:
        """Give the server the signal that was held back, if there is one."""
        held, self._held = self._held, None
        if held:
            held()

    @contextlib.contextmanager
    def intercepting(self) -> Iterator[None]:
        """Does nothing unless a server handles SIGTERM in this thread, as uvicorn does."""
        servers = signal.getsignal(signal.SIGTERM)
        if not callable(servers) or threading.current_thread() is not threading.main_thread():
            yield
            return
        loop = asyncio.get_running_loop()

        def handle(number: int, frame: Any) -> None:
            if self._has_fired or loop.is_closed():
                servers(number, frame)
                return
            self._has_fired = True
            self._held = lambda: servers(number, frame)
            loop.call_soon_threadsafe(self.received.set)

        numbers = [
            number for number in (signal.SIGTERM, signal.SIGINT) if signal.getsignal(number) == servers
        ]
        for number in numbers:
            signal.signal(number, handle)
        try:
            yield
        finally:
            self._has_fired = True  # Another app may have put its handler on top, and still call this one.
            for number in numbers:
                if signal.getsignal(number) is handle:
                    signal.signal(number, servers)
            self.pass_on()
