"""Compiles one type into its tightened core schema and its JSON Schema, once for all the tools that use it."""

import dataclasses
import enum
import functools
import sys
import typing
from types import new_class
from typing import Annotated, Any, Generic, Literal, get_args, get_origin

import typing_extensions
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from toolcast._introspect.hints import Scope
from toolcast._schema import walk
from toolcast._schema.generate import generate
from toolcast._schema.tighten import Tightened
from toolcast._schema.walk import Schema

# Bounded, so that the cache cannot keep users' classes alive without limit.
_CACHE_SIZE = 512
_ATOMS = (str, int, bool, float, bytes, type(None))
# What `Field(...)` can say about a type. The rest of it is about one parameter, and is no part of the key.
_TYPE_OPTIONS = ("discriminator", "title", "examples", "json_schema_extra", "deprecated")


class Compiled:
    """One type, ready to be a field of any tool.

    Attributes:
        core: pydantic's own core schema.
        tight: Our copy of it.
        marked: The JSON Schema with our marks, without its `$defs`.
        public: The same as the model sees it.
        definitions: The `$defs` of `marked`.
        refs: The names of the classes in it. Types that share one must be compiled together.
    """

    __slots__ = ("core", "definitions", "marked", "public", "refs", "secret", "sees_raw", "tight")

    def __init__(self, core: Any) -> None:
        tightened = Tightened(core)
        self.core, self.tight, self.sees_raw = core, tightened.schema, tightened.sees_raw
        self.marked, self.refs = generate(core)
        self.definitions: Schema = self.marked.pop("$defs", {})
        self.public = walk.publish(self.marked)
        self.secret = any(walk.SECRET in node for node in (self.marked, *walk.members(self.marked)))


class _Request:
    """A type to compile. It compares by `key`, and keeps alive whatever the key knows only by id."""

    __slots__ = ("base", "key", "metadata", "scope")

    def __init__(self, base: Any, metadata: list[Any], scope: Scope) -> None:
        self.base, self.metadata = base, metadata
        self.scope: Scope | None = scope
        self.key = (_key(base), *map(_value_key, metadata)) if metadata else _key(base)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Request) and self.key == other.key


def compile_type(base: Any, metadata: list[Any], scope: Scope) -> Compiled:
    """Compile `Annotated[base, *metadata]`, or find it in the cache."""
    return _compile(_Request(base, metadata, scope))


def annotate(base: Any, metadata: list[Any]) -> Any:
    # typing's own cache takes Gt(1) for Gt(1.0); the extra object keeps this hint out of it.
    return Annotated[(base, *metadata, object())] if metadata else base


def type_metadata(field: FieldInfo) -> list[Any]:
    """What a `Field(...)` says about the type, without what it says about the parameter."""
    said = {name: value for name in _TYPE_OPTIONS if (value := getattr(field, name)) is not None}
    return [*field.metadata, FieldInfo(**said)] if said else field.metadata


@functools.lru_cache(maxsize=_CACHE_SIZE)
def _compile(request: _Request) -> Compiled:
    scope, request.scope = request.scope, None
    assert scope is not None
    return Compiled(core_schema_of(annotate(request.base, request.metadata), scope))


def core_schema_of(hint: Any, scope: Scope) -> Any:
    """pydantic's core schema for a hint, with forward references inside its classes resolved."""
    if getattr(hint, "__pydantic_complete__", False) and isinstance(hint, type):
        return hint.__pydantic_core_schema__  # type: ignore[attr-defined]
    if sys.version_info < (3, 12):
        _admit_typed_dicts(hint, scope, set())
    adapter: TypeAdapter[Any] = TypeAdapter(hint, module=scope.globals.get("__name__"))
    if not adapter.pydantic_complete:
        scope.retrying(lambda names: adapter.rebuild(_types_namespace={**scope.globals, **names}))
    return adapter.core_schema


def _key(hint: Any) -> Any:
    """Tells apart hints that compare equal but differ, such as `int | str` and `str | int`."""
    if isinstance(hint, type):
        return hint
    origin = get_origin(hint)
    if origin is None:
        return _value_key(hint)
    if origin is Annotated:
        return (origin, _key(hint.__origin__), *map(_value_key, hint.__metadata__))
    arguments = get_args(hint)
    return (origin, hasattr(hint, "__args__"), *map(_value_key if origin is Literal else _key, arguments))


def _value_key(value: Any) -> Any:
    cls = type(value)
    if cls in _ATOMS or isinstance(value, enum.Enum):
        return cls, value
    if cls in (list, tuple):
        return (cls, *map(_value_key, value))
    if cls is dict:
        return (cls, *map(_value_key, value.items()))
    if cls is FieldInfo:
        return cls, _value_key(value.metadata), _value_key(value.asdict()["attributes"])
    if cls.__module__.startswith(("annotated_types", "pydantic.")):
        if dataclasses.is_dataclass(cls):
            return (cls, *(_value_key(getattr(value, field.name)) for field in dataclasses.fields(cls)))
        if cls.__name__ == "_PydanticGeneralMetadata":
            return cls, _value_key(vars(value))
    return id(value)


def _admit_typed_dicts(hint: Any, scope: Scope, seen: set[type]) -> None:
    """Let pydantic read `typing.TypedDict` on Python 3.11, where it only takes the backport.

    Each such class gains pydantic's schema hook, which points to a twin. Substituting the twin in the hint
    would not reach the fields of a user's dataclass.
    """
    for argument in get_args(hint):
        _admit_typed_dicts(argument, scope, seen)
    cls = get_origin(hint) or hint
    if inner := getattr(cls, "__supertype__", None) or getattr(cls, "__bound__", None):
        _admit_typed_dicts(inner, scope, seen)
    if isinstance(cls, typing_extensions.TypeAliasType):
        _admit_typed_dicts(cls.__value__, scope, seen)
    if not isinstance(cls, type) or cls in seen:
        return
    if not (typing_extensions.is_typeddict(cls) or dataclasses.is_dataclass(cls) or issubclass(cls, tuple)):
        return
    seen.add(cls)
    hints = scope.retrying(lambda names: typing.get_type_hints(cls, None, {**names, cls.__name__: cls}, True))
    for field in hints.values():
        _admit_typed_dicts(field, scope, seen)
    if typing.is_typeddict(cls) and "__get_pydantic_core_schema__" not in vars(cls):
        _add_twin(cls, hints)


def _add_twin(cls: Any, hints: dict[str, Any]) -> None:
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
