"""Tools as LangChain's `BaseTool`."""

import contextvars
import dataclasses
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolRuntime
from pydantic import Field

from toolcast import Approve, Context, OnProgress, Result, Tool, Tools
from toolcast.adapting import Host, cut
from toolcast.dialects import Dialect
from toolcast_adapters._shared.metadata import metadata_of
from toolcast_adapters._shared.not_run import call_it_alone, cut_off, in_other_namespace
from toolcast_adapters._shared.round_trip import Export
from toolcast_adapters.langchain._approval import approval_settings, is_repeated
from toolcast_adapters.langchain._current_call import CURRENT, CurrentCall, runtime_in_own_node
from toolcast_adapters.langchain._outputs import output_of
from toolcast_adapters.langchain._responses import is_finished, namespace_of

_RUNTIME = "toolcast_runtime_"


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
    if dialect and dialect.recursion != "never":
        # LangChain inlines each `$ref`, and writes `{}` where a type holds itself. Strict modes refuse that.
        dialect = dataclasses.replace(dialect, recursion="never")
    host = Host(
        tools,
        dialect=dialect,
        deps=deps,
        approve=approve,
        on_progress=on_progress,
        passthrough=(GraphBubbleUp,),
    )
    return [
        ExportedTool(
            name=name,
            description=item.description,
            args_schema=item.input_schema,
            return_direct=item.return_direct,
            tags=sorted(item.tags) or None,
            metadata=metadata_of(item, with_tags=False) or None,
            extras={"defer_loading": True} if item.deferred else None,
            origin=Export(host.originals[name], host),
        )
        for name, item in host.tools.items()
    ]


class ExportedTool(BaseTool):
    """One tool of an export."""

    origin: Any = Field(exclude=True, repr=False)  # A field, so that it survives `model_copy`.

    @property
    def _toolcast_export(self) -> Any:
        """For `export_of`."""
        return self.origin

    @staticmethod
    def func(toolcast_runtime_: ToolRuntime) -> None:
        """Never called. `ToolNode` reads its hints to learn under which key to pass the runtime."""

    def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        tool_input, token = _enter(tool_input, kwargs.get("tool_call_id"))
        try:
            return super().run(tool_input, *args, **kwargs)
        finally:
            CURRENT.reset(token)

    async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        tool_input, token = _enter(tool_input, kwargs.get("tool_call_id"))
        try:
            return await super().arun(tool_input, *args, **kwargs)
        finally:
            CURRENT.reset(token)

    def _run(self, /, **arguments: Any) -> Any:
        (item, host), current = self.origin, CURRENT.get()
        response = current.response()
        refusal = _refusal(item.name, host, current, response)
        if is_repeated(current):
            result = refusal or _refused_again(item, host, arguments, current)
        elif refusal:
            result = Host.wait(host.refuse(item.name, refusal, **_about(current)))
        else:
            result = host.call_sync(item.name, arguments, **_settings(item, host, current, is_async=False))
        return output_of(result, self.name, current, response)

    async def _arun(self, /, **arguments: Any) -> Any:
        (item, host), current = self.origin, CURRENT.get()
        response = current.response()
        refusal = _refusal(item.name, host, current, response)
        if is_repeated(current):
            result = refusal or _refused_again(item, host, arguments, current)
        elif refusal:
            result = await host.refuse(item.name, refusal, **_about(current))
        else:
            result = await host.call(item.name, arguments, **_settings(item, host, current, is_async=True))
        return output_of(result, self.name, current, response)


def _enter(tool_input: Any, call_id: str | None) -> tuple[Any, contextvars.Token[CurrentCall]]:
    """The model's arguments without the runtime, which goes into `CURRENT`."""
    runtime: Any
    if isinstance(tool_input, dict) and isinstance(tool_input.get(_RUNTIME), ToolRuntime):
        tool_input = dict(tool_input)
        runtime = tool_input.pop(_RUNTIME)
    else:
        runtime = runtime_in_own_node(call_id)
    return tool_input, CURRENT.set(CurrentCall(call_id, runtime))


def _refusal(name: str, host: Host, current: CurrentCall, response: AIMessage | None) -> Result | None:
    """LangChain runs a call whatever ended the response, and whichever namespace it names."""
    if response is None:
        return None
    if namespace_of(response, current.id) not in (None, name, host.tools.name):
        return in_other_namespace(name)
    return None if is_finished(response) else cut_off(name)


def _refused_again(item: Tool, host: Host, arguments: Any, current: CurrentCall) -> Result:
    """What a call got before the pause of its batch. The observers were told then."""
    about = _about(current)
    deps = about["deps"] if host.deps is None else host.deps
    call = host.tools.prepare(item.name, arguments, Context(deps, current.id, item.name, current.runtime))
    result = call if isinstance(call, Result) else Result(call_it_alone(call.tool.name), is_error=True)
    return cut(result, item.max_result_chars) if item.max_result_chars else result


def _about(current: CurrentCall) -> dict[str, Any]:
    runtime = current.runtime
    return {"call_id": current.id, "native": runtime, "deps": runtime.context if runtime else None}


def _settings(item: Tool, host: Host, current: CurrentCall, *, is_async: bool) -> dict[str, Any]:
    """The keywords for `Host.call`."""
    settings, runtime = _about(current), current.runtime
    if runtime and item.context_parameters:

        def write(done: float, total: float | None, message: str | None) -> None:
            progress = {"done": done, "total": total, "message": message}
            runtime.stream_writer({"tool": item.name, "call_id": current.id, **progress})

        settings["on_progress"] = write
    return settings | approval_settings(current, may_ask=host.may_ask(item), is_async=is_async)
