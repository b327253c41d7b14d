"""Finds keys that a schema allows only because it says nothing of other keys, and that look like a slip.

`{"dryrun": true}` is valid for most schemas that declare `dry_run`, and would run without it.
"""

from collections.abc import Callable, Iterator
from typing import Any

from toolcast._arguments.redact import letters
from toolcast._jsonschema import unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Path, Schema

# Comparing two names is slow. Past this many in a call, a key counts only if it differs in case, `_` or `-`.
_MAX_COMPARISONS = 5000
_OTHER_KEYS = ("additionalProperties", "patternProperties", "unevaluatedProperties")


def closed(schema: Schema) -> Schema:
    """A schema that refuses every key that might be misspelt."""
    schema = walk.map_children(schema, closed)
    return {**schema, "additionalProperties": False} if _is_silent(schema) else schema


def misspelt_keys(arguments: Any, document: Document) -> Iterator[Path]:
    """The path of each undeclared key that is nearly a declared one that is absent."""
    return _Finder(document).find(arguments if type(arguments) is dict else {}, document.root, ())


def _is_silent(schema: Schema) -> bool:
    return bool(schema.get("properties")) and schema.keys().isdisjoint(_OTHER_KEYS)


class _Finder:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._compared: dict[tuple[str, str], bool] = {}

    def find(self, value: Any, schema: Schema, path: Path) -> Iterator[Path]:
        schema = self._document.resolve(schema)
        fitting = [
            member for member in walk.members(schema) if unions.resembles(value, member, self._document)
        ]
        if len(fitting) == 1:
            schema = walk.merge(schema, self._document.resolve(fitting[0]))
        if type(value) is dict and _is_silent(schema) and len(fitting) < 2:
            yield from ((*path, key) for key in self._in_object(value, schema["properties"]))
        schema_at: Callable[[Schema, Any], Schema] = (
            walk.property_schema if type(value) is dict else walk.item_schema
        )
        for step, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) in (dict, list) and (inner := schema_at(schema, step)):
                yield from self.find(item, inner, (*path, step))

    def _in_object(self, value: dict[str, Any], declared: Schema) -> Iterator[str]:
        if value.keys() <= declared.keys():
            return
        absent = {letters(name) for name in declared if name not in value}
        for key in value if absent else ():
            if key not in declared and (
                (spelling := letters(key)) in absent or self._is_near(spelling, absent)
            ):
                yield key

    def _is_near(self, spelling: str, names: set[str]) -> bool:
        if len(self._compared) >= _MAX_COMPARISONS:
            return False
        import difflib

        for name in names:
            if (spelling, name) not in self._compared:
                self._compared[spelling, name] = bool(difflib.get_close_matches(spelling, [name], 1, 0.8))
        return any(self._compared[spelling, name] for name in names)
