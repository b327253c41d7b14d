"""LangChain and LangGraph.

Deps are the runtime's `context`. Approval is an `interrupt`, which needs a checkpointer: resume it with
`Command(resume=True)`. Progress goes to the stream writer. `Context.native` is the `ToolRuntime`.
"""

import contextvars
from typing import Any

from pydantic import Field

from toolcast import Approve, Call, Host, Media, OnProgress, Result, Tools, Toolset
from toolcast.adapting import call_it_alone
from toolcast.dialects import Dialect
from toolcast_adapters._shared.extras import needs
from toolcast_adapters._shared.media_types import IMAGES_AND_PDF, pdf_name
from toolcast_adapters._shared.round_trip import Export

with needs("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import BaseTool
    from langgraph.config import get_config
    from langgraph.constants import CONFIG_KEY_CHECKPOINTER
    from langgraph.errors import GraphBubbleUp
    from langgraph.prebuilt import ToolRuntime
    from langgraph.runtime import get_runtime
    from langgraph.types import Command, interrupt

    from toolcast_adapters.langchain._adopt import adopt

__all__ = ["HideDisabled", "adopt", "export"]

_RUNTIME = "toolcast_runtime_"
# LangChain hands `_run` nothing but the model's arguments, so the call's id and runtime travel beside it.
_CURRENT: contextvars.ContextVar[tuple[str | None, Any]] = contextvars.ContextVar("toolcast call")


def export(
    tools: Tools,
    *,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[BaseTool]:
    """Tools for `create_agent`, `ToolNode` or `bind_tools`, sync and async.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: A dialect for the model's provider. By default the schemas are neutral.
        deps: In place of the runtime's `context`.
        approve: Decides about approval, in place of an interrupt.
        on_progress: Hears progress, as the stream writer also does.
    """
    host = Host(deps=deps, approve=approve, on_progress=on_progress, passthrough=(GraphBubbleUp,))
    group = Toolset.of(tools)
    return [
        _Exported(
            name=name,
            description=item.description,
            args_schema=item.input_schema,
            extras={"defer_loading": True} if item.deferred else None,
            source=(item, host),
            origin=Export(group[name], host),
        )
        for name, item in (group.in_dialect(dialect) if dialect else group).items()
    ]


class HideDisabled(AgentMiddleware[Any, Any]):
    """For `create_agent(middleware=...)`: keeps the tools that are not `enabled` out of each model request."""

    def wrap_model_call(self, request: ModelRequest[Any], handler: Any) -> Any:
        return handler(self._narrowed(request))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Any) -> Any:
        return await handler(self._narrowed(request))

    @staticmethod
    def _narrowed(request: ModelRequest[Any]) -> ModelRequest[Any]:
        def offered(native: Any) -> bool:
            if not isinstance(native, _Exported):
                return True
            item, host = native.source
            return bool(host.offers(item, request.runtime, request.runtime.context))

        return request.override(tools=[*filter(offered, request.tools)])


class _Exported(BaseTool):
    source: Any = Field(exclude=True, repr=False)
    origin: Any = Field(exclude=True, repr=False)  # For `adopt`.

    @staticmethod
    def func(toolcast_runtime_: ToolRuntime) -> None:
        """Never called. `ToolNode` reads its hints to learn under which key to pass the runtime."""

    def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        tool_input, token = _enter(tool_input, kwargs)
        try:
            return super().run(tool_input, *args, **kwargs)
        finally:
            _CURRENT.reset(token)

    async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        tool_input, token = _enter(tool_input, kwargs)
        try:
            return await super().arun(tool_input, *args, **kwargs)
        finally:
            _CURRENT.reset(token)

    def _run(self, /, **arguments: Any) -> Any:
        call, ask = self._prepare(arguments)
        return self._message(self.source[1].run_sync(call, ask=ask))

    async def _arun(self, /, **arguments: Any) -> Any:
        call, ask = self._prepare(arguments)
        return self._message(await self.source[1].run(call, ask=ask))

    def _prepare(self, arguments: dict[str, Any]) -> tuple[Call | Result, Approve | None]:
        (item, host), (call_id, runtime) = self.source, _CURRENT.get()
        if (runtime := runtime or _graph_runtime(call_id)) is None:
            return item.prepare(arguments, host.context(item.name, call_id)), None

        def write(done: float, total: float | None, message: str | None) -> None:
            report = {"tool": item.name, "call_id": call_id, "done": done, "total": total, "message": message}
            runtime.stream_writer(report)

        context = host.context(
            item.name, call_id, runtime, runtime.context, write if item.context_parameters else None
        )
        return item.prepare(arguments, context), _interrupt if item.approval and _can_pause(runtime) else None

    def _message(self, result: Result) -> Any:
        if isinstance(result.value, (Command, ToolMessage)):
            return result.value
        content: Any = [*map(_block, result.content_for(IMAGES_AND_PDF))] if result.has_media else result.text
        if (call_id := _CURRENT.get()[0]) is None:
            return content
        return ToolMessage(
            content, tool_call_id=call_id, name=self.name, status="error" if result.is_error else "success"
        )


def _enter(tool_input: Any, options: dict[str, Any]) -> tuple[Any, contextvars.Token[Any]]:
    runtime = None
    if isinstance(tool_input, dict) and isinstance(tool_input.get(_RUNTIME), ToolRuntime):
        tool_input = dict(tool_input)
        runtime = tool_input.pop(_RUNTIME)
    return tool_input, _CURRENT.set((options.get("tool_call_id"), runtime))


def _graph_runtime(call_id: str | None) -> ToolRuntime[Any, Any] | None:
    """The runtime for a tool that a user's own node invokes, which has no state and no `tools`."""
    try:
        graph = get_runtime()
    except (RuntimeError, KeyError):
        return None
    if graph is None:
        return None
    return ToolRuntime({}, graph.context, get_config(), graph.stream_writer, call_id, graph.store)


def _has_own_task(runtime: Any) -> bool:
    """Whether a `Send` or a `@task` started this work, as `create_agent` does for each call."""
    return "__pregel_push" in runtime.config.get("metadata", {}).get("langgraph_triggers", ())


def _can_pause(runtime: Any) -> bool:
    # A user's own node would run again from its start, with whatever else it has called by then.
    saved = runtime.config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER)
    return saved not in (None, False) and (bool(runtime.tools) or _has_own_task(runtime))


