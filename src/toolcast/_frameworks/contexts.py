"""Fills a parameter of a framework's context type: with the real object at home, and a stand-in elsewhere."""

import copy
import dataclasses
import importlib
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

from toolcast._context import Context
from toolcast._frameworks.names import ClassName, is_instance, lineage

Fill = Callable[[Context[Any]], Any]

_MASTER_CONTEXT = ("agency_swarm", "MasterContext")
# MCP has the levels of syslog. These are the numbers that `logging` gives them, or the nearest.
_LOG_LEVELS = {"debug": 10, "info": 20, "notice": 20, "warning": 30, "error": 40}
_CRITICAL = 50


class StandIn:
    """Carries deps, the call id and the tool name under a framework's attribute names."""

    def __init__(self, kind: str, /, **attributes: Any) -> None:
        vars(self).update(attributes, _kind=kind)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        offered = ", ".join(f".{key}" for key in dir(self) if not key.startswith("_"))
        raise AttributeError(
            f"{self._kind}.{name} is not available: this tool is running outside the framework that "
            f"{self._kind} belongs to, and its toolcast stand-in has only {offered}."
        )


class DepsHolder(NamedTuple):
    """A context type that holds the deps, such as `RunContext[Deps]`.

    Attributes:
        home: The class of the object that the framework itself passes.
        attribute: Where that object holds the deps.
    """

    home: ClassName
    attribute: str

    def fill_for(self, deps_type: Any) -> Fill:
        wants_master = _MASTER_CONTEXT in lineage(deps_type)

        def fill(context: Context[Any]) -> Any:
            native, deps = context.native, context.deps
            if not is_instance(native, *self.home):
                if wants_master:
                    deps = StandIn("MasterContext", user_context=deps, get=deps.get, set=deps.__setitem__)
                held = {self.attribute: deps}
                return StandIn(
                    self.home[1], **held, tool_call_id=context.call_id, tool_name=context.tool_name
                )
            own = getattr(native, self.attribute)
            if (wants_master or deps_type is Any) and is_instance(own, *_MASTER_CONTEXT):
                deps = _holding(own, "user_context", deps)
            return _holding(native, self.attribute, deps)

        return fill


def _holding(native: Any, attribute: str, deps: Any) -> Any:
    """`native` itself, or a copy if `export` was given other deps than the run has."""
    if getattr(native, attribute) is not deps:
        native = copy.copy(native)
        object.__setattr__(native, attribute, deps)
    return native


class McpStandIn(StandIn):
    """The MCP SDK's `Context`. Its messages go to the logger `toolcast.tools.<tool name>`."""

    def __init__(self, context: Context[Any]) -> None:
        request = StandIn(
            "Context.request_context",
            lifespan_context=context.deps,
            request_id=context.call_id,
            request=None,
            meta=None,
        )
        super().__init__(
            "Context", request_context=request, request_id=context.call_id, client_id=None, _context=context
        )

    async def report_progress(
        self, progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        self._context.progress(progress, total, message)

    async def log(self, /, *args: Any, **details: Any) -> None:
        level, *rest = args or (details.pop("level"),)
        self._log(level, *rest, **details)

    async def debug(self, /, *args: Any, **details: Any) -> None:
        self._log("debug", *args, **details)

    async def info(self, /, *args: Any, **details: Any) -> None:
        self._log("info", *args, **details)

    async def warning(self, /, *args: Any, **details: Any) -> None:
        self._log("warning", *args, **details)

    async def error(self, /, *args: Any, **details: Any) -> None:
        self._log("error", *args, **details)

    def _log(
        self,
        level: str,
        /,
        message: Any = None,
        logger_name: str | None = None,
        extra: Any = None,
        **details: Any,
    ) -> None:
        import logging

        if message is None:
            message = details.pop("data", None)  # Its name from version 2 of the SDK.
        logger = logging.getLogger(f"toolcast.tools.{self._context.tool_name}")
        more = {"mcp_logger": logger_name, "mcp_extra": extra or details or None}
        logger.log(_LOG_LEVELS.get(level, _CRITICAL), "%s", message, extra=more)


class FastMcpStandIn(McpStandIn):
    """FastMCP's `Context`, whose `log` takes the message before the level."""

    @property
    def lifespan_context(self) -> Any:
        return {} if self._context.deps is None else self._context.deps

    async def log(self, message: Any, level: str | None = None, *args: Any, **details: Any) -> None:
        self._log(level or "info", message, *args, **details)


def mcp_context(context: Context[Any]) -> Any:
    native = context.native
    if is_instance(native, "mcp", "Context"):
        return native
    if is_instance(native, "fastmcp", "Context"):  # It wraps the SDK's request.
        native = getattr(native.request_context, "_srctx", None)
    if not is_instance(native, "mcp", "ServerRequestContext"):
        return McpStandIn(context)
    request = dataclasses.replace(native, lifespan_context=context.deps)
    answers = importlib.import_module("mcp_types").InputResponseRequestParams.model_validate(
        native.params or {}
    )
    return importlib.import_module("mcp.server.mcpserver").Context(
        request_context=request, input_params=answers
    )


def fastmcp_context(context: Context[Any]) -> Any:
    return context.native if is_instance(context.native, "fastmcp", "Context") else FastMcpStandIn(context)


def runnable_config(context: Context[Any]) -> Any:
    return getattr(context.native, "config", {})


class _AdkState(MutableMapping[str, Any]):
    """A session's state that also answers for `"temp:deps"`. It does not list them, since a tool may show it all."""

    def __init__(self, state: MutableMapping[str, Any] | None, deps: Any) -> None:
        self._state, self._deps = state, deps

    def __getitem__(self, key: str) -> Any:
        return self._deps if key == "temp:deps" else (self._state or {})[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._state or ())

    def __len__(self) -> int:
        return len(self._state or ())

    def __setitem__(self, key: str, value: Any) -> None:
        if self._state is None:
            raise TypeError(
                "Outside ADK there is no session. Give the deps a dict named `state` to keep this in."
            )
        self._state[key] = value

    def __delitem__(self, key: str) -> None:
        del (self._state or {})[key]

    def to_dict(self) -> dict[str, Any]:
        return dict(self)


def adk_context(context: Context[Any]) -> Any:
    native, deps = context.native, context.deps
    if not is_instance(native, "google.adk", "Context"):
        kept = deps.get("state") if isinstance(deps, Mapping) else getattr(deps, "state", None)
        state = _AdkState(kept if isinstance(kept, MutableMapping) else None, deps)
        return StandIn("ToolContext", state=state, function_call_id=context.call_id)
    if native.state.get("temp:deps") is deps:
        return native
    return _holding(native, "_state", _holding(native.state, "_value", _AdkState(native.state._value, deps)))


def function_invocation_context(context: Context[Any]) -> Any:
    """Agent Framework's, which has the deps in its `kwargs`."""
    native, deps = context.native, context.deps
    if not is_instance(native, "agent_framework", "FunctionInvocationContext"):
        return StandIn(
            "FunctionInvocationContext",
            kwargs={**(deps if isinstance(deps, Mapping) else {}), "deps": deps},
            metadata={"call_id": context.call_id},
            function=StandIn("FunctionInvocationContext.function", name=context.tool_name),
            session=None,
        )
    if native.kwargs.get("deps") is deps:
        return native
    return _holding(native, "kwargs", {**native.kwargs, "deps": deps})
