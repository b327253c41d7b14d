"""Reads a return hint: what the model will be sent, and whether that is possible at all."""

import contextlib
import inspect
from abc import ABC
from collections import abc
from types import NoneType
from typing import Annotated, Any, Literal, get_args

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import ALIASES, UNIONS, origin_of, source_of, unalias
from toolcast._introspect.type_checking import is_placeholder
from toolcast._pydantic.output_compile import Unknown, map_arguments
from toolcast._render.forms import ATOMS, EXPORT_METHODS, form_of

_CODE: tuple[Any, ...] = (type, abc.Callable)
_JSON_TYPES = ATOMS | {dict, list}
_AWAITED = (abc.Awaitable, abc.Coroutine)
_COLLECTED = (
    abc.Iterator,
    abc.Iterable,
    abc.Generator,
    abc.AsyncIterator,
    abc.AsyncIterable,
    abc.AsyncGenerator,
)
# A class with one of these says what its data is, or is awaited or collected before it is written.
_SENDABLE_BY = (
    "__dataclass_fields__",
    *EXPORT_METHODS,
    "__get_pydantic_core_schema__",
    "__iter__",
    "__aiter__",
    "__await__",
)
_WRITTEN_BY_PYDANTIC = ("complex", "Fraction", "Pattern", "Url", "MultiHostUrl", "NoneType", "object", "Any")


def resolved(hint: Any, scope: Scope) -> Any:
    """The hint with its names looked up. One that cannot be found does not take the others with it."""
    with contextlib.suppress(Exception):
        return scope.resolve(hint)
    with contextlib.suppress(Exception):
        return scope.resolve_partly(hint)[0]
    return Any


def as_sent(hint: Any, aliases: tuple[Any, ...] = ()) -> Any:
    """The hint of what is written: a list for an iterator, and `Unknown` for a type that the table reads."""
    origin, arguments = origin_of(hint), get_args(hint)
    cls = origin or hint
    if isinstance(cls, ALIASES) and cls not in aliases:
        with contextlib.suppress(NameError):
            value = unalias(hint)
            sent = as_sent(value, (*aliases, cls))
            return hint if sent is value else sent
    if origin in _AWAITED:
        return as_sent(arguments[-1], aliases) if arguments else Any
    if origin in _COLLECTED:
        return list[as_sent(arguments[0], aliases)] if arguments else list  # type: ignore[misc]
    if origin is Annotated and isinstance(arguments[0], type) and any(map(_has_own_schema, arguments[1:])):
        return hint  # Its serializer may be for this very class.
    if isinstance(cls, type) and form_of(cls) == "converted" and _has_own_schema(cls):
        return hint
    if isinstance(cls, type) and (is_placeholder(cls) or form_of(cls) in ("content", "converted")):
        wraps_a_value = form_of(cls) == "content" and arguments and origin_of(arguments[0]) is not Literal
        return as_sent(arguments[0], aliases) | Unknown if wraps_a_value else Unknown  # `ToolReturn[User]`
    return map_arguments(hint, lambda argument: as_sent(argument, aliases))


def _has_own_schema(annotation: Any) -> bool:
    """A model has this hook too, but in `Annotated[CallToolResult, Model]` it says nothing about the text."""
    return hasattr(annotation, "__get_pydantic_core_schema__") and not hasattr(
        annotation, "__pydantic_fields__"
    )


def unsendable(hint: Any, scope: Scope, levels: int = 6) -> Any:
    """The class because of which no value of this hint could be sent, but for None or an empty one."""
    if not levels or hasattr(hint, "__pydantic_fields__") or (type(hint) is type and hint in _JSON_TYPES):
        return None
    if source_of(hint) is not None:
        try:
            return unsendable(scope.resolve_partly(hint)[0], scope, levels - 1)
        except Exception:  # A hint that cannot be read may be of anything.
            return None
    cls = origin_of(hint) or hint
    arguments: Any = getattr(hint, "__args__", ())
    if cls is Annotated:
        has_serializer = any(map(_has_own_schema, hint.__metadata__))
        return None if has_serializer else unsendable(arguments[0], scope, levels)
    if cls in UNIONS:
        causes = [unsendable(member, scope, levels) for member in arguments if member is not NoneType]
        return causes[0] if all(causes) else None
    if not isinstance(cls, type):
        return None
    if cls.__module__ not in ("builtins", "collections", "collections.abc") or cls in _CODE:
        return None if _may_be_sent(cls) else cls
    for content in arguments[-1:] if cls in _AWAITED else arguments[:1] if cls in _COLLECTED else arguments:
        if cause := unsendable(content, scope, levels - 1):
            return cause
    return None


def _may_be_sent(cls: type) -> bool:
    """Whether an instance of the class, or of some subclass, has a form."""
    if cls in _CODE:
        return False
    if any(hasattr(cls, name) for name in _SENDABLE_BY) or form_of(cls) != "other" or is_placeholder(cls):
        return True
    if cls.__name__ in _WRITTEN_BY_PYDANTIC or cls.__module__ in ("ipaddress", "numbers", "typing", "os"):
        return True
    is_open = inspect.isabstract(cls) or ABC in cls.__bases__ or getattr(cls, "_is_protocol", False)
    return bool(is_open) or any(map(_may_be_sent, type.__subclasses__(cls)))
