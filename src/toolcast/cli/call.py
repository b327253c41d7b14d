"""`toolcast call`."""

import contextlib
import itertools
import json
import mimetypes
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO, TypeVar

import click

from toolcast import Media, Result, Toolset
from toolcast._arguments.parse import MAX_ARGUMENT_BYTES
from toolcast._introspect.callables import is_async
from toolcast.adapting import Host
from toolcast.cli._deps import Deps, deps_option, need_a_loop
from toolcast.cli._errors import Mistake, report_failures, shown_path
from toolcast.cli._loading import load_tools
from toolcast.cli._remote import connected, header_option, is_url
from toolcast.cli._streams import claim_output, emit, one_line, say
from toolcast.cli._terminal import ProgressBar, ask

T = TypeVar("T")

_GRACE_SECONDS = 10


@click.command("call", context_settings={"allow_extra_args": True})
@click.argument("target")
@click.argument("name", metavar="TOOL")
@click.argument("text", metavar="[JSON]", required=False)
@deps_option
@click.option("--yes", "-y", is_flag=True, help="Approve the call without asking.")
@click.option(
    "--media-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to save images, audio and files. By default, the current folder.",
)
@header_option
def command(
    target: str,
    name: str,
    text: str | None,
    deps: str | None,
    yes: bool,
    media_dir: Path,
    headers: tuple[str, ...],
) -> None:
    """Run one call and print its result.

    JSON is the arguments, as one object. Without it, or with -, they are read from standard input, unless
    that is a terminal. TARGET may be the URL of an MCP server.
    """
    if click.get_current_context().args:
        raise Mistake("""Give the arguments as one JSON object, in quotes: '{"name": "value", "n": 1}'.""")
    if deps and is_url(target):
        raise Mistake("--deps does not go with a URL: the server has its own.")
    piped = text == "-" or (text is None and not os.isatty(0))
    arguments = _read_input() if piped else text
    # The tool may change folder.
    request = _Request(name, arguments, yes, media_dir.absolute(), claim_output())
    report_failures(cause_only=True)
    if is_url(target):
        result = _run_loop(request.to_server(target, headers))
    else:
        result = request.to_tools(load_tools(target, headers), Deps(deps))
    sys.exit(result.is_error)


class _Request(NamedTuple):
    """The call that the user asked for. Its result is printed before the deps close, which may fail."""

    name: str
    arguments: str | None
    approved: bool
    media_dir: Path
    results: TextIO

    async def to_server(self, url: str, headers: Sequence[str]) -> Result:
        async with connected(url, headers) as tools:
            return await self._call(self._host(tools, None))

    def to_tools(self, tools: Toolset, deps: Deps) -> Result:
        if self.name in tools and is_async(tools[self.name].fn):
            return _run_loop(self._on_loop(tools, deps, deps.make))
        if need_a_loop(made := deps.make()):
            return _run_loop(self._on_loop(tools, deps, lambda: made))
        # A sync tool runs on the thread that made its deps, as a `sqlite3` connection needs.
        with deps.opened(made) as given:
            host = self._host(tools, given)
            try:
                with contextlib.closing(ProgressBar(self.name)) as bar:
                    result = host.call_sync(self.name, self.arguments, on_progress=bar.show)
                return self._print(result)
            finally:
                Host.wait(self._drain(host))

    async def _on_loop(self, tools: Toolset, deps: Deps, make: Callable[[], Any]) -> Result:
        async with deps.opened_on_loop(make()) as given:
            host = self._host(tools, given)
            try:
                return await self._call(host)
            finally:
                await self._drain(host)

    def _host(self, tools: Toolset, deps: Any) -> Host:
        return Host(tools, deps=deps, approve=lambda call: self.approved or ask(call))

    async def _call(self, host: Host) -> Result:
        with contextlib.closing(ProgressBar(self.name)) as bar:
            result = await host.call(self.name, self.arguments, on_progress=bar.show)
        return self._print(result)

    async def _drain(self, host: Host) -> None:
        """A tool may run on after a timeout or an interrupt. To end now would cut it off, with no clean-up."""
        if not await host.drain(0):
            say(f"{self.name} is still running. Waiting up to {_GRACE_SECONDS} s for it; Ctrl-C ends it now.")
            await host.drain(_GRACE_SECONDS)

    def _print(self, result: Result) -> Result:
        emit(self.results, result.text)
        for block in result.content:
            if isinstance(block, Media):
                say(f"Saved {one_line(str(block))} to {shown_path(_save(block, self.name, self.media_dir))}")
        return result


def _run_loop(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    # asyncio's own handler only cancels the task, which would leave the question waiting for its answer.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *received: signal.default_int_handler(*received))
    return asyncio.run(work)


def _read_input() -> str:
    # UTF-32 is the widest encoding, so this much is over the pipeline's limit in any.
    data = sys.stdin.buffer.read(4 * MAX_ARGUMENT_BYTES + 8) if sys.stdin else b""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Mistake(
            f"Standard input is not {error.encoding} at byte {error.start}. Save it as UTF-8."
        ) from None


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
