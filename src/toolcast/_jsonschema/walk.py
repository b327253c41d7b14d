"""Walks a JSON Schema, and answers the questions that need no more than the node at hand."""

from collections.abc import Callable, Container, Iterator
from typing import Any, TypeAlias

from pydantic_core import to_json

from toolcast._jsonschema.patterns import matches

Schema: TypeAlias = dict[str, Any]
Path: TypeAlias = tuple[str | int, ...]

KEY = "$toolcast:key"  # The one marker that holds a subschema: that of a mapping's keys, as values.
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


def has_subschemas(schema: Schema) -> bool:
    return not _NESTING.isdisjoint(schema)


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


def children(schema: Schema) -> list[Schema]:
    """The direct subschemas, but for `true` and `false`."""
    found: list[Any] = []
    for keyword, held in schema.items():
        if keyword in _MAP and isinstance(held, dict):
            found += held.values()
        elif keyword in _NESTING:
            found += held if isinstance(held, list) else [held]
    return [child for child in found if isinstance(child, dict)]


def descend(schema: Schema) -> Iterator[Schema]:
    """A schema and every subschema in it. References are not followed."""
    todo = [schema] if isinstance(schema, dict) else []
    while todo:
        yield (current := todo.pop())
        if has_subschemas(current):
            todo += children(current)


def kind_of(value: Any) -> str:
    """The JSON type of a parsed value."""
    return _KIND_OF.get(type(value), "number")


def same_json(left: Any, right: Any) -> bool:
    """Equality as JSON has it, where `true` is not 1."""
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def key_text(key: Any) -> str:
    """A JSON scalar as an object's key."""
    return key if isinstance(key, str) else to_json(key).decode()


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
    """The first of `property_schemas`, or the empty schema."""
    if "patternProperties" in schema:
        return as_schema(next(iter(property_schemas(schema, key)), {}))
    return as_schema(schema.get("properties", {}).get(key, schema.get("additionalProperties")))


def property_schemas(schema: Schema, key: str) -> list[Any]:
    """The subschemas, `true` and `false` included, that the value under a key must fit."""
    found = [schema["properties"][key]] if key in schema.get("properties", ()) else []
    found += [held for pattern, held in schema.get("patternProperties", {}).items() if matches(pattern, key)]
    if not found and "additionalProperties" in schema:
        found = [schema["additionalProperties"]]
    return found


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
