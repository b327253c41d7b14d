"""The last step: how a schema is spelt for its provider. Nothing here changes what the model may send."""

from toolcast._jsonschema import walk
from toolcast._jsonschema.patterns import ecma_pattern, tokens
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._constraints import describe
from toolcast.dialects._rules import Dialect

# `.` would leave out line breaks, and llama-server cannot read `[\s\S]`.
_ANY_TEXT = r"(?:[^\n]|\n)*"


def spell(schema: Schema, dialect: Dialect) -> Schema:
    """A published schema, as it goes out in a dialect."""
    if any("pattern" in node for node in walk.descend(schema)):
        schema = _with_portable_patterns(schema, dialect)
    if dialect.describes_untyped:
        schema = _with_untyped_described(schema)
    return _as_openapi(schema) if dialect.openapi else schema


def _with_portable_patterns(schema: Schema, dialect: Dialect) -> Schema:
    schema = walk.map_children(schema, lambda child: _with_portable_patterns(child, dialect))
    if isinstance(pattern := schema.get("pattern"), str) and (portable := ecma_pattern(pattern)) is not None:
        schema["pattern"] = anchored(portable) if dialect.anchors_patterns else portable
    return schema


def anchored(pattern: str) -> str:
    """A pattern that accepts the same strings, between one `^` and one `$`."""
    branches: list[list[str]] = [[]]
    depth = 0
    for kind, text in tokens(pattern):
        depth += (kind == "open") - (text == ")")
        if text == "|" and depth == 0:
            branches.append([])
        else:
            branches[-1].append(text)
    whole = "|".join(map(_from_start_to_end, branches))
    return f"^(?:{whole})$" if len(branches) > 1 else f"^{whole}$"


def _from_start_to_end(parts: list[str]) -> str:
    parts = parts[1:] if parts[:1] == ["^"] else [_ANY_TEXT, *parts]
    return "".join(parts[:-1] if parts[-1:] == ["$"] else [*parts, _ANY_TEXT])


def _with_untyped_described(schema: Schema) -> Schema:
    return walk.map_children(schema, _with_untyped_described) or {"description": "Any JSON value."}


def _as_openapi(schema: Schema) -> Schema:
    if schema.get("type") == "null":  # There is no such type.
        return describe(schema, "Always null.") | {"type": "string", "nullable": True}
    schema = {key: value for key, value in schema.items() if key != "additionalProperties"}
    members = schema.pop("anyOf", ())
    schema = walk.map_children(schema, _as_openapi)
    alternatives = [_as_openapi(m) for m in [m for m in members if m.get("type") != "null"] or members]
    if len(alternatives) < len(members):
        schema["nullable"] = True
    if len(alternatives) > 1:
        return {"anyOf": alternatives, **schema}
    return walk.merge(alternatives[0], schema) if alternatives else schema
