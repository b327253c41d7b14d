"""Compiles each argument: its type, its name on the wire, its default and its description."""

import dataclasses
import functools
import inspect
import operator
from collections import Counter
from collections.abc import Callable, Collection
from decimal import Decimal
from types import GenericAlias
from typing import Any, NamedTuple

from pydantic import BaseModel

from toolcast._introspect.hints import NotYetDefined, Scope
from toolcast._introspect.injection import EMPTY
from toolcast._introspect.parameters import Argument, LeftOut, unresolved
from toolcast._introspect.shapes import peel
from toolcast._jsonschema.secrets import may_be_secret
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.compat import build_validator
from toolcast._pydantic.compile import Compiled, Unusable, annotate, compile_type
from toolcast._pydantic.defaults import json_default
from toolcast._pydantic.json_part import NoJsonPart, json_part, lacks_json_form
from toolcast._pydantic.parameter_options import ParameterOptions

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


def _compile_field(
    argument: Argument, text: str | None, scope: Scope
) -> tuple[Field, tuple[Any, list[Any]]] | LeftOut:
    """The field, with the type and the metadata that it was compiled from."""
    options = ParameterOptions(argument.name, text)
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
    if default and "default" in default and not (options.is_sentinel and default["default"] is not None):
        value = default["default"]
        try:
            shown = json_default(_as_sent(value, base))
        except Exception:  # The argument is optional, and its default is not shown.
            if not isinstance(value, (BaseModel, Collection)) and not dataclasses.is_dataclass(value):
                default = {"default_factory": lambda: value}  # pydantic might copy a sentinel.
        else:
            if not (may_be_secret(shown) and compiled.holds_secret):
                described["default"] = shown
    field = Field(argument.name, options.wire, compiled, None, required, default, described or None)
    return field, (base, metadata)


def _as_sent(default: Any, hint: Any) -> Any:
    """A number that is the default of a `Decimal` travels as a string, like any other value of it."""
    if type(default) in (int, float) and hint is not int and Decimal in peel(hint)[0]:
        return Decimal(repr(default))
    return default


def _leave_out(argument: Argument, options: ParameterOptions, reason: str) -> LeftOut:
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
