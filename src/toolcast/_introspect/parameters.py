"""Reads a signature into the model's arguments and the application's hidden parameters."""

import inspect
import sys
import typing
from collections.abc import Callable, Iterator
from inspect import Parameter
from types import GenericAlias
from typing import Any, NamedTuple, get_args, get_origin

from typing_extensions import is_typeddict
from typing_inspection import typing_objects

from toolcast._introspect.context import EMPTY, Hidden, find_context, is_opaque
from toolcast._introspect.hints import NotYetDefined, Scope


class Argument(NamedTuple):
    """A value that the model supplies."""

    name: str
    hint: Any
    default: Any = EMPTY
    required: bool = True  # False for a `NotRequired` key, which has no default and may be absent.


class Parameters(NamedTuple):
    arguments: list[Argument]
    hidden: list[Hidden]
    extra: Any  # The hint of `**extra`, or EMPTY.
    positional: tuple[str, ...]  # Passed by position, in this order.
    variadic: str | None  # The name of `*args`.


def read_signature(fn: Callable[..., Any]) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(fn, annotation_format=Format.FORWARDREF)
    return inspect.signature(fn)


def read_parameters(parameters: list[Parameter], scope: Scope, faults: list[str]) -> Parameters:
    """Sort parameters by who fills them. Each one that cannot be read adds a line to `faults`."""
    arguments: list[Argument] = []
    hidden: list[Hidden] = []
    extra, variadic = EMPTY, None
    for parameter in parameters:
        name, hint, kind = parameter.name, parameter.annotation, parameter.kind
        try:
            if kind is not Parameter.VAR_POSITIONAL and kind is not Parameter.VAR_KEYWORD:
                found = _read_one(name, hint, parameter.default, scope)
                hidden.append(found) if isinstance(found, Hidden) else arguments.append(found)
            elif hint is EMPTY or _is_forwarded(hint := scope.resolve(hint)):
                continue
            elif kind is Parameter.VAR_POSITIONAL:
                variadic = name
                unpacked = typing_objects.is_unpack(get_origin(hint))
                hint = get_args(hint)[0] if unpacked else GenericAlias(list, hint)
                arguments.append(Argument(name, hint, required=False))
            elif typing_objects.is_unpack(get_origin(hint)) and is_typeddict(get_args(hint)[0]):
                for found in _read_keys(get_args(hint)[0], scope):
                    hidden.append(found) if isinstance(found, Hidden) else arguments.append(found)
            else:
                extra = hint
        except NotYetDefined:
            raise
        except Exception as error:  # A hint is an expression, and can fail in any way.
            faults.append(
                f"parameter {name!r}: its hint cannot be resolved ({error}). "
                "Import or define the type at the top level of the function's module."
            )
    last = Parameter.POSITIONAL_OR_KEYWORD if variadic else Parameter.POSITIONAL_ONLY
    positional = tuple(parameter.name for parameter in parameters if parameter.kind <= last)
    return Parameters(arguments, hidden, extra, positional, variadic)


def _is_forwarded(hint: Any) -> bool:
    return isinstance(hint, (typing.ParamSpecArgs, typing.ParamSpecKwargs))


def _read_one(name: str, hint: Any, default: Any, scope: Scope) -> Argument | Hidden:
    if hint is EMPTY:
        return find_context(name, hint, default) or Argument(name, Any, default)
    if type(hint) is type:
        return find_context(name, hint, default) or Argument(name, hint, default)
    # A context parameter's type is only recognised, never needed, so it may stay unimported.
    sketch, complete = scope.sketch(hint)
    if not complete and is_opaque(sketch):
        sketch, complete = scope.sketch(hint, trace=True)
    if found := find_context(name, sketch, default):
        return found
    resolved = sketch if complete else scope.resolve(hint)
    return (not complete and find_context(name, resolved, default)) or Argument(name, resolved, default)


def _read_keys(keys: Any, scope: Scope) -> Iterator[Argument | Hidden]:
    hints = scope.retrying(lambda names: typing.get_type_hints(keys, None, names, include_extras=True))
    for name, hint in hints.items():
        required = name in keys.__required_keys__
        while True:
            origin = get_origin(hint)
            if typing_objects.is_required(origin) or typing_objects.is_notrequired(origin):
                required = typing_objects.is_required(origin)
            elif not typing_objects.is_readonly(origin):
                break
            hint = get_args(hint)[0]
        yield find_context(name, hint, EMPTY) or Argument(name, hint, required=required)
