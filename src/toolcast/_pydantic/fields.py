"""Compiles each argument: its type, its name on the wire, its default and its description."""

import dataclasses
import functools
import inspect
import operator
from collections import Counter
from collections.abc import Callable, Collection
from decimal import Decimal
from enum import Enum
from types import EllipsisType, GenericAlias, NoneType
from typing import Annotated, Any, NamedTuple, Union

from pydantic import AliasChoices, BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from toolcast._introspect.field_markers import as_field
from toolcast._introspect.hints import NotYetDefined, Scope
from toolcast._introspect.injection import EMPTY
from toolcast._introspect.parameters import Argument, LeftOut, unresolved
from toolcast._introspect.shapes import ALIASES, UNIONS, origin_of, peel, references, unalias
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.compat import build_validator
from toolcast._pydantic.compile import Compiled, Unusable, annotate, compile_type, type_metadata
from toolcast._pydantic.defaults import json_default
from toolcast._pydantic.json_part import NoJsonPart, json_part, lacks_json_form

EXTRA = "**"  # Stands for `**extra` among the fields.
_HINT_CHARS = 100


class Field(NamedTuple):
    """One argument, compiled. `at` is its place in `type` when it shares that with other arguments."""

    name: str
    wire: str
    type: Compiled
    at: int | None
    required: bool
    default: dict[str, Any] | None  # The keys of a core schema of type "default".
    described: Schema | None  # Its own description and default.


def compile_fields(
    arguments: list[Argument],
    extra: Argument | None,
    texts: dict[str, str],
    scope: Scope,
    faults: list[str],
    left_out: list[LeftOut] | None = None,
) -> list[Field] | None:
    """Compile each argument. None if one has to wait for a name that is defined further down.

    An optional argument with no JSON form goes to `left_out`. Any other that fails adds a line to `faults`.
    """
    fields: list[Field] = []
    hints: list[tuple[Any, list[Any]]] = []
    wires: set[str] = set()
    waiting = False
    for argument in [*arguments, extra] if extra else arguments:
        try:
            compiled = _compile_field(argument, texts.get(argument.name) or argument.text, scope)
        except NotYetDefined:
            waiting = True
            continue
        except Exception as error:  # Compiling runs the user's own schema hooks.
            faults.append(f"parameter {argument.name!r}: {_cause(argument, error)}")
            continue
        if isinstance(compiled, LeftOut):
            if left_out is not None:
                left_out.append(compiled)
            continue
        field, hint = compiled
        if argument is extra:
            field = field._replace(name=EXTRA, wire=EXTRA, default=None)
        elif field.wire in wires:
            faults.append(f"parameter {argument.name!r}: another is also sent as {field.wire!r}. Rename one.")
        wires.add(field.wire)
        fields.append(field)
        hints.append(hint)
    if waiting:
        return None
    # Arguments that share a class are compiled as one tuple, so that they share its definition too.
    classes = [name for field in fields for name in field.type.refs]
    if len(classes) > len(set(classes)):
        shared = {name for name, uses in Counter(classes).items() if uses > 1}
        sharing = [at for at, field in enumerate(fields) if not shared.isdisjoint(field.type.refs)]
        together = compile_type(GenericAlias(tuple, tuple(annotate(*hints[at]) for at in sharing)), [], scope)
        for place, at in enumerate(sharing):
            fields[at] = fields[at]._replace(type=together, at=place)
    return fields


def _cause(argument: Argument, error: Exception) -> str:
    if isinstance(error, (NameError, ImportError)):
        return unresolved(error)
    if isinstance(error, Unusable):
        return str(error)
    hint = _hint_text(argument.hint)
    if lacks_json_form(error):
        return (
            f"{hint} has no JSON form. If your application supplies it, use `Depends(...)`, `Injected[...]` "
            f"or `Tool.bind(fn, {argument.name}=...)`."
        )
    cause = " ".join(str(error).partition("\n\n")[0].split())[:300]
    return f"{hint} cannot be used ({cause}). Change the hint."


def _hint_text(hint: Any) -> str:
    text = inspect.formatannotation(hint)
    return text if len(text) <= _HINT_CHARS else f"{text[:_HINT_CHARS]}..."


def _split(hint: Any) -> tuple[Any, list[Any]]:
    """A hint without the `Annotated` around it, and that metadata."""
    items: list[Any] = []
    while not isinstance(hint, type):
        origin = origin_of(hint)
        if origin is Annotated:
            hint, items = hint.__origin__, [*hint.__metadata__, *items]
        elif isinstance(origin or hint, ALIASES) and origin_of(value := unalias(hint)) is Annotated:
            if references(value):  # Its names mean something only inside the alias.
                break
            hint = value
        else:
            break
    return hint, items


