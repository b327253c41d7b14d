"""Compiles one type into its strict core schema and its JSON Schema, once for all the tools that use it."""

import datetime
import decimal
from collections import OrderedDict
from typing import Annotated, Any, Literal

from pydantic import PydanticInvalidForJsonSchema, TypeAdapter
from pydantic.fields import FieldInfo

from toolcast._context import Context
from toolcast._introspect.hints import Scope
from toolcast._introspect.injection import is_injected, is_marker
from toolcast._introspect.shapes import origin_of
from toolcast._jsonschema import markers
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.secrets import holds_secret
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic import compat
from toolcast._pydantic.json_schema import generate
from toolcast._pydantic.nested_types import nested_hints
from toolcast._pydantic.strict import StrictCopy

# Bounded, so that the cache cannot keep users' classes alive without limit.
_CACHE_SIZE = 512
_KEYED_BY_VALUE = frozenset({str, int, bool, bytes, type(None), object})
# Equal values of these can be written differently, as 1.0 and 1.00 are.
_KEYED_BY_REPR = frozenset(
    {float, decimal.Decimal, datetime.date, datetime.datetime, datetime.time, datetime.timedelta}
)
# What `Field(...)` can say about a type. The rest of it is about one parameter, and is no part of the key.
_TYPE_OPTIONS = ("discriminator", "title", "examples", "json_schema_extra")


class Unusable(Exception):
    """A hint that cannot be an argument's. The message says why, and what to do."""


class Compiled:
    """One type, ready to be a field of any tool.

    Attributes:
        core: pydantic's own core schema.
        marked: The JSON Schema with our markers, without its `$defs`.
        definitions: The `$defs` of `marked`.
        refs: The names of the classes in it. Types that share one must be compiled together.
        secret: Whether the value itself is a secret, so that its default must not be shown.
        has_input_validator: See `StrictCopy`.
        uses: How many parameters have this type.

    `strict` and `public` are kept only once a second parameter has the type. Making them again is most of what a
    shared type would cost each tool, and keeping them is most of the memory of a type that is not shared.
    """

    __slots__ = (
        "_holds_secret", "_public", "_strict", "core", "definitions", "has_input_validator", "marked", "refs",
        "uses",
    )  # fmt: skip

    def __init__(self, core: Any) -> None:
        copy = StrictCopy(core)
        self.core, self._strict = core, copy.schema
        self.has_input_validator = copy.has_input_validator
        self.marked, self.refs = generate(core)
        self.definitions: Schema = self.marked.pop("$defs", {})
        self._public: Schema | None = None
        self._holds_secret: bool | None = None
        self.uses = 0

    @property
    def holds_secret(self) -> bool:
        """Whether it is a secret, or has one anywhere inside."""
        if self._holds_secret is None:
            self._holds_secret = holds_secret(self.marked, Document({"$defs": self.definitions}))
        return self._holds_secret

    @property
    def strict(self) -> Any:
        """Our strict copy of `core`."""
        strict = self._strict or StrictCopy(self.core).schema
        self._strict = strict if self.uses > 1 else None
        return strict

    @property
    def public(self) -> Schema:
        """`marked` as the model sees it."""
        public = self._public or markers.publish(self.marked)
        self._public = public if self.uses > 1 else None
        return public


# The least recently used comes first. Each entry keeps alive the hint and metadata that its key knows only by id.
_cache: OrderedDict[Any, tuple[Compiled, Any, list[Any]]] = OrderedDict()


def compile_type(base: Any, metadata: list[Any], scope: Scope) -> Compiled:
    """Compile `Annotated[base, *metadata]`, or find it in the cache."""
    key = (Annotated, _key(base), *map(_value_key, metadata)) if metadata else _key(base)
    if (entry := _cache.pop(key, None)) is None:
        entry = _compile(annotate(base, metadata), scope), base, metadata
        if len(_cache) >= _CACHE_SIZE:
            _cache.popitem(last=False)
    _cache[key] = entry
    compiled = entry[0]
    compiled.uses += 1
    return compiled


def annotate(base: Any, metadata: list[Any]) -> Any:
    # typing's own cache takes Gt(1) for Gt(1.0); the extra object keeps this hint out of it.
    return Annotated[(base, *metadata, object())] if metadata else base


def type_metadata(field: FieldInfo) -> list[Any]:
    """What a `Field(...)` says about the type, without what it says about the parameter."""
    said = {name: value for name in _TYPE_OPTIONS if (value := getattr(field, name)) is not None}
    return [*field.metadata, FieldInfo(**said)] if said else field.metadata


def _compile(hint: Any, scope: Scope) -> Compiled:
    for part, metadata in nested_hints(hint, scope):
        cls = origin_of(part) or part
        is_marked = metadata and any(is_injected(item) or is_marker(item) for item in metadata)
        if is_marked or (isinstance(cls, type) and Context in cls.__mro__):
            raise Unusable(
                "it has `Depends`, `Injected`, `Context` or a marker like them inside its type, where the model "
                "would fill it. Make that a parameter of its own."
            )
        if cls is type and not metadata:  # pydantic would advertise a class as "anything".
            raise PydanticInvalidForJsonSchema("a class")
    return Compiled(_core_schema(hint, scope))


def core_schema_of(hint: Any, scope: Scope) -> Any:
    """pydantic's core schema for a hint, with forward references inside its classes resolved."""
    list(nested_hints(hint, scope))
    return _core_schema(hint, scope)


def _core_schema(hint: Any, scope: Scope) -> Any:
    if core := compat.finished_core_schema(hint):
        return core
    adapter: TypeAdapter[Any] = TypeAdapter(hint, module=scope.globals.get("__name__"))
    if not adapter.pydantic_complete:
        scope.retrying(lambda names: compat.rebuild_with(adapter, {**scope.globals, **names}))
    return adapter.core_schema


def _key(hint: Any) -> Any:
    """Tells apart hints that compare equal but differ, such as `int | str` and `str | int`."""
    if type(hint) is type:
        return hint
    origin = origin_of(hint)
    if origin is None:
        return _value_key(hint)
    if origin is Annotated:
        return (origin, _key(hint.__origin__), *map(_value_key, hint.__metadata__))
    if not hasattr(hint, "__args__"):
        return origin
    return (type(hint), origin, *map(_value_key if origin is Literal else _key, hint.__args__))


def _value_key(value: Any) -> Any:
    cls = type(value)
    if cls in _KEYED_BY_VALUE:
        return cls, None if cls is object else value
    if cls in _KEYED_BY_REPR:
        return cls, repr(value)
    if cls is list or cls is tuple:
        return (cls, *map(_value_key, value))
    if cls is dict:
        return (cls, *map(_value_key, value.items()))
    if cls is FieldInfo:
        return cls, _value_key(value.metadata), _value_key(value.asdict()["attributes"])
    if not isinstance(value, type) and cls.__module__.startswith(("annotated_types", "pydantic.")):
        if names := getattr(cls, "__dataclass_fields__", None):
            return (cls, *[_value_key(getattr(value, name, None)) for name in names])
        if compat.is_general_metadata(value):
            return cls, _value_key(vars(value))
    return id(value)
