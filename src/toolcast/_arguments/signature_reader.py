"""Joins compiled types into one tool's schema and validator."""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, to_json

from toolcast._arguments.explain import explain, faults_of
from toolcast._arguments.parse import Refused
from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.repair import repair
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.compile import Compiled
from toolcast._pydantic.fields import EXTRA, Field
from toolcast._pydantic.strict import Tightened, build_validator
from toolcast._pydantic.union_choice import Pinned, check_chosen

_THOROUGH_BYTES = 16 << 10


class SignatureReader(Reader):
    """Reads arguments into a function's declared types."""

    __slots__ = ("_forbidden", "_renames", "_validator", "fields")

    def __init__(self, fields: list[Field], hidden: frozenset[str]) -> None:
        self.fields = tuple(fields)
        self._validator = _build(self.core_schema(attrgetter("tight")))
        self._renames = {field.wire: field.name for field in fields if field.wire != field.name} or None
        self._forbidden = None
        if fields and fields[-1].name == EXTRA:
            self._forbidden = hidden.union(field.name for field in fields) - {field.wire for field in fields}
        if any(field.type.sees_raw for field in fields):
            self.read_as_sent = None  # So that a user's before-validator runs once, on the repaired value.
        elif self._renames or self._forbidden:
            self.read_as_sent = lambda text: self._named(self._validator.validate_json(text))
        else:
            self.read_as_sent = self._validator.validate_json

    def core_schema(self, version: Callable[[Compiled], Any]) -> Any:
        """One typed-dict core schema, made from the given version of each type's core schema."""
        root: dict[str, Any] = {"type": "typed-dict", "fields": {}, "extra_behavior": "forbid"}
        definitions = {}
        for field in self.fields:
            schema = version(field.type)
            if schema["type"] == "definitions":
                definitions.update({definition["ref"]: definition for definition in schema["definitions"]})
                schema = schema["schema"]
            if field.at is not None:
                schema = schema["items_schema"][field.at]
            if field.name == EXTRA:
                root.update(extra_behavior="allow", extras_schema=schema)
                continue
            if field.default is not None:
                schema = {"type": "default", "schema": schema, **field.default}
            root["fields"][field.wire] = {
                "type": "typed-dict-field",
                "schema": schema,
                "required": field.required,
            }
        return (
            {"type": "definitions", "schema": root, "definitions": [*definitions.values()]}
            if definitions
            else root
        )

    def marked_schema(self) -> Schema:
        return self._json_schema(public=False)

    def schema_json(self) -> bytes:
        return to_json(self._json_schema(public=True))

    def _json_schema(self, *, public: bool) -> Schema:
        root: Schema = {"type": "object", "properties": {}}
        if required := [field.wire for field in self.fields if field.required]:
            root["required"] = required
        root["additionalProperties"] = False
        definitions: Schema = {}
        for field in self.fields:
            schema = field.type.public if public else field.type.marked
            if field.at is not None:
                schema = schema["prefixItems"][field.at]
            if field.described:
                schema = walk.merge(schema, field.described)
                if public and schema.get("default", 0) is None:
                    del schema["default"]
            if field.name == EXTRA:
                root["additionalProperties"] = schema or True
            else:
                root["properties"][field.wire] = schema
            definitions.update(field.type.definitions)
        if definitions:
            root["$defs"] = (
                {name: markers.publish(body) for name, body in definitions.items()} if public else definitions
            )
        return root

    def _careful(self, kind: type[Tightened], size: int) -> SchemaValidator:
        """The validator for repaired arguments. For large ones it names only each collection's first fault."""
        thorough = size < _THOROUGH_BYTES
        if kind is Tightened and not thorough:
            return self._validator
        if (kind, thorough) not in self._others:
            schema = self.core_schema(lambda compiled: kind(compiled.core, thorough=thorough).schema)
            self._others[kind, thorough] = _build(schema)
        return self._others[kind, thorough]

    @cached_property
    def _others(self) -> dict[tuple[type, bool], SchemaValidator]:
        return {}

    def read_repaired(self, arguments: Any) -> Values:
        arguments = repair(arguments, self.document)
        text = to_json(arguments)
        try:
            return self._named(self._careful(Tightened, len(text)).validate_json(text))
        except ValidationError as error:
            raise explain(faults_of(error), arguments, self.document) from None

    def read_chosen(self, arguments: Any) -> Values:
        arguments = repair(arguments, self.document)
        validator = self._careful(Pinned, len(to_json(arguments, fallback=attrgetter("value"))))
        return self._named(check_chosen(validator, arguments, self.document))

    def _named(self, values: Values) -> Values:
        if self._forbidden and (taken := self._forbidden.intersection(values)):
            raise Refused([((name,), "unknown name; leave it out") for name in sorted(taken)])
        if self._renames:
            return {self._renames.get(key, key): value for key, value in values.items()}
        return values

    def dump(self, values: Values) -> Any:
        from toolcast._pydantic.encode import dump

        wire = {field.name: field.wire for field in self.fields}
        return dump(
            {wire.get(key, key): value for key, value in values.items()}, self.core_schema(lambda c: c.core)
        )


def _build(schema: Any) -> SchemaValidator:
    validator = build_validator(schema)
    schema.clear()  # The validator holds on to it only to be pickled, which a tool does another way.
    return validator
