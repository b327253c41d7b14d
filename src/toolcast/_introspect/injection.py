"""Tells context parameters from the model's arguments, and says how to fill each."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Mapping
from types import NoneType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, get_args

from pydantic.fields import FieldInfo

from toolcast._context import Context, Depends, DependsMarker, FromDeps
from toolcast._errors import DefinitionError
from toolcast._frameworks import framework_fill, marker_kind
from toolcast._introspect.shapes import origin_of, peel
from toolcast._introspect.type_checking import is_placeholder

if TYPE_CHECKING:
    from toolcast._frameworks.contexts import Fill

EMPTY: Any = inspect.Parameter.empty
_SCALARS = (str, int, float, bool, NoneType)
_CONTAINERS = (list, Literal, dict, tuple, set)
_INJECTING = ("fastapi_depends", "fastmcp_depends", "fastmcp_context", "request_value", "server_value")
_deps = operator.attrgetter("_deps")


class MissingDeps(LookupError):
    """The tool needs deps, or a field of them, that this call does not have."""


class Dependency(NamedTuple):
    """One use of `Depends`: our own, FastAPI's or FastMCP's."""

    provider: Callable[..., Any]
    hint: Any  # Of the parameter that it fills.
    library: Literal["toolcast", "fastapi", "fastmcp"] = "toolcast"
    shared: bool = True  # False for FastAPI's `use_cache=False`.
    scopes: tuple[str, ...] = ()  # From FastAPI's `Security`.
    bindings: Mapping[str, Any] = {}  # FastMCP's keywords for the provider.
    faults: tuple[str, ...] = ()  # What only an override can mend.


class Hidden(NamedTuple):
    """A parameter that the application fills."""

    name: str
    fill: Fill
    needs_deps: bool
    default: Any
    dependency: Dependency | None = None  # If there is one, it fills the parameter, after approval.

    @classmethod
    def depending(cls, name: str, dependency: Dependency) -> Hidden:
        return cls(name, _itself, False, EMPTY, dependency)

    def value(self, context: Context[Any]) -> Any:
        try:
            if self.needs_deps and context._deps is None:
                raise MissingDeps(f"the parameter {self.name!r} needs deps, and none were given: pass deps=")
            return self.fill(context)
        except MissingDeps:
            if self.default is EMPTY:
                raise
            return self.default


def placeholders(hint: Any) -> list[type]:
    """The parts of a partly resolved hint that may still turn out to be a context type."""
    members, metadata = peel(hint)
    return [cls for part in members + metadata if is_placeholder(cls := origin_of(part) or part)]


def find_context(name: str, hint: Any, default: Any, *, by_name: bool = True) -> Hidden | None:
    """How to fill this parameter, or None if it is the model's to fill.

    Without `by_name`, the name `ctx` alone does not make it the deps object.
    """
    for marker in (default, *(() if hint is EMPTY else _metadata(hint))):
        if is_marker(marker):
            return _injected(name, hint, default, marker)
    if hint is EMPTY:
        return Hidden(name, _itself, False, default) if name == "ctx" else None
    if name != "ctx" and origin_of(hint) in _CONTAINERS:
        return None
    members, metadata = peel(hint)
    for marker in metadata:
        if fill := _marked(name, marker):
            return Hidden(name, fill, False, plain_default(default))
    if default is EMPTY and NoneType in members:
        default = None
    for member in members:
        cls = origin_of(member) or member
        if not isinstance(cls, type) and is_marker(cls):
            raise DefinitionError(
                f"its marker stands where its type belongs. Write `{name}: Annotated[TheType, Depends(provider)]`."
            )
        if not isinstance(cls, type) or cls.__module__ == "builtins":
            continue
        if Context in cls.__mro__:
            fill = _itself if cls is Context else _recast(cls)
            return Hidden(name, fill, _is_required(_declared_deps(member)), default)
        if foreign := framework_fill(cls, lambda: _declared_deps(member)):  # noqa: B023
            return Hidden(name, foreign[0], foreign[1] and _is_required(_declared_deps(member)), default)
    if by_name and name == "ctx" and not all(map(_is_scalar, members)):
        return Hidden(name, _deps, True, default)
    return None


def _metadata(hint: Any) -> list[Any]:
    """The `Annotated` metadata of a hint, the outermost first."""
    return [] if type(hint) is type or origin_of(hint) in _CONTAINERS else list(reversed(peel(hint)[1]))


def is_marker(value: Any) -> bool:
    """Whether this default or `Annotated` metadata is a `Depends`, or FastAPI's or FastMCP's way to inject."""
    if value is EMPTY or type(value) in _SCALARS:
        return False
    return isinstance(value, DependsMarker) or value is Depends or marker_kind(value) in _INJECTING


def dependency_in(marker: Any, hint: Any) -> Dependency | None:
    """What a `Depends` of any library asks for."""
    if isinstance(marker, DependsMarker):
        return Dependency(marker.provider, hint)
    kind = marker_kind(marker)
    if kind == "fastmcp_depends":
        return Dependency(marker.factory, hint, "fastmcp", bindings=getattr(marker, "bindings", {}))
    if kind != "fastapi_depends":
        return None
    provider = marker.dependency or peel(hint)[0][0]  # A bare `Depends()` calls the parameter's class.
    if provider is EMPTY or is_placeholder(provider) or not callable(provider):
        raise DefinitionError("its Depends() names no provider. Give it one, or give the parameter a class.")
    is_for_app = getattr(marker, "scope", None) == "lifespan"
    faults = ("it has scope='lifespan', and here it would open for each call. Keep its value in deps.",)
    scopes = tuple(getattr(marker, "scopes", None) or ())
    return Dependency(provider, hint, "fastapi", marker.use_cache, scopes, {}, faults if is_for_app else ())


def _injected(name: str, hint: Any, default: Any, marker: Any) -> Hidden:
    if marker is Depends:
        raise DefinitionError("its Depends names no provider. Write Depends(provider).")
    if dependency := dependency_in(marker, hint):
        return Hidden.depending(name, dependency)
    kind = marker_kind(marker)
    if kind == "request_value" and (value := plain_default(default)) is not EMPTY:
        return Hidden(name, lambda context: value, False, value)  # As for a request that lacks the header.
    if (
        kind == "fastmcp_context"
        and marker is default
        and (found := find_context(name, hint, EMPTY, by_name=False))
    ):
        return found
    raise DefinitionError(
        f"only its own server can fill {type(marker).__name__.lstrip('_')}(), and the model must not. "
        f"Use Depends(provider). On a tool's own parameter, Tool.bind(function, {name}=...) works too."
    )


def plain_default(default: Any) -> Any:
    """The value in a default that is written as `Field(...)`."""
    if not isinstance(default, FieldInfo):
        return default
    return EMPTY if default.is_required() else default.get_default(call_default_factory=True)


def _is_scalar(hint: Any) -> bool:
    while hasattr(hint, "__supertype__"):
        hint = hint.__supertype__
    return hint in _SCALARS or origin_of(hint) is Literal


def _itself(context: Context[Any]) -> Context[Any]:
    return context


def _recast(cls: type[Context[Any]]) -> Fill:
    def fill(context: Context[Any]) -> Context[Any]:
        recast = object.__new__(cls)
        Context.__init__(
            recast, context.deps, context.call_id, context.tool_name, context.native, context.progress
        )
        recast._approved = context.approved
        return recast

    return fill


def _declared_deps(hint: Any) -> Any:
    for generic in (hint, *getattr(hint, "__orig_bases__", ())):
        if (arguments := get_args(generic)) and not isinstance(arguments[0], TypeVar):
            return arguments[0]
    return Any


def _is_required(declared: Any) -> bool:
    try:
        members = peel(declared)[0]
    except NameError:  # An alias of a type that is imported only for type checkers.
        return True
    return not any(member in (Any, object, NoneType) for member in members)


def is_injected(marker: Any) -> bool:
    """Whether this `Annotated` metadata is `Injected`'s, or one of LangChain's injection markers."""
    return marker is FromDeps or marker_kind(marker) in (
        "call_id",
        "graph_state",
        "graph_store",
        "deps_field",
    )


def _marked(name: str, marker: Any) -> Fill | None:
    if not is_injected(marker):
        return None
    kind = marker_kind(marker)

    def fill(context: Context[Any]) -> Any:
        if kind == "call_id":
            return context.call_id
        if kind == "graph_store" and getattr(context.native, "store", None) is not None:
            return context.native.store
        if kind == "graph_state" and hasattr(context.native, "state"):
            key = getattr(marker, "field", None)
            return _field(context.native.state, key) if isinstance(key, str) else context.native.state
        return _field(context.deps, name)

    return fill


def _field(deps: Any, name: str) -> Any:
    # `items: Injected[list]` must never get `dict.items`.
    value = deps.get(name, EMPTY) if isinstance(deps, Mapping) else getattr(deps, name, EMPTY)
    if value is EMPTY and isinstance(deps, Mapping):
        value = EMPTY if hasattr(dict, name) else getattr(deps, name, EMPTY)
    elif value is EMPTY and hasattr(deps, "keys") and name in deps.keys():  # noqa: SIM118
        value = deps[name]  # Such as a database row.
    if value is EMPTY:
        raise MissingDeps(f"the parameter {name!r} is filled from deps, which have no such attribute or key")
    return value
