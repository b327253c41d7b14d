"""Builds the core schema by which a result is written. A part that pydantic cannot read spoils no other part."""

import contextlib
import functools
from collections.abc import Callable
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeVar, Union

from pydantic import ConfigDict, SkipValidation, TypeAdapter

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import UNIONS, origin_of
from toolcast._pydantic.nested_types import nested_hints
from toolcast._pydantic.output_type import OutputType

T = TypeVar("T")

_CONFIG = ConfigDict(arbitrary_types_allowed=True)


class Unknown:
    """Stands in a hint for a type that says nothing about how to write a value."""


def cached_by_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """A bounded cache, which cannot keep users' classes alive without limit."""
    return functools.lru_cache(maxsize=1024)(function)


def output_type(hint: Any, scope: Scope) -> OutputType:
    """The output type of a hint whose own names are resolved."""
    if _has_own_schema(hint):
        return output_type_of_class(hint)
    try:
        return _build(hint, scope)
    except Exception:
        return _build(_readable(hint, scope), scope)


@cached_by_class
def output_type_of_class(cls: type) -> OutputType:
    """The output type of a model or a dataclass."""
    if _has_own_schema(cls):
        return OutputType(vars(cls)["__pydantic_core_schema__"])
    scope = Scope(cls)
    scope.may_wait = False
    return output_type(cls, scope)


def _has_own_schema(hint: Any) -> bool:
    return isinstance(hint, type) and isinstance(vars(hint).get("__pydantic_core_schema__"), dict)


def map_arguments(hint: Any, change: Callable[[Any], Any]) -> Any:
    """The hint with `change` applied to each type argument. Unlike `map_hint`, it visits plain classes too."""
    arguments = () if origin_of(hint) in (None, Literal) else getattr(hint, "__args__", ())
    changed = tuple(map(change, arguments))
    if all(new is old for new, old in zip(changed, arguments, strict=True)):
        return hint
    if origin_of(hint) in UNIONS:
        return Union[changed]  # noqa: UP007
    return (
        GenericAlias(origin_of(hint), changed) if isinstance(hint, GenericAlias) else hint.copy_with(changed)
    )


def _readable(hint: Any, scope: Scope) -> Any:
    """The hint, with `Unknown` in place of each part that pydantic refuses."""
    try:
        hint = map_arguments(hint, lambda part: _readable(part, scope))
        _build(hint, scope)
    except Exception:
        return Unknown
    return hint


def _build(hint: Any, scope: Scope) -> OutputType:
    with contextlib.suppress(Exception):
        list(nested_hints(hint, scope))  # This readies the classes, and finds the names that they use.
    # pydantic takes no config for a model itself, hence the list. Validators are never needed.
    wrapped = Annotated[list[hint], SkipValidation(), object()]
    adapter: TypeAdapter[Any] = TypeAdapter(wrapped, config=_CONFIG, module=scope.globals.get("__name__"))
    missing: dict[str, Any] = {}
    while not adapter.pydantic_complete:
        try:
            scope.retrying(
                lambda names: adapter.rebuild(_types_namespace={**scope.globals, **names, **missing})
            )
        except (NameError, ImportError) as error:
            name = error.name or getattr(error.__context__, "name", None)
            if not name or name in missing:
                raise
            missing[name] = Unknown
    return OutputType(adapter.core_schema).item
