"""A JSON Schema in a few words: its type, its constraints, and a row for each field."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

_CONSTRAINTS = {
    "minimum": ">= {}",
    "exclusiveMinimum": "> {}",
    "maximum": "<= {}",
    "exclusiveMaximum": "< {}",
    "multipleOf": "multiple of {}",
    "minLength": "length >= {}",
    "maxLength": "length <= {}",
    "minItems": "items >= {}",
    "maxItems": "items <= {}",
    "minProperties": "keys >= {}",
    "maxProperties": "keys <= {}",
    "uniqueItems": "unique",
    "pattern": "matches {}",
}


class Row(NamedTuple):
    depth: int
    name: str
    type: str
    description: str = ""
    facts: tuple[str, ...] = ()


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class Shapes:
    """Describes the parts of one root schema. A shared or recursive type is spelled out once."""

    def __init__(self, root: Schema) -> None:
        self._document = Document(root, foreign=True)
        self._listed: set[str] = {"#"}

    def type(self, schema: Any, within: tuple[str, ...] = ()) -> str:
        """Such as `list[string] | null`."""
        if schema is False:
            return "nothing"
        ref = walk.as_schema(schema).get("$ref")
        schema = self._document.resolve(walk.as_schema(schema))
        if ref and ("properties" in schema or ref in within):
            return str(ref.rpartition("/")[2] if "/" in ref else "object")
        within = (*within, ref) if ref else within
        if (listed := walk.options(schema)) is not None:
            parts = [*map(literal, listed)]
        elif members := walk.members(schema):
            parts = [self.type(member, within) for member in members]
        else:
            kinds = schema.get("type", "any")
            kinds = [kinds] if isinstance(kinds, str) else kinds
            parts = [self._kind(kind.lower(), schema, within) for kind in kinds]
        return " | ".join(dict.fromkeys(parts + ["null"] * (schema.get("nullable") is True)))

    def _kind(self, kind: str, schema: Schema, within: tuple[str, ...]) -> str:
        if kind == "array" and "prefixItems" in schema:
            return f"[{', '.join(self.type(item, within) for item in schema['prefixItems'])}]"
        if kind == "array":
            return f"list[{self.type(schema.get('items'), within)}]"
        if (
            kind == "object"
            and not schema.get("properties")
            and (values := schema.get("additionalProperties"))
        ):
            return f"map[{self.type(values, within)}]"
        return f"{kind} ({schema['format']})" if "format" in schema and kind != "null" else kind

    def rows(self, schema: Schema, depth: int = 0) -> Iterator[Row]:
        """The fields of each object that a value of this schema is or holds."""
        objects = [part for part in self._parts(schema, self._listed) if part.get("properties")]
        for number, found in enumerate(objects):
            if number:
                yield Row(depth, "or", "")
            for name, field in found["properties"].items():
                yield self._row(depth, name, field, name in found.get("required", ()))
                yield from self.rows(walk.as_schema(field), depth + 1)
            if extra := found.get("additionalProperties"):
                yield self._row(depth, "(other keys)", extra, True)
        if not (objects or depth) and (extra := schema.get("additionalProperties")):
            yield self._row(depth, "(any key)", extra, True)

    def _row(self, depth: int, name: str, field: Any, required: bool) -> Row:
        own = self._document.resolve(walk.as_schema(field))
        parts = [*self._parts(walk.as_schema(field), set())]
        facts = [
            wording.format(part[keyword])
            for part in parts
            for keyword, wording in _CONSTRAINTS.items()
            if part.get(keyword, False) is not False and not ("prefixItems" in part and "items" in wording)
        ]
        if not required:
            facts.insert(0, f"default {literal(own['default'])}" if "default" in own else "optional")
        description = next((part["description"] for part in parts if part.get("description")), "")
        return Row(depth, name, self.type(field), description, tuple(dict.fromkeys(facts)))

    def _parts(self, schema: Schema, seen: set[str]) -> Iterator[Schema]:
        """A schema, with its union members, items and map values, but not its fields."""
        if ref := schema.get("$ref"):
            if ref in seen:
                return
            seen.add(ref)
        yield (schema := self._document.resolve(schema))
        values = None if schema.get("properties") else schema.get("additionalProperties")
        for inner in (*walk.members(schema), *schema.get("prefixItems", ()), schema.get("items"), values):
            if isinstance(inner, dict):
                yield from self._parts(inner, seen)
