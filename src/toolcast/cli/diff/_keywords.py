"""What changed in one subschema's own keywords: its annotations, its bounds and its rules."""

from collections.abc import Iterator
from typing import Any

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from toolcast._jsonschema import walk
from toolcast._jsonschema.walk import Schema
from toolcast.cli._shapes import literal
from toolcast.cli.diff._change import Change, changed, same
from toolcast.cli.diff._string_limits import limit_changes

ANNOTATIONS = ("description", "title", "default", "examples", "deprecated", "$comment")
# Each constraint, and the keywords that spell it, with the sign that goes before their values.
_CONSTRAINTS = {
    "minimum": {"minimum": ">= ", "exclusiveMinimum": "> "},
    "maximum": {"maximum": "<= ", "exclusiveMaximum": "< "},
} | {
    keyword: {keyword: ""}
    for keyword in (
        "multipleOf", "minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems",
        "minProperties", "maxProperties",
    )
}  # fmt: skip
# A change inside one of these is named, but not explained.
_RULES = (
    "not", "if", "then", "else", "contains", "minContains", "maxContains", "dependentRequired",
    "dependentSchemas", "dependencies", "unevaluatedItems", "unevaluatedProperties",
)  # fmt: skip
# JSON Schema takes these for annotations, but pydantic enforces them.
_CONTENT = ("contentEncoding", "contentMediaType")


def canonical(schema: Schema) -> jsonschema_rs.CanonicalSchema:
    """Raises ValueError for a schema that is not valid. A remote `$ref` is never fetched."""
    return jsonschema_rs.canonicalize(_without_free_formats(schema), validate_formats=True, offline=True)


def _without_free_formats(schema: Schema) -> Schema:
    """Pydantic's formats that any string fits. The library can prove nothing about a format it does not know."""
    schema = walk.map_children(schema, _without_free_formats)
    if schema.get("format") in ("path", "binary", "password"):
        del schema["format"]
    return schema


def keyword_changes(old: Schema, new: Schema, path: str) -> Iterator[Change]:
    """The annotations and rules that changed. Each is breaking if it may refuse an argument."""
    limits = [*limit_changes(old, new, path)]
    yield from limits
    for keyword in ANNOTATIONS:
        was, now = (literal(side[keyword]) if keyword in side else None for side in (old, new))
        # A description ends with the limits, so it changes with them.
        if was != now and not (limits and keyword == "description"):
            yield Change(
                path, changed(keyword, was, now) if keyword == "default" else f"{keyword} changed", False
            )
    if old.get("format") == "password" != new.get("format"):
        yield Change(path, "no longer a secret, so errors and approval requests will show it", True, True)
    for keyword in _RULES:
        if not same(old.get(keyword), new.get(keyword)):
            yield Change(path, f"its {keyword} rule changed", True)
    for keyword in _CONTENT:
        if old.get(keyword) != new.get(keyword):
            yield Change(path, changed(keyword, old.get(keyword), new.get(keyword)), keyword in new, True)


def constraint_changes(old: Schema, new: Schema, kinds: frozenset[str], path: str) -> Iterator[Change]:
    """The bounds, patterns and formats that changed, for values of these JSON types."""
    for name, signs in _CONSTRAINTS.items():
        before, after = ({key: side[key] for key in signs if key in side} for side in (old, new))
        if before != after:
            tighter = not _follows(after, old, kinds)
            if tighter or not _follows(before, new, kinds):
                was, now = (
                    " and ".join(f"{signs[key]}{value}" for key, value in side.items()) or None
                    for side in (before, after)
                )
                yield Change(path, changed(name, was, now), tighter)


def _constraints(schema: Schema) -> Schema:
    return {key: schema[key] for signs in _CONSTRAINTS.values() for key in signs if key in schema}


def within_constraints(value: Any, schema: Schema) -> bool:
    return _covers(_constraints(schema), {"const": value})


def _follows(constraint: Schema, schema: Schema, kinds: frozenset[str]) -> bool:
    """Whether each value of these types that is within a schema's constraints meets one more."""
    return _covers(constraint, {**_constraints(schema), "type": sorted(kinds)})


def _covers(wide: Schema, narrow: Schema) -> bool:
    try:
        return canonical(wide).covers(canonical(narrow)) == Containment.YES
    except jsonschema_rs.canonical.CanonicalizationError:
        return False
