"""Joins compiled types into one tool's schema and validator."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, NamedTuple, get_origin

from pydantic import AliasChoices, PydanticUserError
from pydantic.fields import FieldInfo
from pydantic_core import (
    PydanticSerializationError,
    PydanticUndefined,
    SchemaError,
    SchemaValidator,
    ValidationError,
    to_json,
)
from typing_inspection.typing_objects import is_typealiastype

from toolcast._introspect.context import EMPTY
from toolcast._introspect.hints import NotYetDefined, Scope
from toolcast._introspect.parameters import Argument
from toolcast._schema import walk
from toolcast._schema.compile import Compiled, annotate, compile_type, type_metadata
from toolcast._schema.generate import json_default
from toolcast._schema.parse import refusal
from toolcast._schema.reader import Reader, Values, check, never_quick, reserved
from toolcast._schema.repair import repair
from toolcast._schema.tighten import Tightened, WrongMember, build_validator, pin
from toolcast._schema.walk import Schema

_EXTRA = "**"  # Stands for `**extra` among the fields.


class Field(NamedTuple):
    """One argument, compiled. `at` is its place in `type` when it shares that with other arguments."""

    name: str
    wire: str
    type: Compiled
    at: int | None
    required: bool
    default: dict[str, Any] | None  # The keys of a core schema of type "default".
    described: Schema  # Its own description and default.


class SignatureReader(Reader):
    """Reads arguments into a function's declared types."""

    __slots__ = ("_forbidden", "_renames", "_validator", "fields")

    def __init__(self, fields: list[Field], hidden: frozenset[str]) -> None:
        self.fields = tuple(fields)
        self._validator = build_validator(self.core_schema(lambda compiled: compiled.tight))
        self._renames = {field.wire: field.name for field in fields if field.wire != field.name} or None
        self._forbidden = None
        if fields and fields[-1].name == _EXTRA:
            self._forbidden = hidden.union(field.name for field in fields) - {field.wire for field in fields}
        self.quick = self._validator.validate_json
        if any(field.type.sees_raw for field in fields):
            # Repair comes first here, so that the user's validators run once, on the final value.
            self.quick = never_quick
        elif self._renames or self._forbidden:
            self.quick = lambda text: self._named(self._validator.validate_json(text))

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
            if field.name == _EXTRA:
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
            if field.name == _EXTRA:
                root["additionalProperties"] = schema or True
            else:
                root["properties"][field.wire] = schema
            definitions.update(field.type.definitions)
        if definitions:
            root["$defs"] = (
                {name: walk.publish(body) for name, body in definitions.items()} if public else definitions
            )
        return root

    @cached_property
    def _pinned(self) -> SchemaValidator:
        return build_validator(
            self.core_schema(lambda compiled: Tightened(compiled.core, pinned=True).schema)
        )

    def settle(self, arguments: Any) -> Values:
        return self._named(check(self._validator, repair(arguments, self.document), self.document))

    def settle_chosen(self, arguments: Any) -> Values:
        if self.quick is never_quick:  # A user's validator would see the wrapper that names the member.
            return super().settle_chosen(arguments)
        arguments = repair(arguments, self.document)
        try:
            return self._named(self._pinned.validate_json(to_json(arguments, fallback=pin)))
        except (ValidationError, WrongMember):
            check(self._validator, walk.unchoose(arguments), self.document)
            raise refusal("a value does not fit the alternative that it was sent as") from None

    def _named(self, values: Values) -> Values:
        if self._forbidden and (taken := self._forbidden.intersection(values)):
            raise reserved(sorted(taken))
        if self._renames:
            return {self._renames.get(key, key): value for key, value in values.items()}
        return values

    def dump(self, values: Values) -> Any:
        from toolcast._schema.dump import dump

        wire = {field.name: field.wire for field in self.fields}
        return dump(
            {wire.get(key, key): value for key, value in values.items()}, self.core_schema(lambda c: c.core)
        )


