"""Whether a changed schema is compatible. jsonschema-rs decides, and `_explain` only says where."""

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from toolcast._jsonschema import walk
from toolcast._jsonschema.drafts import upgrade
from toolcast._jsonschema.walk import Schema
from toolcast.cli._snapshot import LIMITS
from toolcast.cli.diff._change import Change, same
from toolcast.cli.diff._explain import differences
from toolcast.cli.diff._keywords import ANNOTATIONS, canonical


def compare(old: Schema, new: Schema, *, result: bool = False) -> list[Change]:
    """The changes. Unless one is breaking, all arguments that fit `old` fit `new`.

    In a `result`, only what breaks a reader counts: a removed field, or a type that it could not have before.
    """
    if same(old, new):
        return []
    try:
        old, new = upgrade(old), upgrade(new)
        before, after = canonical(old), canonical(new)
        changes = differences(old, new, result=result)
    except (ValueError, RecursionError, jsonschema_rs.ReferencingError) as error:
        if same(_without_annotations(old), _without_annotations(new)):
            return [Change("", "descriptions or defaults changed", False)]
        return [Change("", f"changed, and cannot be shown compatible: {str(error).splitlines()[0]}", True)]
    if result:
        return changes or [Change("", "written differently", False)]
    answer = _covers(after, before)
    if answer == Containment.YES or same(_without_annotations(old), _without_annotations(new)):
        changes = [change._replace(breaking=change.breaking and change.beyond_schema) for change in changes]
        if changes:
            return changes
        wider = _covers(before, after) != Containment.YES
        return [
            Change(
                "", "now accepts more" if wider else "written differently, and allows the same values", False
            )
        ]
    if any(change.breaking for change in changes):
        return changes
    proved = answer == Containment.NO
    text = "no longer accepts all that it did" if proved else "changed, and cannot be shown compatible"
    return [Change("", text, True), *changes]


def _covers(wide: jsonschema_rs.CanonicalSchema, narrow: jsonschema_rs.CanonicalSchema) -> object:
    try:
        return wide.covers(narrow)
    except jsonschema_rs.canonical.CanonicalizationError as error:  # The two cannot be compared.
        return error


def _without_annotations(schema: Schema) -> Schema:
    kept = {key: value for key, value in schema.items() if key not in ANNOTATIONS and key != LIMITS}
    return walk.map_children(kept, _without_annotations)
