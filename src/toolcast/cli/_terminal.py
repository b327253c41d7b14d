"""What `call` shows a person while a tool runs: the question about approval, and progress."""

import contextlib
import os
import sys
import threading
from typing import TYPE_CHECKING

from toolcast import Call
from toolcast.cli._streams import console, one_line, say

if TYPE_CHECKING:
    from rich.progress import Progress


def ask(call: Call) -> bool:
    """Ask on the terminal itself, so that nothing that was piped in can answer."""
    attached = [descriptor for descriptor in (0, 2) if os.isatty(descriptor)]
    devices = ["CON"] if sys.platform == "win32" else [*map(os.ttyname, attached), "/dev/tty"]
    for device in devices if attached else ():
        with (
            contextlib.suppress(OSError),
            open(device, "rb", buffering=0) as keyboard,
            open(device, "w", errors="backslashreplace") as screen,
        ):
            print(f"Allow {one_line(str(call))}? [y/N] ", end="", file=screen, flush=True)
            return keyboard.readline().strip().lower() in (b"y", b"yes")
    say(f"{call.tool.name} needs approval, and there is no terminal to ask on. Use --yes to approve it.")
    return False


class ProgressBar:
    """Progress on standard error: a bar on a terminal, and otherwise a line for each tenth or new message."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._live: Progress | None = None
        self._last: object = None

    def show(self, done: float, total: float | None, message: str | None) -> None:
        label = one_line(str(message or self._name))
        with self._lock:
            if os.isatty(2):
                live = self._live = self._live or self._start()
                live.update(live.task_ids[0], completed=done, total=total, description=label)
            elif (step := (label, done * 10 // total if total else done)) != self._last:
                self._last = step
                say(f"{label}: {done:g}{f'/{total:g}' if total else ''}")

    def _start(self) -> "Progress":
        from rich import progress

        live = progress.Progress(
            progress.TextColumn("{task.description:.40}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(text_format_no_percentage="{task.completed:g}"),
            progress.TimeElapsedColumn(),
            console=console(sys.stderr),
        )
        live.add_task(self._name, total=None)
        live.start()
        return live

    def close(self) -> None:
        if self._live:
            self._live.stop()
