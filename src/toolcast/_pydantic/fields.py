"""Compiles each argument: its type, its name on the wire, its default and its description."""

import inspect
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from types import GenericAlias, NoneType
from typing import Annotated, Any, NamedTuple, Union

from pydantic import AliasChoices
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from toolcast._introspect.hints import NotYetDefined, Scope
from toolcast._introspect.injection import EMPTY
from toolcast._introspect.parameters import Argument, unresolved
from toolcast._introspect.shapes import ALIASES, UNIONS, has_reference, origin_of, peel, unalias
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.compile import Compiled, Unusable, annotate, compile_type, type_metadata
from toolcast._pydantic.defaults import json_default
from toolcast._pydantic.strict import build_validator

EXTRA = "**"  # Stands for `**extra` among the fields.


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
    arguments: list[Argument], extra: Argument | None, texts: dict[str, str], scope: Scope, faults: list[str]
) -> list[Field] | None:
    """Compile each argument; one that cannot be adds a line to `faults`. None if one has to wait for a name."""
    fields: list[Field] = []
    hints: list[tuple[Any, list[Any]]] = []
    wires: set[str] = set()
    waiting = False
    for argument in [*arguments, extra] if extra else arguments:
        try:
            field, hint = _compile_field(argument, texts.get(argument.name) or argument.text, scope)
        except NotYetDefined:
            waiting = True
            continue
        except Exception as error:  # Compiling runs the user's own schema hooks.
            faults.append(f"parameter {argument.name!r}: {_cause(argument, error)}")
            continue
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
    hint = inspect.formatannotation(argument.hint)
    if getattr(error, "code", None) in ("schema-for-unknown-type", "invalid-for-json-schema"):
        return (
            f"{hint} has no JSON form. Use a type that the model can send or, if your application supplies "
            "this value, mark it `Injected[...]`."
        )
    cause = " ".join(str(error).partition("\n\n")[0].split())[:300]
    return f"{hint} cannot be used ({cause}). Change the hint."


def _split(hint: Any) -> tuple[Any, list[Any]]:
    """A hint without the `Annotated` around it, and that metadata."""
    items: list[Any] = []
    while type(hint) is not type:
        origin = origin_of(hint)
        if origin is Annotated:
            hint, items = hint.__origin__, [*hint.__metadata__, *items]
        elif isinstance(origin or hint, ALIASES) and origin_of(value := unalias(hint)) is Annotated:
            if has_reference(value):  # Its names mean something only inside the alias.
                break
            hint = value
        else:
            break
    return hint, items


class _Said:
    """What `Annotated` and `Field(...)` say about a parameter, as opposed to its type."""

    __slots__ = ("default", "deprecated", "text", "validate_default", "wire")

    def __init__(self, wire: str, text: str | None) -> None:
        self.wire, self.text = wire, text
        self.default: dict[str, Any] | None = None
        self.validate_default = self.deprecated = False

    def take(self, items: list[Any]) -> list[Any]:
        """Note what is about the parameter, and return the rest."""
        metadata = []
        for item in items:
            if type(item) is str or type(item).__name__ == "Doc":
                self.text = inspect.cleandoc(getattr(item, "documentation", item))
            elif isinstance(item, FieldInfo):
                self.text, self.wire = item.description or self.text, _alias(item) or self.wire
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


def _compile_field(argument: Argument, text: str | None, scope: Scope) -> tuple[Field, tuple[Any, list[Any]]]:
    name, base, given = argument.name, argument.hint, argument.default
    said = _Said(name, text)
    metadata: list[Any] = []
    if type(base) is not type:
        base, items = _split(base)
        if origin_of(base) in UNIONS and len(members := base.__args__) == 2 and NoneType in members:
            # In `Annotated[int, "Page size"] | None`, the text is the parameter's too.
            inner, inner_items = _split(members[members[0] is NoneType])
            if inner_items:
                base = Union[annotate(inner, said.take(inner_items)), None]  # noqa: UP007
        metadata = said.take(items) if items else metadata
    if isinstance(given, FieldInfo):
        metadata += said.take([given])
    elif given is not EMPTY and given is not ...:
        said.default = {"default": given}
    compiled = compile_type(base, metadata, scope)
    default = _validated(said.default, compiled) if said.default and said.validate_default else said.default
    described: Schema = {"description": said.text} if said.text else {}
    if said.deprecated:
        described["deprecated"] = True
    if default and "default" in default and not (compiled.secret and default["default"] is not None):
        try:
            shown = default["default"]
            if (
                type(shown) in (int, float) and base is not int and Decimal in peel(base)[0]
            ):  # It travels as a string.
                shown = Decimal(repr(shown))
            described["default"] = json_default(shown)
        except Exception:
            pass  # Such as a sentinel: the argument is optional, and its default goes unsaid.
    required = argument.required and not default
    return Field(name, said.wire, compiled, None, required, default, described or None), (base, metadata)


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
