"""Joins compiled types into one tool's schema and validator."""

import contextlib
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, from_json, to_json

from toolcast._arguments.parse import SHORT_TEXT, refusal, refuse_too_many_values, reserved_names, total_depth
from toolcast._arguments.reader import Reader, ReadText, Values
from toolcast._caching import cached_property
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic import union_trials
from toolcast._pydantic.compat import build_validator
from toolcast._pydantic.compile import Compiled
from toolcast._pydantic.error_inputs import Errors, Invalid, input_for, max_total_depth, root_for
from toolcast._pydantic.fields import EXTRA, Field
from toolcast._pydantic.strict import StrictCopy
from toolcast._pydantic.union_choice import StrictCopyWithChoices, unwrapped, without_wrappers, wrapped_json

_ALL_ERRORS_BYTES = 16 << 10  # In longer arguments, only the first bad item of each collection is named.
_TOTAL_DEPTH_TO_COPY = 20_000  # For a recursive type. Past this, the copies in its errors take over 10 ms.
_ALWAYS_SHALLOW = 200  # No text this short has that `total_depth`.
_TOO_LARGE_FOR_DEPTH = "they are too large for how deeply they are nested; send less at a time"


class SignatureReader(Reader):
    """Reads arguments into a function's declared types."""

    __slots__ = ("_forbidden", "_renames", "_validator", "fields")

    def __init__(self, fields: list[Field], hidden: frozenset[str]) -> None:
        self.fields = tuple(fields)
        schema = self.core_schema(attrgetter("strict"))
        may_be_recursive = "definitions" in schema
        self._validator = _build(schema)
        self._renames: dict[str, str] = {}
        has_input_validator = False
        for field in fields:
            if field.wire != field.name:
                self._renames[field.wire] = field.name
            has_input_validator |= field.type.has_input_validator
        self._forbidden = None
        if fields and fields[-1].name == EXTRA:
            self._forbidden = hidden.union(field.name for field in fields) - {field.wire for field in fields}
        if has_input_validator:
            self.read_as_sent = None  # So that a user's before-validator runs once, on the repaired value.
        elif self._renames or self._forbidden or may_be_recursive:
            self.read_as_sent = self._read_as_sent
        else:
            self.read_as_sent = self._validator.validate_json

    @cached_property
    def read_long_as_sent(self) -> ReadText | None:
        return self.read_as_sent and self._read_as_sent

    def _read_as_sent(self, text: str | bytes) -> Values:
        if self._errors_may_copy(text):
            return self._validate(self._validator, text)
        return self._validate(self._validator_for(StrictCopy, Errors.WITHOUT_DETAILS), text)

    def core_schema(self, version: Callable[[Compiled], Any], errors: Errors | None = None) -> Any:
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
        if errors:
            root = root_for(errors, root)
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
        refuse_too_many_values(text)  # Some may have come inside strings.
        errors = Errors.WITH_COPIES if self._errors_may_copy(text) else Errors.WITH_SHARED_INPUT
        if errors is Errors.WITH_SHARED_INPUT:
            with contextlib.suppress(Invalid, ValidationError):
                return self._validate(self._validator_for(kind, Errors.WITHOUT_DETAILS), text)
        validator = self._validator_for(kind, errors, all_errors=len(text) < _ALL_ERRORS_BYTES)
        try:
            values = self._validate(validator, input_for(errors, text))
        except ValidationError as error:
            from toolcast._arguments.explain import explain, faults_of

            faults = faults_of(error)
        else:
            if errors is Errors.WITH_COPIES:
                return values
            # Only a strict model can refuse as JSON what it takes once parsed.
            raise refusal("they are not valid; send less at a time to learn why")
        if kind is StrictCopy:
            raise explain(faults, from_json(text), self.document)
        faults = [{**fault, "loc": without_wrappers(fault["loc"])} for fault in faults]
        raise explain(faults, unwrapped(from_json(text)), self.document)

    def _errors_may_copy(self, text: str | bytes) -> bool:
        """Whether it costs little for each error to copy its part of this text. Raises Refused past the limit."""
        if len(text) <= _ALWAYS_SHALLOW or self._max_total_depth is None:
            return len(text) <= SHORT_TEXT
        if (depth := total_depth(text)) > self._max_total_depth:
            raise refusal(_TOO_LARGE_FOR_DEPTH)
        return len(text) <= SHORT_TEXT and depth <= _TOTAL_DEPTH_TO_COPY

    @cached_property
    def _max_total_depth(self) -> int | None:
        """None if no parameter is recursive."""
        return min(filter(None, (max_total_depth(field.type.core) for field in self.fields)), default=None)

    def _validator_for(
        self, kind: type[StrictCopy], errors: Errors, *, all_errors: bool = False
    ) -> SchemaValidator:
        if (key := (kind, errors, all_errors)) not in self._validators:
            copy = partial(kind, errors=errors, all_errors=all_errors)
            schema = self.core_schema(lambda compiled: copy(compiled.core).schema, errors)
            self._validators[key] = _build(schema)
        return self._validators[key]

    @cached_property
    def _validators(self) -> dict[tuple[type, Errors, bool], SchemaValidator]:
        """Those for long or repaired arguments are built on first need, as most tools never need them."""
        return {(StrictCopy, Errors.WITH_COPIES, False): self._validator}

    def _validate(self, validator: SchemaValidator, text: str | bytes) -> Values:
        """Validate, and give each value its parameter's name."""
        try:
            values: Values = union_trials.validate_json(validator, text)
        except union_trials.TooManyTrials:
            raise refusal(_TOO_LARGE_FOR_DEPTH) from None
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