async def _interrupt(call: Call) -> bool:
    name, context = call.tool.name, call.context
    if not (_has_own_task(context.native) or _runs_alone(context.native, context.call_id)):
        await call_it_alone(call)
    return interrupt({"tool": name, "call_id": context.call_id, "arguments": call.shown}) is True


def _runs_alone(runtime: Any, call_id: str | None) -> bool:
    """Whether no other call of a plain `ToolNode`'s batch can run or interrupt.

    The batch is one task. A resume runs all of it again, and answers go to interrupts in whichever order those
    come. So only the first call may ask, and only if each of the others will be refused here.
    """
    sources = (native.source for native in runtime.tools if isinstance(native, _Exported))
    held_back = {item.name for item, host in sources if item.approval is True and host.approve is None}
    state = runtime.state
    values = (
        [state] if isinstance(state, list) else (state if isinstance(state, dict) else vars(state)).values()
    )
    for message in (m for held in values if isinstance(held, list) for m in reversed(held)):
        calls = getattr(message, "tool_calls", None) or []
        if any(call["id"] == call_id for call in calls):
            return calls[0]["id"] == call_id and all(call["name"] in held_back for call in calls[1:])
    return True


def _block(block: str | Media) -> dict[str, Any]:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    kind = "image" if block.media_type.startswith("image/") else "file"
    named = {"filename": pdf_name(block)} if kind == "file" else {}
    return {"type": kind, "base64": block.base64, "mime_type": block.media_type, **named}
