"""A root schema, and the questions whose answers depend on its references."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import unquote

from toolcast._jsonschema.markers import NAMES
from toolcast._jsonschema.walk import KINDS, Schema, as_schema, descend, kind_of, members, merge, options

T = TypeVar("T")


class Document:
    """A root schema, in which references can be followed. It is `foreign` if someone else wrote it."""

    def __init__(self, root: Schema, *, foreign: bool = False) -> None:
        self.root = root
        self.foreign = foreign
        self._answers: dict[tuple[object, int], tuple[Schema, Any]] = {}
        self._open: set[object] = set()

    def answer(self, question: Callable[[Schema, "Document"], T], schema: Schema, cyclic: Any = None) -> T:
        """`question(schema, self)`, worked out once. If it depends on itself, it gets `cyclic` there."""
        key = question, id(schema) if schema else 0  # Empty schemas are made anew all the time.
        if (known := self._answers.get(key)) is None:
            if (asking := (key, threading.get_ident())) in self._open:
                return cyclic  # type: ignore[no-any-return]
            self._open.add(asking)
            try:
                known = self._answers[key] = schema, question(schema, self)
            finally:
                self._open.remove(asking)
        return known[1]

    def target(self, ref: str) -> Schema:
        """What a reference points to. One that is no local pointer reads as "anything"."""
        return as_schema(follow(self.root, ref))

    def resolve(self, schema: Schema) -> Schema:
        """The schema with its own `$ref` and `allOf` folded in."""
        if "$ref" not in schema and "allOf" not in schema:
            return schema
        return self.answer(_resolved, schema, {})

    def kinds(self, schema: Schema) -> frozenset[str]:
        """The JSON types that a schema can accept."""
        return self.answer(_kinds, schema, frozenset())


def follow(root: Schema, ref: str) -> Any:
    """What a JSON pointer such as `#/$defs/Line` leads to, or None."""
    found: Any = root if ref == "#" or ref.startswith("#/") else None
    try:
        for step in unquote(ref).split("/")[1:]:
            found = found[
                int(step) if isinstance(found, list) else step.replace("~1", "/").replace("~0", "~")
            ]
    except (LookupError, TypeError, ValueError):
        return None
    return found


def reachable(schema: Schema, document: Document) -> Iterator[Schema]:
    """A schema, its subschemas, and all that they refer to."""
    todo, seen = [schema], set()
    for node in (node for part in todo for node in descend(part)):
        yield node
        if isinstance(ref := node.get("$ref"), str) and ref not in seen:
            seen.add(ref)
            todo.append(document.target(ref))


def _resolved(schema: Schema, document: Document) -> Schema:
    merged = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
    parts = [document.target(schema["$ref"])] if "$ref" in schema else []
    for part in [*parts, *map(as_schema, schema.get("allOf", ()))]:
        merged = merge(document.resolve(part), merged)
    return merged


def _kinds(schema: Schema, document: Document) -> frozenset[str]:
    schema = document.resolve(schema)
    if declared := schema.get("type"):
        kinds = frozenset([declared] if isinstance(declared, str) else declared)
    elif (listed := options(schema)) is not None:
        kinds = frozenset(map(kind_of, listed))
    elif alternatives := members(schema):
        kinds = frozenset().union(*map(document.kinds, alternatives))
    else:
        kinds = KINDS
    if schema.get("nullable") is True:  # In a schema that a user wrote by hand for one type.
        kinds |= {"null"}
    return kinds | {"integer"} if "number" in kinds else kinds


def named_fields(schema: Schema, document: Document) -> Schema:
    """A named tuple's schema as an object's."""
    names = schema[NAMES]
    properties = dict(zip(names, schema.get("prefixItems", ()), strict=False))
    required = names[: schema.get("minItems", 0)]
    return {"properties": properties, "required": required, "additionalProperties": False}
