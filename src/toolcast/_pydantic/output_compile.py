"""Builds the core schema by which a result is written. A part that pydantic cannot read spoils no other part."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_type_hints

from pydantic import ConfigDict, SkipValidation, TypeAdapter

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import UNIONS, origin_of, peel
from toolcast._introspect.type_checking import placeholder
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
        declared = _build(hint, scope)
    except Exception:
        declared = _build(_readable(hint, scope), scope)
    return _with_iterator_fields(declared, scope)


@cached_by_class
def output_type_of_class(cls: type) -> OutputType:
    """The output type of a model or a dataclass."""
    scope = Scope(cls)
    scope.may_wait = False
    if _has_own_schema(cls):
        return _with_iterator_fields(OutputType(vars(cls)["__pydantic_core_schema__"]), scope)
    return output_type(cls, scope)


def _with_iterator_fields(declared: OutputType, scope: Scope) -> OutputType:
    """To pydantic a field of `Iterator[User]` is an arbitrary class, whose items might be anything."""
    for record in declared.reachable:
        for name in record.fields:
            field = record.field(name)
            if any(each.core.get("cls") is Iterator for each in (field, *field.members)):
                with contextlib.suppress(Exception):
                    hint = get_type_hints(record.core["cls"], include_extras=True)[name]
                    items = [get_args(each)[0] for each in peel(hint)[0] if origin_of(each) is Iterator]
                    record.retype_field(name, _build(GenericAlias(list, items[0]), scope))
    return declared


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
        if origin_of(hint) is not Annotated:
            return Unknown
        hint, *annotations = get_args(hint)
        for annotation in annotations:  # Each one that can be used is kept, since it may be a mask.
            with contextlib.suppress(Exception):
                _build(annotated := Annotated[hint, annotation], scope)
                hint = annotated
    return hint


def _build(hint: Any, scope: Scope) -> OutputType:
    with contextlib.suppress(Exception):
        list(nested_hints(hint, scope))  # This readies the classes, and finds the names that they use.
    # pydantic takes no config for a model itself, hence the list. Validators are never needed.
    wrapped = Annotated[list[hint], SkipValidation(), object()]
    adapter: TypeAdapter[Any] = TypeAdapter(wrapped, config=_CONFIG, module=scope.globals.get("__name__"))
    if not adapter.pydantic_complete:
        with contextlib.suppress(NameError, ImportError):
            scope.retrying(lambda names: adapter.rebuild(_types_namespace={**scope.globals, **names}))
    missing: dict[str, Any] = {}
    while not adapter.pydantic_complete:
        try:
            adapter.rebuild(_types_namespace={**scope.globals, **scope.locals, **missing})
        except NameError as error:
            if not error.name or error.name in missing:
                raise
            missing[error.name] = placeholder(error.name)
    return OutputType(adapter.core_schema).item
