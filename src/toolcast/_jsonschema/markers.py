"""Private keywords in a schema, for what JSON Schema cannot say but repair, errors and the dialects need.

A tool keeps its schema with these markers in it. `publish` takes them off before a model sees it.
"""

from typing import Any, NamedTuple

from toolcast._jsonschema.walk import KEY, Schema, has_subschemas, map_children, merge

__all__ = ["CHOICE", "DECIMAL", "KEY", "NAMES", "SECRET", "STRICT", "TAGGED", "WORDED", "Choice", "publish"]

STRICT = "$toolcast:strict"  # The user asked for strict validation: repair nothing here.
DECIMAL = "$toolcast:decimal"  # A number that travels as a string.
SECRET = "$toolcast:secret"  # Never echoed.
WORDED = "$toolcast:worded"  # Limits that only its description can state, by pydantic's names.
NAMES = "$toolcast:names"  # A named tuple's fields.
TAGGED = "$toolcast:tagged"  # A union whose errors name the tag. Its value is the tag's property, if any.
CHOICE = "$toolcast:choice"  # On a union's member: a `Choice`.
_PREFIX = "$toolcast:"  # A keyword that starts with this is a marker, wherever it is defined.


class Choice(NamedTuple):
    """Which member of a Python union a subschema stands for."""

    position: int
    label: str
    plain: bool  # Its Python value is just its JSON value.


def publish(schema: Schema) -> Schema:
    """The schema as the model sees it: no markers, and no `default: null`, which says nothing."""
    public = {key: value for key, value in schema.items() if not key.startswith(_PREFIX)}
    if has_subschemas(public):
        public = map_children(public, publish)
    if public.get("default", 0) is None:
        del public["default"]
    if "anyOf" in public:
        flat = [part for m in public["anyOf"] for part in (m["anyOf"] if _only(m, "anyOf") else [m])]
        public["anyOf"] = list({repr(member): member for member in flat}.values())
        if len(flat) == 1 and isinstance(flat[0], dict) and "$ref" not in flat[0]:
            return merge(public.pop("anyOf")[0], public)
    return public


def _only(schema: Any, keyword: str) -> bool:
    return isinstance(schema, dict) and len(schema) == 1 and keyword in schema