class _Options:
    """What `Annotated` and `Field(...)` say about a parameter, as opposed to its type."""

    __slots__ = ("default", "deprecated", "in_schema", "is_sentinel", "text", "validate_default", "wire")

    def __init__(self, wire: str, text: str | None) -> None:
        self.wire, self.text = wire, text
        self.default: dict[str, Any] | None = None
        self.validate_default = self.deprecated = self.is_sentinel = False
        self.in_schema = True

    def read(self, hint: Any, default: Any) -> tuple[Any, list[Any]]:
        """Note what a hint and a default say about the parameter. Return the type and its own metadata."""
        metadata: list[Any] = []
        if not isinstance(hint, type):
            hint, items = _split(hint)
            if origin_of(hint) in UNIONS:
                hint = self._read_union(hint, default)
            if items:
                metadata = self._take(items)
        if default is EMPTY:
            return hint, metadata
        if isinstance(default, FieldInfo):
            metadata += self._take([default])
        elif default is not ... or EllipsisType in peel(hint)[0]:
            self.default = {"default": default}
        return hint, metadata

    def _read_union(self, hint: Any, default: Any) -> Any:
        members = hint.__args__
        if isinstance(default, Enum) and len(type(default)) == 1:
            # `Default | float = DEFAULT`: such an enum only stands for "not given".
            others = tuple(member for member in members if member is not type(default))
            if len(others) < len(members) and others != (NoneType,):
                self.is_sentinel = True
                return Union[others]  # noqa: UP007
        if len(members) == 2 and NoneType in members:
            # In `Annotated[int, "Page size"] | None`, the text is the parameter's too.
            inner, items = _split(members[members[0] is NoneType])
            if items:
                return Union[annotate(inner, self._take(items)), None]  # noqa: UP007
        return hint

    def _take(self, items: list[Any]) -> list[Any]:
        """Note what is about the parameter, and return the rest."""
        metadata = []
        for given in items:
            item = as_field(given, is_default=False)
            if type(item) is str or type(item).__name__ == "Doc":
                self.text = inspect.cleandoc(getattr(item, "documentation", item))
            elif isinstance(item, FieldInfo):
                self.text, self.wire = item.description or self.text, _alias(item) or self.wire
                self.in_schema &= getattr(item, "include_in_schema", True)  # FastAPI's.
                self.deprecated |= bool(item.deprecated)
                self.validate_default |= bool(item.validate_default)
                if item.default_factory is not None:
                    takes_data = item.default_factory_takes_validated_data
                    self.default = {
                        "default_factory": item.default_factory,
                        "default_factory_takes_data": takes_data,
                    }
                elif item.default is not PydanticUndefined:
                    self.default = {"default": item.default}
                metadata += type_metadata(item)
            else:
                metadata.append(item)
        return metadata


def _compile_field(
    argument: Argument, text: str | None, scope: Scope
) -> tuple[Field, tuple[Any, list[Any]]] | LeftOut:
    """The field, with the type and the metadata that it was compiled from."""
    options = _Options(argument.name, text)
    base, metadata = options.read(argument.hint, argument.default)
    required = argument.required and not options.default
    if not (options.in_schema or required):
        return _leave_out(argument, options, "it has include_in_schema=False")
    try:
        compiled = compile_type(base, metadata, scope)
    except Exception as error:
        if not lacks_json_form(error):
            raise
        try:
            base = json_part(base, scope)
        except NoJsonPart:
            if required:
                raise
            return _leave_out(argument, options, f"{_hint_text(base)} has no JSON form")
        compiled = compile_type(base, metadata, scope)
    default = options.default
    if default and options.validate_default:
        default = _validated(default, compiled)
    described: Schema = {"description": options.text} if options.text else {}
    if options.deprecated:
        described["deprecated"] = True
    hide_default = options.is_sentinel or compiled.secret
    if default and "default" in default and not (hide_default and default["default"] is not None):
        value = default["default"]
        try:
            described["default"] = json_default(_as_sent(value, base))
        except Exception:  # The argument is optional, and its default is not shown.
            if not isinstance(value, (BaseModel, Collection)) and not dataclasses.is_dataclass(value):
                default = {"default_factory": lambda: value}  # pydantic might copy a sentinel.
    field = Field(argument.name, options.wire, compiled, None, required, default, described or None)
    return field, (base, metadata)


def _as_sent(default: Any, hint: Any) -> Any:
    """A number that is the default of a `Decimal` travels as a string, like any other value of it."""
    if type(default) in (int, float) and hint is not int and Decimal in peel(hint)[0]:
        return Decimal(repr(default))
    return default


def _leave_out(argument: Argument, options: _Options, reason: str) -> LeftOut:
    default = options.default or {}
    if default.get("default_factory_takes_data"):
        raise Unusable(f"{reason}, and its default needs the other arguments. Give it a plain default.")
    make = default.get("default_factory")
    if "default" in default:
        make = functools.partial(operator.getitem, default, "default")  # A lambda could not be pickled.
    note = f"{argument.name}: left out and keeps its default, since {reason}"
    return LeftOut(argument.name, note, make, default.get("default", EMPTY) is argument.default is not EMPTY)


def _validated(default: dict[str, Any], compiled: Compiled) -> dict[str, Any]:
    """A default is a Python value, which our validator, made for JSON, might refuse."""
    validate: Callable[[Any], Any] = build_validator(compiled.core).validate_python
    if "default" in default:
        return {"default": validate(default["default"])}
    return {**default, "default_factory": lambda *data: validate(default["default_factory"](*data))}


def _alias(field: FieldInfo) -> str | None:
    alias = field.validation_alias or field.alias
    if isinstance(alias, AliasChoices):
        alias = alias.choices[0]
    if alias is not None and not isinstance(alias, str):
        raise Unusable("its alias is a path. Use a plain name.")
    return alias
