"""Tells context parameters from the model's arguments, and says how to fill each."""

import inspect
import operator
from collections.abc import Mapping
from types import NoneType
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from pydantic.fields import FieldInfo

from toolcast._context import Context, FromDeps
from toolcast._frameworks import Fill, framework_fill, lineage
from toolcast._introspect.shapes import origin_of, peel
from toolcast._introspect.type_checking import is_placeholder

EMPTY: Any = inspect.Parameter.empty
_SCALARS = (str, int, float, bool, NoneType)
_CONTAINERS = (list, Literal, dict, tuple, set)
_deps = operator.attrgetter("deps")


class MissingDeps(LookupError):
    """The tool needs deps, or a field of them, that this call does not have."""


class Hidden(NamedTuple):
    """A parameter that the application fills."""

    name: str
    fill: Fill
    needs_deps: bool
    default: Any

    def value(self, context: Context[Any]) -> Any:
        try:
            if self.needs_deps and context.deps is None:
                raise MissingDeps(
                    f"the parameter {self.name.lstrip(chr(0))!r} needs deps, and none were given: pass deps="
                )
            return self.fill(context)
        except MissingDeps:
            if self.default is EMPTY:
                raise
            return self.default


def placeholders(hint: Any) -> list[type]:
    """The parts of a sketched hint that may still turn out to be a context type."""
    members, metadata = peel(hint)
    return [cls for part in members + metadata if is_placeholder(cls := origin_of(part) or part)]


def find_context(name: str, hint: Any, default: Any, *, by_name: bool = True) -> Hidden | None:
    """How to fill this parameter, or None if it is the model's to fill.

    Without `by_name`, the name `ctx` alone does not make it the deps object.
    """
    if hint is EMPTY:
        return Hidden(name, _itself, False, default) if name == "ctx" else None
    if name != "ctx" and origin_of(hint) in _CONTAINERS:
        return None
    members, metadata = peel(hint)
    for marker in metadata:
        if fill := _marked(name, marker):
            return Hidden(name, fill, False, _bare(default))
    if default is EMPTY and NoneType in members:
        default = None
    for member in members:
        cls = origin_of(member) or member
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


def _bare(default: Any) -> Any:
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
    if marker is FromDeps:
        return True
    cls = marker if isinstance(marker, type) else type(marker)
    return cls is not FieldInfo and any(
        base.__name__.startswith("Injected") and base.__module__.startswith(("langchain", "langgraph"))
        for base in cls.__mro__
    )


def _marked(name: str, marker: Any) -> Fill | None:
    if not is_injected(marker):
        return None
    kinds = {kind for _, kind in lineage(marker if isinstance(marker, type) else type(marker))}

    def fill(context: Context[Any]) -> Any:
        if "InjectedToolCallId" in kinds:
            return context.call_id
        if "InjectedStore" in kinds and getattr(context.native, "store", None) is not None:
            return context.native.store
        if "InjectedState" in kinds and hasattr(context.native, "state"):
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
