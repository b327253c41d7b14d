"""`toolcast diff`."""

import subprocess
import sys
from pathlib import Path

import click

from toolcast.cli import _snapshot
from toolcast.cli._errors import Mistake
from toolcast.cli._loading import load_tools
from toolcast.cli._remote import as_served, is_url
from toolcast.cli._snapshot import Snapshot
from toolcast.cli._streams import claim_output, counted, emit_line, say
from toolcast.cli.diff._tools import changes_between


@click.command("diff")
@click.argument("old")
@click.argument("new")
def command(old: str, new: str) -> None:
    """List what changed, and fail on a breaking change.

    OLD and NEW are each a snapshot from `toolcast export`, - for a snapshot on standard input, or a TARGET.
    A change that cannot be shown to be compatible counts as breaking.
    """
    if old == new == "-":
        raise Mistake("Only one of OLD and NEW can be standard input.")
    results = claim_output()
    before, after = _saved(old), _saved(new)
    before = before or (_take(old, beside=new) if after or is_url(new) else _take_in_subprocess(old))
    after = after or _take(new, beside=old)
    sys.setrecursionlimit(10_000)  # Each level of a schema takes several frames.
    changes = sorted(changes_between(before, after), key=lambda change: not change.breaking)
    for change in changes:
        label = "breaking" if change.breaking else "compatible"
        emit_line(results, f"{label:<10}  {change.path}: {change.text}", indent=12)
    breaking = sum(change.breaking for change in changes)
    say(f"{counted(len(changes), 'change')}, {breaking or 'none'} breaking." if changes else "No changes.")
    sys.exit(bool(breaking))


def _saved(source: str) -> Snapshot | None:
    """The snapshot that an argument names, or None if it is a TARGET."""
    path = Path(source)
    if source == "-":
        return _snapshot.parse(sys.stdin.buffer.read(), "Standard input")
    if path.suffix.lower() == ".json" or (path.suffix != ".py" and path.exists() and not path.is_dir()):
        return _snapshot.read(source)
    return None


def _take(target: str, beside: str) -> Snapshot:
    """Over MCP, results are wrapped and providers are not listed. So beside a server, source is read as served."""
    tools = load_tools(target)
    return _snapshot.take(as_served(tools) if is_url(beside) and not is_url(target) else tools)


def _take_in_subprocess(target: str) -> Snapshot:
    """Two versions of one project in one process would share the modules that they import."""
    export = subprocess.run(
        [sys.executable, "-P", "-m", "toolcast.cli", "export", "--", target], stdout=subprocess.PIPE
    )
    if export.returncode:
        sys.exit(2)  # It has said why.
    return _snapshot.parse(export.stdout, target)