def compile_fields(
    arguments: list[Argument], extra: Any, texts: dict[str, str], scope: Scope, faults: list[str]
) -> list[Field]:
    """Compile each argument. Each one that has no JSON form adds a line to `faults`."""
    if extra is not EMPTY:
        arguments = [*arguments, Argument(_EXTRA, extra, required=False)]
    fields: list[Field] = []
    hints: list[tuple[Any, list[Any]]] = []
    for argument in arguments:
        try:
            field, hint = _compile_field(argument, texts.get(argument.name), scope)
        except NotYetDefined:
            raise
        except (PydanticUserError, SchemaError, NameError, TypeError, ValueError) as error:
            faults.append(f"parameter {argument.name!r}: {_cause(argument, error)}")
            continue
        if any(field.wire == other.wire for other in fields):
            faults.append(
                f"parameter {argument.name!r}: another is also sent as {field.wire!r}. Change an alias."
            )
        fields.append(field)
        hints.append(hint)
    # Arguments that share a class are compiled as one tuple, so that they share its definition too.
    classes = [at for at, field in enumerate(fields) if field.type.refs]
    sharing = [
        a for a in classes if any(a != b and fields[a].type.refs & fields[b].type.refs for b in classes)
    ]
    if sharing:
        together = compile_type(tuple[tuple(annotate(*hints[at]) for at in sharing)], [], scope)  # type: ignore[misc]
        for place, at in enumerate(sharing):
            fields[at] = fields[at]._replace(type=together, at=place)
    return fields


def _cause(argument: Argument, error: Exception) -> str:
    if isinstance(error, NameError):
        return (
            f"its type names {error.name!r}, which cannot be resolved. Import or define that at module level."
        )
    hint = inspect.formatannotation(argument.hint)
    if getattr(error, "code", None) in ("schema-for-unknown-type", "invalid-for-json-schema"):
        return (
            f"{hint} has no JSON form. Use a type that the model can send or, if your application supplies "
            "this value, mark it `Injected[...]`."
        )
    return f"{hint} cannot be used ({str(error).partition(chr(10))[0]}). Change the hint."


def _compile_field(argument: Argument, text: str | None, scope: Scope) -> tuple[Field, tuple[Any, list[Any]]]:
    base = argument.hint
    items: list[Any] = []
    while type(base) is not type:
        if get_origin(base) is Annotated:
            base, items = base.__origin__, [*base.__metadata__, *items]
        elif is_typealiastype(base) and hasattr(base.__value__, "__metadata__"):
            base = base.__value__
        else:
            break
    default = None if argument.default is EMPTY else {"default": argument.default}
    if isinstance(argument.default, FieldInfo):
        items, default = [*items, argument.default], None
    wire, metadata, validate_default = argument.name, [], False
    for item in items:
        if type(item) is str or type(item).__name__ == "Doc":
            text = inspect.cleandoc(getattr(item, "documentation", item))
        elif isinstance(item, FieldInfo):
            text, wire = item.description or text, _alias(item) or wire
            metadata += type_metadata(item)
            validate_default |= bool(item.validate_default)
            if item.default_factory is not None:
                takes_data = item.default_factory_takes_validated_data
                default = {"default_factory": item.default_factory, "default_factory_takes_data": takes_data}
            elif item.default is not PydanticUndefined:
                default = default or {"default": item.default}
        else:
            metadata.append(item)
    compiled = compile_type(base, metadata, scope)
    described: Schema = {"description": text} if text else {}
    if default and "default" in default and not (compiled.secret and default["default"] is not None):
        try:
            described["default"] = json_default(default["default"])
        except (PydanticSerializationError, ValueError):
            pass  # Such as a sentinel: the argument is optional, and its default goes unsaid.
    if default and validate_default:
        default["validate_default"] = True
    field = Field(argument.name, wire, compiled, None, argument.required and not default, default, described)
    return field, (base, metadata)


def _alias(field: FieldInfo) -> str | None:
    alias = field.validation_alias or field.alias
    if isinstance(alias, AliasChoices):
        alias = alias.choices[0]
    if alias is not None and not isinstance(alias, str):
        raise ValueError("an alias must be a plain name")
    return alias
