"""A callable's parameters as they are written, whether or not their hints can be evaluated yet."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

from toolcast._introspect.callables import VARIADIC, find_source, named_parameters
from toolcast._introspect.hint_text import names_in
from toolcast._introspect.lost_names import (
    ReassignedName,
    comes_from_def,
    is_local_or_replaced,
    may_be_reassigned,
    running_frames,
    why_lost,
)

_EMPTY = inspect.Parameter.empty
_POSITIONAL_ONLY, _KEYWORD_ONLY = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.KEYWORD_ONLY
_POSITIONAL_OR_KEYWORD = inspect.Parameter.POSITIONAL_OR_KEYWORD


class DeclaredParameter(NamedTuple):
    """What we use of an `inspect.Parameter`."""

    name: str
    kind: int
    default: Any
    annotation: Any


def written_parameters(fn: Callable[..., Any]) -> tuple[dict[str, DeclaredParameter], Any]:
    """A callable's parameters by name, and its return hint."""
    found, returned = _evaluated_parameters(fn)
    if sys.version_info >= (3, 14) and (texts := _hints_with_lost_names(fn)):
        found = {name: p._replace(annotation=texts.get(name, p.annotation)) for name, p in found.items()}
        returned = texts.get("return", returned)
    return found, returned


if sys.version_info >= (3, 14):

    def _hints_with_lost_names(fn: Callable[..., Any]) -> dict[str, str]:
        """The text of each lazy hint that would be evaluated wrongly. It is then read like a postponed one."""
        function = fn if type(fn) is FunctionType and not fn.__dict__ else find_source(fn).function
        annotate = getattr(function, "__annotate__", None)
        if not comes_from_def(function) or type(annotate) is not FunctionType:
            return {}
        names = annotate.__code__.co_names
        if not is_local_or_replaced(function):
            names = tuple(name for name in names if may_be_reassigned(name, function))
        if not (names := (*names, *annotate.__code__.co_freevars)):
            return {}
        frames = running_frames(function.__code__.co_qualname, function.__globals__)
        if not (lost := [name for name in names if why_lost(name, function, frames) is ReassignedName]):
            return {}
        from annotationlib import Format, call_annotate_function

        # A lambda has no text, so it may be what uses the name.
        texts = call_annotate_function(annotate, Format.STRING).items()
        return {
            parameter: lost[0] if "<function" in text else text
            for parameter, text in texts
            if "<function" in text or not set(lost).isdisjoint(names_in(text))
        }


def _evaluated_parameters(fn: Callable[..., Any]) -> tuple[dict[str, DeclaredParameter], Any]:
    if type(fn) is FunctionType and not fn.__dict__ and not fn.__code__.co_flags & VARIADIC:
        try:
            return _read_code(fn)
        except Exception:  # From a deferred hint.
            pass
    signature = read_signature(fn)
    found = {
        name: DeclaredParameter(name, p.kind, p.default, p.annotation)
        for name, p in signature.parameters.items()
    }
    return found, signature.return_annotation


def _read_code(fn: FunctionType) -> tuple[dict[str, DeclaredParameter], Any]:
    """The usual case, in a quarter of the time that `inspect.signature` takes."""
    code, hints = fn.__code__, fn.__annotations__
    names = named_parameters(code)
    defaults, keyword_defaults = fn.__defaults__ or (), fn.__kwdefaults__ or {}
    positional, positional_only = code.co_argcount, code.co_posonlyargcount
    required = positional - len(defaults)
    found = {}
    for at, name in enumerate(names):
        if at < positional:
            kind: int = _POSITIONAL_ONLY if at < positional_only else _POSITIONAL_OR_KEYWORD
            default = _EMPTY if at < required else defaults[at - required]
        else:
            kind, default = _KEYWORD_ONLY, keyword_defaults.get(name, _EMPTY)
        found[name] = DeclaredParameter(name, kind, default, hints.get(name, _EMPTY))
    return found, hints.get("return", _EMPTY)


def read_signature(fn: Callable[..., Any]) -> inspect.Signature:
    """A callable's signature, with a hint that cannot be evaluated yet left as text."""
    fn = _without_wrapped(fn)
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        try:
            return inspect.signature(fn)
        except Exception:  # A deferred hint is an expression, and can fail in any way.
            texts = inspect.signature(fn, annotation_format=Format.STRING)
        try:
            values = inspect.signature(fn, annotation_format=Format.FORWARDREF)
        except Exception:
            return texts
        return values.replace(
            parameters=[
                parameter.replace(annotation=_whole(parameter.annotation, texts.parameters[name].annotation))
                for name, parameter in values.parameters.items()
            ],
            return_annotation=_whole(values.return_annotation, texts.return_annotation),
        )
    return inspect.signature(fn)


def _whole(value: Any, text: Any) -> Any:
    # A half-evaluated hint can hold a reference anywhere, as in `Field(le=LIMIT)`. A lambda has no text.
    return text if "ForwardRef(" in repr(value) and "<function" not in text else value


def _without_wrapped(fn: Any) -> Any:
    """`update_wrapper` on a partial makes `inspect` overlook the arguments that it has bound."""
    if isinstance(fn, functools.partial):
        return functools.partial(_without_wrapped(fn.func), *fn.args, **fn.keywords)
    return fn
