"""Serving on standard input and output, where the input's end or a signal lets running calls finish."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import AsyncIterator
from typing import Any, TextIO

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server


def run_stdio(server: Server[Any], *, stdin: TextIO | None = None, stdout: TextIO | None = None) -> None:
    """Serve on stdio until the input ends, or SIGTERM or SIGINT arrives. Call this from the main thread.

    Running calls then get the server's `shutdown_grace`, and their results are sent. After a signal, the process
    ends by that signal. A second signal ends it at once.

    Args:
        server: What `export` gave.
        stdin: The requests. By default the standard input, which tools then find empty.
        stdout: The replies. By default the standard output; what tools print then goes to standard error.
    """
    if not isinstance(server, Server):
        raise TypeError(
            f"run_stdio takes a server, not {type(server).__name__}: run_stdio(mcp.export(tools))."
        )
    asyncio.run(_serve(server, stdin or _claim_standard_input(), stdout or _claim_standard_output()))


def _claim_standard_input() -> TextIO:
    """Otherwise a subprocess that a tool starts could read the client's requests."""
    requests = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    with open(os.devnull) as empty:
        os.dup2(empty.fileno(), 0)
    return requests


def _claim_standard_output() -> TextIO:
    """Otherwise what a tool prints would land between the replies."""
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    return replies


class _Replies:
    """Drops what a client that has gone cannot read. The SDK would cancel every running call."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    async def write(self, text: str) -> None:
        await anyio.to_thread.run_sync(self._write_now, text)

    async def flush(self) -> None:
        pass

    def _write_now(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self._file.write(text)
            self._file.flush()


class _Lines:
    """The lines of a file, which can be ended while a thread is still waiting for the next one."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._is_ended = False
        self._reading = anyio.CancelScope()

    def end(self) -> None:
        self._is_ended = True
        self._reading.cancel()

    async def __aiter__(self) -> AsyncIterator[str]:
        while not self._is_ended:
            line = ""
            with anyio.CancelScope() as self._reading:
                line = await anyio.to_thread.run_sync(self._file.readline, abandon_on_cancel=True)
            if not line:
                return
            yield line


async def _serve(server: Server[Any], stdin: TextIO, stdout: TextIO) -> None:
    loop = asyncio.get_running_loop()
    lines: Any = _Lines(stdin)
    replies: Any = _Replies(stdout)
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        for handled in previous:
            signal.signal(handled, signal.SIG_DFL)
        loop.call_soon_threadsafe(lines.end)

    previous = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
    for number in previous:
        signal.signal(number, stop)
    try:
        async with stdio_server(lines, replies) as (read, write):
            await server.run(read, write, server.create_initialization_options())
        if received:  # A normal exit would wait for the thread that is reading the input.
            with contextlib.suppress(OSError):
                sys.stdout.flush()
            signal.raise_signal(received[0])
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
