"""The one JSON Schema walker, and the questions that the rest of the package asks of a schema.

Inside the package a schema carries marks: what JSON Schema cannot say, but repair, error wording and the
dialects need. `publish` takes them off.
"""

from collections.abc import Callable, Container, Iterator
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import to_json

Schema: TypeAlias = dict[str, Any]
Path: TypeAlias = tuple[str | int, ...]

STRICT = "$toolcast:strict"  # The user asked for strict validation: repair nothing here.
DECIMAL = "$toolcast:decimal"  # A number that travels as a string.
SECRET = "$toolcast:secret"  # Never echoed.
WORDED = "$toolcast:worded"  # Limits that only its description can state, by pydantic's names.
KEY = "$toolcast:key"  # The schema of a mapping's keys, as values.
NAMES = "$toolcast:names"  # A named tuple's fields.
TAGGED = "$toolcast:tagged"  # A union whose errors name the tag. Its value is the tag's property, if any.
CHOICE = "$toolcast:choice"  # On a union's member: a `Choice`.
_MARKS = frozenset({STRICT, DECIMAL, SECRET, WORDED, KEY, NAMES, TAGGED, CHOICE})

_ONE = {
    "items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else",
    "contentSchema", "additionalItems", "unevaluatedItems", "unevaluatedProperties", KEY,
}  # fmt: skip
_LIST = {"anyOf", "oneOf", "allOf", "prefixItems", "items"}
_MAP = {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
_NESTING = _ONE | _LIST | _MAP

KINDS = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})
_KIND_OF = {
    type(None): "null", bool: "boolean", int: "integer", str: "string", list: "array", dict: "object",
}  # fmt: skip


class Choice(NamedTuple):
    """Which member of a Python union a subschema stands for."""

    position: int
    label: str
    plain: bool  # Its Python value is just its JSON value.


class Chosen:
    """A JSON value, with the position of the union member that must receive it."""

    __slots__ = ("position", "value")

    def __init__(self, position: int, value: Any) -> None:
        self.position = position
        self.value = value


def unchoose(value: Any) -> Any:
    """Plain JSON, without any `Chosen`."""
    if type(value) is Chosen:
        return unchoose(value.value)
    if type(value) is list:
        return [unchoose(item) for item in value]
    if type(value) is dict:
        return {key: unchoose(item) for key, item in value.items()}
    return value


def map_children(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """A copy of `schema` with `change` applied to each direct subschema."""
    copy = dict(schema)
    for keyword, held in schema.items():
        if keyword not in _NESTING:
            continue
        if keyword in _LIST and isinstance(held, list):
            copy[keyword] = [change(item) if isinstance(item, dict) else item for item in held]
        elif keyword in _MAP and isinstance(held, dict):
            copy[keyword] = {
                key: change(item) if isinstance(item, dict) else item for key, item in held.items()
            }
        elif isinstance(held, dict):
            copy[keyword] = change(held)
    return copy


def descend(schema: Schema) -> Iterator[Schema]:
    """A schema and every subschema in it. References are not followed."""
    todo = [schema]
    while todo:
        if isinstance(current := todo.pop(), dict):
            yield current
            for keyword, held in current.items():
                if keyword in _MAP and isinstance(held, dict):
                    todo += held.values()
                elif keyword in _NESTING:
                    todo += held if isinstance(held, list) else [held]


def publish(schema: Schema) -> Schema:
    """The schema as the model sees it: no marks, and no `default: null`, which says nothing."""
    public = {key: value for key, value in schema.items() if key not in _MARKS}
    if not _NESTING.isdisjoint(public):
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


def kind_of(value: Any) -> str:
    """The JSON type of a parsed value."""
    return _KIND_OF.get(type(value), "number")


def same_json(left: Any, right: Any) -> bool:
    """Equality as JSON has it, where `true` is not 1."""
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def key_text(key: Any) -> str:
    """A JSON scalar as an object's key."""
    return key if isinstance(key, str) else to_json(key).decode()


def with_null(schema: Schema) -> Schema:
    """One node, with OpenAPI's `nullable: true` in JSON Schema's spelling."""
    if schema.get("nullable") is not True:
        return schema
    schema = {key: value for key, value in schema.items() if key != "nullable"}
    if not schema.keys().isdisjoint(("$ref", "allOf", "anyOf", "oneOf", "const")):
        said: Schema = {key: schema.pop(key) for key in ("description", "default") if key in schema}
        return {"anyOf": [schema, {"type": "null"}], **said}
    if kinds := schema.get("type"):
        schema["type"] = list(dict.fromkeys([*([kinds] if isinstance(kinds, str) else kinds), "null"]))
    if None not in schema.get("enum", [None]):
        schema["enum"] = [*schema["enum"], None]
    return schema


def without_nullable(schema: Schema) -> Schema:
    """`with_null`, at every depth: for a validator that knows only JSON Schema."""
    return with_null(map_children(schema, without_nullable))


def members(schema: Schema) -> list[Schema]:
    """The alternatives of a union, or nothing."""
    return [as_schema(member) for member in schema.get("anyOf") or schema.get("oneOf") or ()]


def options(schema: Schema) -> list[Any] | None:
    """The only values allowed, if the schema lists them."""
    return [schema["const"]] if "const" in schema else schema.get("enum")


def as_schema(schema: Any) -> Schema:
    """`true` and `false` are schemas too. Both read as the empty one; the validator tells them apart."""
    return schema if isinstance(schema, dict) else {}


def item_schema(schema: Schema, index: int) -> Schema:
    items = schema.get("items")
    prefix = items if isinstance(items, list) else schema.get("prefixItems", ())
    return as_schema(prefix[index] if index < len(prefix) else items)


def property_schema(schema: Schema, key: str) -> Schema:
    return as_schema(schema.get("properties", {}).get(key, schema.get("additionalProperties")))


def merge(base: Schema, over: Schema) -> Schema:
    """Two schemas as one. `over` wins, but properties, required names and descriptions add up."""
    merged = {**base, **over}
    if "properties" in base and "properties" in over:
        merged["properties"] = dict(base["properties"])
        for key, field in over["properties"].items():
            merged["properties"][key] = merge(as_schema(base["properties"].get(key)), as_schema(field))
    if "required" in base and "required" in over:
        merged["required"] = list(dict.fromkeys([*base["required"], *over["required"]]))
    if base.get("description") and base["description"] not in merged["description"]:
        merged["description"] = f"{merged['description']}\n\n{base['description']}"
    return merged


def show_path(path: Path) -> str:
    """`lines[0].sku`."""
    text = ""
    for step in path:
        text += f"[{step}]" if type(step) is int else " (the key)" if step == "[key]" else f".{step}"
    return text.removeprefix(".")


def unique(name: str, taken: Container[str]) -> str:
    """`name`, numbered if it is taken."""
    free, number = name, 1
    while free in taken:
        free = f"{name}_{(number := number + 1)}"
    return free
