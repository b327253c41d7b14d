"""Joins compiled types into one tool's schema and validator."""

from collections.abc import Callable
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, from_json, to_json

from toolcast._arguments.parse import refusal, reserved_names
from toolcast._arguments.reader import Reader, Values
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic import union_trials
from toolcast._pydantic.compat import build_validator
from toolcast._pydantic.compile import Compiled
from toolcast._pydantic.fields import EXTRA, Field
from toolcast._pydantic.strict import StrictCopy
from toolcast._pydantic.union_choice import StrictCopyWithChoices, unwrapped, without_wrappers, wrapped_json

_ALL_ERRORS_BYTES = 16 << 10  # In longer arguments, only the first bad item of each collection is named.


class SignatureReader(Reader):
    """Reads arguments into a function's declared types."""

    __slots__ = ("_forbidden", "_renames", "_validator", "fields")

    def __init__(self, fields: list[Field], hidden: frozenset[str]) -> None:
        self.fields = tuple(fields)
        self._validator = _build(self.core_schema(attrgetter("strict")))
        self._renames: dict[str, str] = {}
        has_input_validator = has_trials = False
        for field in fields:
            if field.wire != field.name:
                self._renames[field.wire] = field.name
            has_input_validator |= field.type.has_input_validator
            has_trials |= field.type.has_trials
        self._forbidden = None
        if fields and fields[-1].name == EXTRA:
            self._forbidden = hidden.union(field.name for field in fields) - {field.wire for field in fields}
        if has_input_validator:
            self.read_as_sent = None  # So that a user's before-validator runs once, on the repaired value.
        elif self._renames or self._forbidden or has_trials:
            self.read_as_sent = partial(self._validate, self._validator)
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

    def read_repaired(self, arguments: Any) -> Values:
        text = to_json(self.neutral(arguments))
        del arguments  # Large ones would double the peak of memory.
        return self._read(text, StrictCopy)

    def read_chosen(self, arguments: Any) -> Values:
        return self._read(wrapped_json(self.neutral(arguments)), StrictCopyWithChoices)

    def _read(self, text: bytes, kind: type[StrictCopy]) -> Values:
        """Validate repaired arguments, and explain a failure."""
        try:
            return self._validate(self._validator_for(kind, len(text) < _ALL_ERRORS_BYTES), text)
        except ValidationError as error:
            from toolcast._arguments.explain import explain, faults_of

            faults = faults_of(error)
        if kind is StrictCopy:
            raise explain(faults, from_json(text), self.document)
        faults = [{**fault, "loc": without_wrappers(fault["loc"])} for fault in faults]
        raise explain(faults, unwrapped(from_json(text)), self.document)

    def _validator_for(self, kind: type[StrictCopy], all_errors: bool) -> SchemaValidator:
        if (kind, all_errors) not in self._validators:
            schema = self.core_schema(lambda compiled: kind(compiled.core, all_errors=all_errors).schema)
            self._validators[kind, all_errors] = _build(schema)
        return self._validators[kind, all_errors]

    @cached_property
    def _validators(self) -> dict[tuple[type, bool], SchemaValidator]:
        """Those for repaired arguments are built on first need, as most tools never need them."""
        return {(StrictCopy, False): self._validator}

    def _validate(self, validator: SchemaValidator, text: str | bytes) -> Values:
        """Validate, and give each value its parameter's name."""
        try:
            values: Values = union_trials.validate_json(validator, text)
        except union_trials.TooManyTrials:
            raise refusal("they are too large for how deeply they are nested; send less at a time") from None
        if self._forbidden and (taken := self._forbidden.intersection(values)):
            raise reserved_names(taken)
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
