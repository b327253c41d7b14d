"""What changed between two snapshots: which tools there are, their gates, their labels and their schemas."""

from collections import Counter
from collections.abc import Iterator

from pydantic import BaseModel

from toolcast.cli._shapes import literal
from toolcast.cli._snapshot import Entry, Snapshot
from toolcast.cli.diff._change import Change, changed, same
from toolcast.cli.diff._verdict import compare

_CALLS = {"conditional": "some calls", "always": "every call"}


def changes_between(before: Snapshot, after: Snapshot) -> Iterator[Change]:
    if before.name != after.name:
        yield Change("(toolset)", changed("name", before.name, after.name), False)
    if _differs("instructions", before, after):
        yield Change("(toolset)", "instructions changed", False)
    old, new = ({entry.name: entry for entry in snapshot.tools} for snapshot in (before, after))
    for name in old | new:
        if name not in new:
            yield Change(name, "tool removed", True)
        elif name not in old:
            yield Change(name, "new tool", False)
        else:
            for part in (_gates, _guards, _labels, _schemas):
                for change in part(old[name], new[name]):
                    yield change._replace(path=name + change.path)


def _differs(key: str, old: BaseModel, new: BaseModel) -> bool:
    """An older snapshot lacks some keys, and says nothing of them."""
    return key in old.model_fields_set & new.model_fields_set and getattr(old, key) != getattr(new, key)


def _gates(old: Entry, new: Entry) -> Iterator[Change]:
    """No call fails when a gate goes, so nothing else would tell that it has gone."""
    if old.approval != new.approval:
        if new.approval == "never":
            yield Change("", f"approval dropped; {_CALLS[old.approval]} needed it", True)
        elif old.approval == "always":
            yield Change("", "approval dropped for some calls; every call needed it", True)
        else:
            yield Change("", f"approval now needed for {_CALLS[new.approval]}", False)
    if old.enabled != new.enabled:
        dropped = "enabled gate dropped; it was offered only for some deps"
        yield Change("", dropped if new.enabled == "always" else "now enabled only for some deps", True)
    if old.searched != new.searched:
        yield Change("", "now reached only through call_tool" if new.searched else "now listed", new.searched)
    was_offered, is_offered = (entry.input_schema.get("properties", {}) for entry in (old, new))
    for name in old.context:
        if name in is_offered and name not in was_offered and name not in new.context:
            yield Change(f".{name}", "now filled by the model; the application filled it", True)
    if old.context != new.context:
        yield Change(
            "", changed("hidden parameters", *(", ".join(e.context) or None for e in (old, new))), False
        )


def _guards(old: Entry, new: Entry) -> Iterator[Change]:
    """A provider or middleware may be there to refuse calls, and a snapshot cannot tell which."""
    for key, kind in (("providers", "provider"), ("middleware", "middleware")):
        if _differs(key, old, new):
            was, now = Counter(getattr(old, key)), Counter(getattr(new, key))
            yield from (Change("", f"{kind} {name} removed", True) for name in was - now)
            yield from (Change("", f"new {kind} {name}", False) for name in now - was)
            if was == now:  # A cache that moves in front of a check answers for it.
                yield Change("", f"{key} in another order", True)
    for name in old.bound if _differs("bound", old, new) else ():
        if name not in new.bound and name in new.input_schema.get("properties", {}):
            yield Change(f".{name}", "now filled by the model; it was bound", True)


def _labels(old: Entry, new: Entry) -> Iterator[Change]:
    for key in ("description", "meta"):
        if _differs(key, old, new):
            yield Change("", f"{key} changed", False)
    for key in ("title", "tags", "return_direct", "max_result_chars"):
        if _differs(key, old, new):
            yield Change("", changed(key, literal(getattr(old, key)), literal(getattr(new, key))), False)
    for hint in old.hints | new.hints:
        if (was := old.hints.get(hint, "unset")) != (now := new.hints.get(hint, "unset")):
            yield Change("", changed(f"the hint {hint}", was, now), False)
    if old.deferred != new.deferred:
        yield Change("", "now deferred" if new.deferred else "no longer deferred", False)


def _schemas(old: Entry, new: Entry) -> Iterator[Change]:
    if not same(old.input_schema, new.input_schema):
        yield from compare(old.schema_with_limits(), new.schema_with_limits())
    if old.output_schema and new.output_schema:
        for change in compare(old.output_schema, new.output_schema, result=True):
            yield change._replace(path=f" -> result{change.path}")
    elif old.output_schema or new.output_schema:
        gone = bool(old.output_schema)
        yield Change(" -> result", "schema removed" if gone else "new schema", gone)
