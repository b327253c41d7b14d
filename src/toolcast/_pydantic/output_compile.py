"""Builds the core schema by which a result is written. A part that pydantic cannot read spoils no other part."""

import contextlib
import functools
from typing import Annotated, Any

from pydantic import ConfigDict, SkipValidation, TypeAdapter

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import map_hint
from toolcast._pydantic.nested_types import nested_hints
from toolcast._pydantic.output_type import ANY, OutputType

_CONFIG = ConfigDict(arbitrary_types_allowed=True)


class Unknown:
    """Stands in a hint for a type that says nothing about how to write a value."""


def output_type(hint: Any, scope: Scope) -> OutputType:
    """The output type of a hint whose own names are resolved."""
    if _has_own_schema(hint):
        return output_type_of_class(hint)
    try:
        return _build(hint, scope)
    except Exception:
        with contextlib.suppress(Exception):
            return _build(map_hint(hint, lambda part: _readable(part, scope)), scope)
        return ANY


@functools.lru_cache(maxsize=512)
def output_type_of_class(cls: type) -> OutputType:
    """The output type of a model or a dataclass."""
    if _has_own_schema(cls):
        return OutputType(vars(cls)["__pydantic_core_schema__"])
    scope = Scope(cls)
    scope.may_wait = False
    return output_type(cls, scope)


def _has_own_schema(hint: Any) -> bool:
    return isinstance(hint, type) and isinstance(vars(hint).get("__pydantic_core_schema__"), dict)


def _readable(hint: Any, scope: Scope) -> Any:
    """The hint, with `Unknown` in place of each part that pydantic refuses."""
    for attempt in (lambda: hint, lambda: map_hint(hint, lambda part: _readable(part, scope))):
        with contextlib.suppress(Exception):
            _build(candidate := attempt(), scope)  # type: ignore[no-untyped-call]
            return candidate
    return Unknown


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
