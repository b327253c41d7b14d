"""`toolcast call`."""

import contextlib
import itertools
import json
import mimetypes
import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import click

from toolcast import Call, Media
from toolcast._arguments.parse import MAX_ARGUMENT_BYTES
from toolcast.cli._errors import Mistake, report_failures, shown_path
from toolcast.cli._loading import load_deps, load_tools
from toolcast.cli._streams import claim_output, console, emit, one_line, say

if TYPE_CHECKING:
    from rich.progress import Progress


@click.command("call")
@click.argument("target")
@click.argument("name", metavar="TOOL")
@click.argument("text", metavar="[JSON]", required=False)
@click.option(
    "--deps", metavar="MODULE:NAME", help="The deps: an object, or a class or function that makes it."
)
@click.option("--yes", "-y", is_flag=True, help="Approve the call without asking.")
@click.option(
    "--media-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to save images, audio and files. By default, the current folder.",
)
def command(target: str, name: str, text: str | None, deps: str | None, yes: bool, media_dir: Path) -> None:
    """Run one call and print its result.

    JSON is the arguments, as one object. Without it, or with -, they are read from standard input, unless
    that is a terminal.
    """
    piped = text == "-" or (text is None and not os.isatty(0))
    arguments = _read_input() if piped else text
    media_dir = media_dir.absolute()  # The tool may change the current folder.
    results = claim_output()
    report_failures(cause_only=True)
    tools, given = load_tools(target), load_deps(deps)
    with contextlib.closing(_Bar(name)) as bar:
        result = tools.invoke_sync(
            name, arguments, deps=given, approve=(lambda call: True) if yes else _ask, on_progress=bar.show
        )
    emit(results, result.text)
    for block in result.content:
        if isinstance(block, Media):
            say(f"Saved {one_line(str(block))} to {shown_path(_save(block, name, media_dir))}")
    sys.exit(result.is_error)


def _read_input() -> str:
    # UTF-32 is the widest encoding, so this much is over the pipeline's limit in any.
    data = sys.stdin.buffer.read(4 * MAX_ARGUMENT_BYTES + 8) if sys.stdin else b""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Mistake(
            f"Standard input is not {error.encoding} at byte {error.start}. Save it as UTF-8."
        ) from None


def _ask(call: Call) -> bool:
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


class _Bar:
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


def _save(media: Media, tool_name: str, folder: Path) -> Path:
    """Write a new file, named for the tool. The name that the tool gave is never used as a path."""
    # A new table, because the shared one differs from machine to machine.
    known = mimetypes.MimeTypes().guess_extension(media.media_type, strict=False)
    suffix = known or mimetypes.guess_extension(media.media_type) or ".bin"
    paths = (folder / f"{tool_name}-{number}{suffix}" for number in itertools.count(1))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        while True:
            with contextlib.suppress(FileExistsError), (path := next(paths)).open("xb") as file:
                file.write(media.data)
                return path
    except OSError as error:
        raise Mistake(
            f"The tool did run, but its {media.kind} cannot be saved in {folder}: {error.strerror}."
        ) from None
