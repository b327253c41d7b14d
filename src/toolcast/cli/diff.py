"""`toolcast diff`."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from toolcast.cli import _snapshot
from toolcast.cli._compare import Change, compare
from toolcast.cli._errors import Mistake
from toolcast.cli._loading import load_tools
from toolcast.cli._snapshot import Entry, Snapshot
from toolcast.cli._streams import claim_output, counted, emit_line, say

_RANK = {"never": 0, "conditional": 1, "always": 2}
_CALLS = {"conditional": "some calls", "always": "every call"}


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
    before = before or (_snapshot.take(load_tools(old)) if after else _take_apart(old))
    after = after or _snapshot.take(load_tools(new))
    sys.setrecursionlimit(10_000)  # Each level of a schema takes several frames.
    changes = sorted(_changes(before, after), key=lambda change: not change.breaking)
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


def _take_apart(target: str) -> Snapshot:
    """In a process of its own: two versions of one project would otherwise share the modules that they import."""
    export = subprocess.run(
        [sys.executable, "-P", "-m", "toolcast.cli", "export", "--", target], stdout=subprocess.PIPE
    )
    if export.returncode:
        sys.exit(2)  # It has said why.
    return _snapshot.parse(export.stdout, target)


def _changes(before: Snapshot, after: Snapshot) -> Iterator[Change]:
    if before.name != after.name:
        yield Change("(toolset)", f"name changed from {before.name} to {after.name}", False)
    old, new = ({entry.name: entry for entry in snapshot.tools} for snapshot in (before, after))
    for name in old | new:
        if name not in new:
            yield Change(name, "tool removed")
        elif name not in old:
            yield Change(name, "new tool", False)
        else:
            for change in (*_settings(old[name], new[name]), *_schemas(old[name], new[name])):
                yield change._replace(path=name + change.path)


def _settings(old: Entry, new: Entry) -> Iterator[Change]:
    if old.approval != new.approval:
        if new.approval == "never":
            yield Change("", f"approval dropped; {_CALLS[old.approval]} needed it")
        elif old.approval == "always":
            yield Change("", "approval dropped for some calls; every call needed it")
        else:
            yield Change("", f"approval now needed for {_CALLS[new.approval]}", False)
    if old.enabled != new.enabled:
        hidden = _RANK[new.enabled] < _RANK[old.enabled]
        yield Change("", "now enabled only for some deps" if hidden else "now always enabled", hidden)
    if old.description != new.description:
        yield Change("", "description changed", False)
    for hint in old.hints | new.hints:
        if (was := old.hints.get(hint, "unset")) != (now := new.hints.get(hint, "unset")):
            yield Change("", f"the hint {hint} changed from {was} to {now}", False)
    if old.deferred != new.deferred:
        yield Change("", "now deferred" if new.deferred else "no longer deferred", False)
    if old.context != new.context:
        was, now = (", ".join(entry.context) or "none" for entry in (old, new))
        yield Change("", f"hidden parameters changed from {was} to {now}", False)


def _schemas(old: Entry, new: Entry) -> Iterator[Change]:
    yield from compare(old.input_schema, new.input_schema)
    if old.output_schema and new.output_schema:
        for change in compare(old.output_schema, new.output_schema, result=True):
            yield change._replace(path=f" -> result{change.path}")
    elif old.output_schema or new.output_schema:
        gone = bool(old.output_schema)
        yield Change(" -> result", "schema removed" if gone else "new schema", gone)
