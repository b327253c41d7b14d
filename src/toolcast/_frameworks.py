"""Frameworks' own context types: recognised by name, given for real at home and as stand-ins elsewhere."""

import copy
import dataclasses
import importlib
from collections.abc import Callable
from typing import Any

from toolcast._context import Context

Fill = Callable[[Context[Any]], Any]


def lineage(cls: object) -> set[tuple[str, str]]:
    """The (top-level package, name) of a class and its bases, which identifies it without an import."""
    return {(base.__module__.partition(".")[0], base.__name__) for base in getattr(cls, "__mro__", ())}


class StandIn:
    """Carries deps, the call id and the tool name under a framework's attribute names."""

    def __init__(self, kind: str, /, **attributes: Any) -> None:
        vars(self).update(attributes, _kind=kind)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        offered = ", ".join(f".{key}" for key in vars(self) if key != "_kind")
        raise AttributeError(
            f"{self._kind}.{name} is not available: this tool is running outside the framework that "
            f"{self._kind} belongs to, and its toolcast stand-in has only {offered}."
        )


def _carrier(home: tuple[str, str], slot: str, declared: Any) -> Fill:
    """For a context that holds deps in the attribute `slot`."""
    wants_master = ("agency_swarm", "MasterContext") in lineage(declared)

    def fill(context: Context[Any]) -> Any:
        native, deps = context.native, context.deps
        if home not in lineage(type(native)):
            if wants_master:
                deps = StandIn("MasterContext", user_context=deps, get=deps.get, set=deps.__setitem__)
            return StandIn(home[1], **{slot: deps}, tool_call_id=context.call_id, tool_name=context.tool_name)
        held = getattr(native, slot)
        if (wants_master or declared is Any) and ("agency_swarm", "MasterContext") in lineage(type(held)):
            deps = _holding(held, "user_context", deps)
        return _holding(native, slot, deps)

    return fill


def _holding(native: Any, slot: str, deps: Any) -> Any:
    """`native` itself, or a copy if `export` was given other deps than the run has."""
    if getattr(native, slot) is not deps:
        native = copy.copy(native)
        object.__setattr__(native, slot, deps)
    return native


def _mcp_context(context: Context[Any]) -> Any:
    if ("mcp", "ServerRequestContext") not in lineage(type(context.native)):
        return _mcp_stand_in(context)
    request = dataclasses.replace(context.native, lifespan_context=context.deps)
    return importlib.import_module("mcp.server.mcpserver").Context(request_context=request)


def _mcp_stand_in(context: Context[Any]) -> Any:
    async def report_progress(
        progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        context.progress(progress, total, message)

    request = StandIn("Context.request_context", lifespan_context=context.deps, request_id=context.call_id)
    return StandIn(
        "Context", request_context=request, request_id=context.call_id, report_progress=report_progress
    )


_CARRIERS = {
    ("pydantic_ai", "RunContext"): (("pydantic_ai", "RunContext"), "deps"),
    ("agents", "RunContextWrapper"): (("agents", "RunContextWrapper"), "context"),
    ("agents", "ToolContext"): (("agents", "RunContextWrapper"), "context"),
    ("agency_swarm", "RunContextWrapper"): (("agents", "RunContextWrapper"), "context"),
    ("langgraph", "ToolRuntime"): (("langgraph", "ToolRuntime"), "context"),
    ("langchain", "ToolRuntime"): (("langgraph", "ToolRuntime"), "context"),
}
_OTHERS: dict[tuple[str, str], Fill] = {
    ("mcp", "Context"): _mcp_context,
    ("fastmcp", "Context"): _mcp_stand_in,
    ("langchain_core", "RunnableConfig"): lambda context: getattr(context.native, "config", {}),
}


_NAMES = frozenset(name for _, name in (*_CARRIERS, *_OTHERS))


def is_framework_name(name: str) -> bool:
    """Whether some framework's context class has this name."""
    return name in _NAMES


def framework_fill(cls: type, declared: Callable[[], Any]) -> tuple[Fill, bool] | None:
    """How to fill a parameter of a framework's type, and whether that type carries deps."""
    for base in cls.__mro__:
        if base.__name__ in _NAMES:
            key = base.__module__.partition(".")[0], base.__name__
            if key in _CARRIERS:
                return _carrier(*_CARRIERS[key], declared()), True
            if key in _OTHERS:
                return _OTHERS[key], False
    return None


_MARKERS = {
    ("fastapi", "Depends"): "fastapi_depends",  # `Security` is a subclass.
    ("fastapi", "Header"): "request_value",
    ("fastapi", "Cookie"): "request_value",
    ("uncalled_for", "_Depends"): "fastmcp_depends",
    ("fastmcp", "_CurrentContext"): "fastmcp_context",
    ("uncalled_for", "Dependency"): "server_value",  # FastMCP's `CurrentAccessToken()` and the like.
}


def marker_kind(marker: object) -> str | None:
    """What another library means by this default or `Annotated` metadata, if the application fills it."""
    for base in type(marker).__mro__:
        if kind := _MARKERS.get((base.__module__.partition(".")[0], base.__name__)):
            return kind
    return None
