"""Narrows a hint to the part of it that JSON can carry: `str | memoryview` to `str`, at any depth."""

import typing
from collections.abc import Callable
from types import NoneType, new_class
from typing import Annotated, Any, Literal, NotRequired, Required, TypeVar, Union, get_args

from pydantic import PydanticUserError
from typing_extensions import TypedDict, is_typeddict
from typing_inspection.introspection import AnnotationSource, inspect_annotation

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import ALIASES, UNIONS, map_hint, origin_of, substitute, unalias
from toolcast._introspect.type_checking import is_placeholder
from toolcast._pydantic.compile import compile_type


class NoJsonPart(Exception):
    """No value of a hint can be sent as JSON, unless it is None."""


def lacks_json_form(error: Exception) -> bool:
    """Whether compiling failed on a type that JSON cannot carry, and not on a mistake in the hint."""
    return isinstance(error, NoJsonPart) or (
        isinstance(error, PydanticUserError)
        and error.code in ("schema-for-unknown-type", "invalid-for-json-schema")
    )


def json_part(hint: Any, scope: Scope, within: tuple[Any, ...] = ()) -> Any:
    """`hint` without the union members and the optional keys that have no JSON form.

    Args:
        hint: A resolved hint.
        scope: Where its classes look for forward references.
        within: The aliases and TypedDicts that are being narrowed, since one may contain itself.

    Raises:
        NoJsonPart: If nothing of it is left, or only None.
    """
    origin = origin_of(hint)
    named = origin or hint
    if hint is ... or hint is None or hint is NoneType:
        return hint
    if is_placeholder(named) or any(named is outer for outer in within):
        raise NoJsonPart
    if origin in UNIONS:
        return _union(hint.__args__, lambda member: json_part(member, scope, within))
    if _compiles(hint, scope):
        return hint
    if isinstance(named, ALIASES):
        return json_part(scope.resolve(unalias(hint)), scope, (*within, named))
    if isinstance(hint, TypeVar) and (bounds := hint.__constraints__ or [hint.__bound__])[0]:
        return _union(bounds, lambda bound: json_part(scope.resolve(bound), scope, within))
    if is_typeddict(named):
        return _typed_dict(hint, scope, (*within, named))
    if origin is Literal:
        return _union([Literal[value] for value in hint.__args__], lambda one: _checked(one, scope))
    if origin in (type, Callable):
        raise NoJsonPart
    narrowed = map_hint(hint, lambda argument: json_part(argument, scope, within))
    return _checked(narrowed, scope)


def _compiles(hint: Any, scope: Scope) -> bool:
    try:
        compile_type(hint, [], scope)
    except Exception as error:
        if lacks_json_form(error):
            return False
        raise
    return True


def _checked(hint: Any, scope: Scope) -> Any:
    if not _compiles(hint, scope):
        raise NoJsonPart
    return hint


def _union(members: Any, narrow: Callable[[Any], Any]) -> Any:
    kept = []
    for member in members:
        try:
            kept.append(narrow(member))
        except NoJsonPart:
            continue
    if all(member is NoneType for member in kept):
        raise NoJsonPart
    return Union[tuple(kept)]  # noqa: UP007


def _typed_dict(hint: Any, scope: Scope, within: tuple[Any, ...]) -> Any:
    """A copy with narrower keys. Its values are plain dicts, so the function cannot tell."""
    cls = origin_of(hint) or hint
    scope.consult(cls)
    declared = scope.retrying(lambda names: typing.get_type_hints(cls, None, names, include_extras=True))
    given = dict(zip(getattr(cls, "__parameters__", ()), get_args(hint), strict=False))
    keys: dict[str, Any] = {}
    for name, key_hint in declared.items():
        bare, qualifiers, metadata = inspect_annotation(
            key_hint, annotation_source=AnnotationSource.TYPED_DICT
        )
        required = "required" in qualifiers or (
            name in cls.__required_keys__ and "not_required" not in qualifiers
        )
        try:
            bare = json_part(
                substitute(Annotated[(bare, *metadata)] if metadata else bare, given), scope, within
            )
        except NoJsonPart:
            if required:
                raise
        else:
            keys[name] = (Required if required else NotRequired)[bare]
    if not keys:
        raise NoJsonPart
    body = {"__annotations__": keys, "__module__": cls.__module__, "__doc__": cls.__doc__}
    copy: Any = new_class(cls.__name__, (TypedDict,), exec_body=lambda namespace: namespace.update(body))
    if hasattr(cls, "__pydantic_config__"):
        copy.__pydantic_config__ = cls.__pydantic_config__
    return copy
