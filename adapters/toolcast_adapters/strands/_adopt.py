"""A Strands tool as a neutral one."""

import contextlib
import copy
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from types import ModuleType
from typing import Any, overload

from pydantic import ValidationError
from strands.interrupt import InterruptException
from strands.middleware import ToolResultEvent
from strands.tools.decorator import DecoratedFunctionTool
from strands.tools.loader import load_tools_from_module
from strands.types._events import ToolInterruptEvent, ToolStreamEvent
from strands.types.tools import AgentTool, ToolContext, ToolResultBlock, ToolUse

from toolcast import Context, DefinitionError, Result, Tool, ToolError, Toolset, adapting
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters._shared.mcp_wire import hints_of
from toolcast_adapters._shared.round_trip import export_of


@overload
def adopt(native: AgentTool, *, name: str | None = None) -> Tool: ...
@overload
def adopt(  # type: ignore[overload-cannot-match, unused-ignore]
    native: ModuleType | Iterable[AgentTool | ModuleType], *, name: str | None = None
) -> Toolset: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """A Strands tool as a tool. A module of tools, or a list of tools and modules, as a toolset.

    A tool's `ToolContext` has the deps in `invocation_state["deps"]`. Outside Strands, it and `agent` are stand-ins.

    Args:
        native: Any `AgentTool`, a module such as `strands_tools.file_read`, or a list.
        name: In place of the tool's own name, or for the toolset.
    """
    if isinstance(native, AgentTool):
        return _adopt_one(native, name)
    return adopt_all(_tools_in(native), _adopt_one, name=name, name_of=attrgetter("tool_name"))


def _tools_in(source: Any) -> Iterator[AgentTool]:
    if isinstance(source, AgentTool):
        yield source
    elif isinstance(source, ModuleType):
        try:
            yield from load_tools_from_module(source, source.__name__.rpartition(".")[2])
        except (AttributeError, TypeError) as error:
            raise DefinitionError(f"The module {source.__name__} has no Strands tools.") from error
    elif is_collection(source):
        for each in source.values() if isinstance(source, Mapping) else source:
            yield from _tools_in(each)
    else:
        raise DefinitionError(
            f"adopt takes a Strands tool or a module of them, not {source!r}. For a function, use tool()."
        )


def _adopt_one(native: AgentTool, name: str | None) -> Tool:
    name = name or native.tool_name
    if export := export_of(native):
        return export.adopt(name)
    spec = native.tool_spec
    schema = {"type": "object", **spec["inputSchema"].get("json", spec["inputSchema"])}
    if isinstance(native, DecoratedFunctionTool):  # It would drop a misspelt argument, and run without.
        schema.setdefault("additionalProperties", False)

    async def handler(arguments: dict[str, Any], ctx: Context, tool_context: ToolContext) -> Result:
        use: ToolUse = {"toolUseId": ctx.call_id or "call", "name": native.tool_name, "input": arguments}
        tool_context = copy.copy(tool_context)
        tool_context.tool_use = use
        async with adapting.unstoppable():  # Strands runs a sync tool in a thread.
            end = await _run(native, tool_context, ctx)
        if isinstance(end.exception, ValueError):  # Strands' way for a tool to refuse its input.
            cause = end.exception.__cause__
            if isinstance(cause, ValidationError) and str(end.exception).startswith("Validation failed"):
                raise ToolError.invalid(name, cause, schema) from cause
            raise ToolError(str(end.exception)) from end.exception
        if end.exception is not None:
            raise end.exception
        answer = end.tool_result
        read = adapting.result_of(ToolResultBlock("", answer["status"], answer.get("content", [])))
        return Result(read.content, read.is_error, answer)

    return Tool.from_schema(
        handler,
        name=name,
        description=spec["description"],
        input_schema=schema,
        **hints_of(spec.get("annotations") or {}),
    )


async def _run(native: AgentTool, context: ToolContext, ctx: Context[Any]) -> ToolResultEvent:
    """Reads a tool's stream as Strands does: the last event is the result, and the others are progress."""
    state = {**context.invocation_state, "agent": context.agent}
    last: Any = {"status": "error", "content": [{"text": f"{ctx.tool_name} gave no result."}]}
    done = 0
    async with contextlib.aclosing(native.stream(context.tool_use, state, _tool_context=context)) as events:
        async for last in events:
            if isinstance(last, ToolResultEvent):
                return last
            if isinstance(last, ToolInterruptEvent):
                raise InterruptException(last.interrupts[0])
            data = last["tool_stream_event"]["data"] if isinstance(last, ToolStreamEvent) else last
            ctx.progress(done := done + 1, None, data if isinstance(data, str) else None)
    return ToolResultEvent(last)
