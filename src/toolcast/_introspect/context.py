"""Tells context parameters from the model's arguments, and says how to fill each."""

import inspect
import operator
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from typing_inspection.typing_objects import is_typealiastype

from toolcast._context import Context, FromDeps
from toolcast._introspect.frameworks import Fill, framework_fill, lineage
from toolcast._introspect.typing_only import is_placeholder

EMPTY: Any = inspect.Parameter.empty
_SCALARS = (str, int, float, bool)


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
                raise MissingDeps(f"the parameter {self.name!r} needs deps, and none were given: pass deps=")
            return self.fill(context)
        except MissingDeps:
            if self.default is EMPTY:
                raise
            return self.default


def peel(hint: Any) -> tuple[list[Any], list[Any]]:
    """A hint's union members and `Annotated` metadata, seen through aliases."""
    members: list[Any] = []
    metadata: list[Any] = []
    todo, aliases = [hint], []
    while todo:
        hint = todo.pop()
        origin = get_origin(hint)
        if origin is Annotated:
            todo.append(hint.__origin__)
            metadata += hint.__metadata__
        elif origin is Union or origin is UnionType:
            todo += get_args(hint)
        elif is_typealiastype(alias := origin or hint) and alias not in aliases:
            aliases.append(alias)
            todo.append(alias.__value__)
        else:
            members.append(NoneType if hint is None else hint)
    return members, metadata


def is_opaque(hint: Any) -> bool:
    """Whether a sketched hint may still turn out to be a context type."""
    members, metadata = peel(hint)
    return any(is_placeholder(get_origin(part) or part) for part in members + metadata)


def find_context(name: str, hint: Any, default: Any) -> Hidden | None:
    """How to fill this parameter, or None if it is the model's to fill."""
    if hint is EMPTY:
        return Hidden(name, _itself, False, default) if name == "ctx" else None
    if hint in _SCALARS:
        return None
    members, metadata = peel(hint)
    if NoneType in members and default is EMPTY:
        default = None
    for marker in metadata:
        if fill := _marked(name, marker):
            return Hidden(name, fill, False, default)
    for member in members:
        cls = get_origin(member) or member
        if not isinstance(cls, type) or cls.__module__ == "builtins":
            continue
        declared = _declared_deps(member)
        if issubclass(cls, Context):
            return Hidden(name, _itself if cls is Context else _recast(cls), _is_required(declared), default)
        if foreign := framework_fill(cls, declared):
            return Hidden(name, foreign[0], foreign[1] and _is_required(declared), default)
    if name == "ctx" and not all(m in _SCALARS or m is NoneType or get_origin(m) is Literal for m in members):
        return Hidden(name, operator.attrgetter("deps"), True, default)
    return None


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
    return not any(member in (Any, object, NoneType) for member in peel(declared)[0])


def _marked(name: str, marker: Any) -> Fill | None:
    """The filler for `Injected`, or for one of LangChain's injection markers."""
    kinds = set()
    if marker is not FromDeps:
        family = lineage(marker if isinstance(marker, type) else type(marker))
        kinds = {kind for package, kind in family if package.startswith(("langchain", "langgraph"))}
        if not any(kind.startswith("Injected") for kind in kinds):
            return None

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
    # A mapping is asked by key alone, so that `items: Injected[list]` never gets `dict.items`.
    value = deps.get(name, EMPTY) if isinstance(deps, Mapping) else getattr(deps, name, EMPTY)
    if value is EMPTY:
        raise MissingDeps(f"the parameter {name!r} is filled from deps, which have no such attribute or key")
    return value
