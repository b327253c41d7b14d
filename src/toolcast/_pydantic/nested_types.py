"""Visits every type that a hint leads to, and readies each class for pydantic."""

import contextlib
import dataclasses
import sys
import typing
from collections.abc import Iterator
from types import new_class
from typing import Annotated, Any, Generic, Literal, get_args

import typing_extensions
from pydantic import BaseModel, PydanticInvalidForJsonSchema
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from toolcast._introspect.hints import Scope
from toolcast._introspect.injection import is_marker
from toolcast._introspect.shapes import ALIASES, origin_of, references


def nested_hints(hint: Any, scope: Scope) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each hint inside this one or inside the fields of its classes, with its `Annotated` metadata.

    A field's default counts as metadata if it is a marker such as `Depends(...)`.
    """
    todo: list[tuple[Any, Any]] = [(hint, ())]
    seen: set[int] = set()
    for hint, metadata in todo:
        origin = origin_of(hint)
        if origin is Annotated:
            todo.append((hint.__origin__, (*hint.__metadata__, *metadata)))
            continue
        yield hint, metadata
        if origin is not None and origin is not Literal:
            todo += [(argument, ()) for argument in getattr(hint, "__args__", ())]
        named = origin or hint
        if id(named) not in seen and getattr(named, "__module__", None) != "builtins":
            seen.add(id(named))
            with contextlib.suppress(NameError, ImportError):  # pydantic knows whether the name is needed.
                todo += _inside(named, scope)


def _inside(named: Any, scope: Scope) -> list[tuple[Any, Any]]:
    if isinstance(named, ALIASES):
        return [(named.__value__, ())]
    if not isinstance(named, type):
        inner = getattr(named, "__supertype__", None) or getattr(named, "__bound__", None)
        return [(inner, ())] if inner else []
    if named is BaseModel:
        raise PydanticInvalidForJsonSchema("BaseModel itself has no fields")
    if issubclass(named, BaseModel):
        return _model_fields(named, scope)
    if not (
        typing_extensions.is_typeddict(named) or dataclasses.is_dataclass(named) or issubclass(named, tuple)
    ):
        return []
    scope.consult(named)
    own = {named.__name__: named, **{p.__name__: p for p in getattr(named, "__type_params__", ())}}
    nested = {name: value for name, value in vars(named).items() if isinstance(value, type)}
    hints = scope.retrying(lambda names: typing.get_type_hints(named, None, {**names, **nested, **own}, True))
    if (
        sys.version_info < (3, 12)
        and typing.is_typeddict(named)
        and "__get_pydantic_core_schema__" not in vars(named)
    ):
        _add_twin(named, hints)
    defaults = {name: field.default for name, field in getattr(named, "__dataclass_fields__", {}).items()}
    defaults |= getattr(named, "_field_defaults", {})
    return [
        (hint, tuple(filter(is_marker, [defaults.get(name)])))
        for name, hint in hints.items()
        if origin_of(hint) is not typing.ClassVar
    ]


def _model_fields(model: type[BaseModel], scope: Scope) -> list[tuple[Any, Any]]:
    fields: list[tuple[Any, Any]] = []
    for field in model.__pydantic_fields__.values():
        is_plain = type(field) is FieldInfo and field.default is PydanticUndefined
        markers = () if is_plain else filter(is_marker, (field, field.default))
        fields.append((field.annotation, (*field.metadata, *markers)))
    if not model.__pydantic_complete__:  # A hint that is still text may hold a marker too.
        scope.consult(model)
        own_scope = Scope(model, model)
        own_scope.may_wait = False
        for hint in [hint for hint, _ in fields if references(hint)]:
            with contextlib.suppress(Exception):  # pydantic reports a hint that is wrong.
                fields.append((own_scope.resolve_partly(hint)[0], ()))
    return fields


def _add_twin(cls: Any, hints: dict[str, Any]) -> None:
    """Let pydantic read a `typing.TypedDict` on Python 3.11, where it only takes the backport.

    The class gains pydantic's schema hook, which points to a twin. Substituting the twin in the hint would not
    reach the fields of a user's dataclass.
    """
    parameters = getattr(cls, "__parameters__", ())
    bases = (typing_extensions.TypedDict, *([Generic[parameters]] if parameters else []))  # type: ignore[index]
    body = {"__annotations__": hints, "__module__": cls.__module__, "__doc__": cls.__doc__}
    twin: Any = new_class(cls.__name__, bases, exec_body=lambda namespace: namespace.update(body))
    twin.__required_keys__, twin.__optional_keys__ = cls.__required_keys__, cls.__optional_keys__
    if hasattr(cls, "__pydantic_config__"):
        twin.__pydantic_config__ = cls.__pydantic_config__

    def hook(source: Any, handler: Any) -> Any:
        return handler.generate_schema(twin[get_args(source)] if get_args(source) else twin)

    cls.__get_pydantic_core_schema__ = staticmethod(hook)
