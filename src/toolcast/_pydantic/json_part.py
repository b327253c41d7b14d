"""Narrows a hint to the part of it that JSON can carry: `str | memoryview` to `str`, at any depth."""

import dataclasses
from collections.abc import Callable
from types import NoneType
from typing import Any, Literal, TypeVar, Union

from pydantic import ConfigDict, PydanticInvalidForJsonSchema, PydanticUserError
from pydantic_core import PydanticOmit, SchemaError
from typing_extensions import TypedDict, is_typeddict

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import ALIASES, UNIONS, map_hint, origin_of, unalias
from toolcast._introspect.type_checking import is_placeholder
from toolcast._pydantic.compile import compile_type, core_schema_of
from toolcast._pydantic.nested_types import nested_hints

_FIELDS = ("model-field", "dataclass-field", "typed-dict-field")


class NoJsonPart(Exception):
    """No value of a hint can be sent as JSON, unless it is None."""


def lacks_json_form(error: Exception) -> bool:
    """Whether compiling failed on a type that JSON cannot carry, and not on a mistake in the hint."""
    return isinstance(error, NoJsonPart) or (
        isinstance(error, PydanticUserError)
        and error.code in ("schema-for-unknown-type", "invalid-for-json-schema")
    )


def json_part(hint: Any, scope: Scope, within: tuple[Any, ...] = ()) -> Any:
    """`hint` without the union members and the optional fields that have no JSON form.

    Args:
        hint: A resolved hint.
        scope: Where its classes look for forward references.
        within: The aliases that are being narrowed, since one may contain itself.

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
    if is_typeddict(named) or dataclasses.is_dataclass(named) or hasattr(named, "__pydantic_fields__"):
        return _narrow_class(hint, scope)
    if origin is Literal:
        return _union([Literal[value] for value in hint.__args__], lambda one: _checked(one, scope))
    if origin in (type, Callable):
        raise NoJsonPart
    narrowed = map_hint(hint, lambda argument: json_part(argument, scope, within), classes_too=True)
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


def _narrow_class(hint: Any, scope: Scope) -> Any:
    """A stand-in for a model, dataclass or TypedDict, whose schema omits the optional fields with no JSON form.

    It validates to the class itself. A union among the fields loses its members when the JSON Schema is made.
    """
    if any((origin_of(part) or part) is type for part, _ in nested_hints(hint, scope)):
        raise NoJsonPart  # pydantic would advertise a class as "anything".
    make_typed_dict: Any = TypedDict
    holder = make_typed_dict("holder", {"value": hint})
    holder.__pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)  # The classes inside inherit it.
    try:
        core = core_schema_of(holder, scope)
    except (PydanticUserError, SchemaError):
        raise NoJsonPart from None
    if core["type"] == "definitions":
        core = {**core, "schema": core["schema"]["fields"]["value"]["schema"]}
    else:
        core = core["fields"]["value"]["schema"]
    hook = staticmethod(lambda source, handler: _omitting(core))
    return _checked(type("JsonPart", (), {"__get_pydantic_core_schema__": hook}), scope)


def _omitting(node: Any) -> Any:
    """A copy of a core schema in which each optional field is omitted from the JSON Schema if it has none."""
    if type(node) in (list, tuple):
        return type(node)(map(_omitting, node))
    if type(node) is not dict:
        return node
    is_default = node.get("type") == "default"
    copy = {key: item if is_default and key == "default" else _omitting(item) for key, item in node.items()}
    if node.get("type") in _FIELDS and (node["schema"]["type"] == "default" or node.get("required") is False):
        metadata = copy.setdefault("metadata", {})
        metadata.setdefault("pydantic_js_annotation_functions", []).append(_omit_if_invalid)
    return copy


def _omit_if_invalid(schema: Any, handler: Any) -> Any:
    try:
        return handler(schema)
    except PydanticInvalidForJsonSchema:
        raise PydanticOmit from None
