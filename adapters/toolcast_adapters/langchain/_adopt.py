"""A LangChain tool as a neutral one."""

import dataclasses
import inspect
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn, get_origin, overload

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, BaseToolkit, StructuredTool
from langchain_core.tools import Tool as SimpleTool
from langchain_core.tools.base import get_all_basemodel_annotations
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, ValidationError, field_serializer

from toolcast import Context, DefinitionError, Result, Tool, ToolError, Toolset
from toolcast.adapting import result_of
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters._shared.mcp_wire import hints_of
from toolcast_adapters._shared.metadata import read_metadata
from toolcast_adapters._shared.round_trip import export_of
from toolcast_adapters.langchain._current_call import CURRENT

# Without a `coroutine`, each of these only sends the sync code to a thread.
_THREADED = (BaseTool._arun, StructuredTool._arun, SimpleTool._arun)


@overload
def adopt(native: BaseTool, *, name: str | None = None) -> Tool: ...
@overload
def adopt(native: BaseToolkit | Iterable[BaseTool | BaseToolkit], *, name: str | None = None) -> Toolset: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """A LangChain tool as a tool. A toolkit, or a list of tools, as a toolset.

    A tool's `ToolRuntime` carries the deps, and each `InjectedToolArg` is a field of them.

    Args:
        native: Any `BaseTool`, a toolkit, or a list of those.
        name: In place of the tool's own name, or for the toolset.
    """
    if isinstance(native, BaseToolkit) or is_collection(native):
        return adopt_all(_tools_in(native), _adopt_one, name=name)
    return _adopt_one(native, name)


def _tools_in(native: Any) -> list[Any]:
    if isinstance(native, BaseToolkit):
        return [*native.get_tools()]
    if not is_collection(native):
        return [native]
    return [
        item
        for part in (native.values() if isinstance(native, Mapping) else native)
        for item in _tools_in(part)
    ]


def _adopt_one(native: Any, name: str | None) -> Tool:
    if not isinstance(native, BaseTool):
        raise DefinitionError(
            f"adopt takes a LangChain BaseTool, not {native!r}. For a function, use tool()."
        )
    name = name or native.name
    if export := export_of(native):
        return export.adopt(name)
    schema = _visible_schema(native)
    declared, hidden = _hidden_parameters(native)
    runtimes = [key for key, hint in hidden.items() if (get_origin(hint) or hint) is ToolRuntime]
    runner = _without_dumping(native, runtimes)

    def request(arguments: dict[str, Any], ctx: Context[Any]) -> Any:
        for key in runtimes:
            arguments[key] = _runtime(ctx)
        return {"type": "tool_call", "name": native.name, "id": ctx.call_id or "call", "args": arguments}

    def refuse(error: ValidationError) -> NoReturn:
        if error.title != declared:
            raise error  # From the tool's body, so it is a crash.
        raise ToolError.invalid(name, error, schema) from error

    def run(arguments: dict[str, Any], toolcast_context_: Context, **injected: Any) -> Any:
        try:
            return _read_answer(
                runner.invoke(request(arguments | injected, toolcast_context_)), toolcast_context_
            )
        except ValidationError as error:
            refuse(error)

    async def run_async(arguments: dict[str, Any], toolcast_context_: Context, **injected: Any) -> Any:
        try:
            return _read_answer(
                await runner.ainvoke(request(arguments | injected, toolcast_context_)), toolcast_context_
            )
        except ValidationError as error:
            refuse(error)

    # A sync tool stays sync, so that the core knows that a timeout cannot stop it.
    is_sync = type(native)._arun in _THREADED and not getattr(native, "coroutine", None)
    handler: Any = run if is_sync else run_async

    # The other injected parameters join the handler's signature, so that toolcast fills them as its own.
    parameters = list(inspect.signature(handler).parameters.values())[:2]
    fields = getattr(native.args_schema, "model_fields", {})
    for key in (key for key in hidden if key not in runtimes):
        parameter = inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, annotation=hidden[key])
        if key in fields and not fields[key].is_required():
            parameter = parameter.replace(default=fields[key].get_default(call_default_factory=True))
        parameters.append(parameter)
    handler.__signature__ = inspect.Signature(parameters)
    return Tool.from_schema(
        handler,
        name=name,
        description=native.description,
        input_schema=schema,
        deferred=(native.extras or {}).get("defer_loading") is True,
        return_direct=native.return_direct,
        **_labels(native),
    )


def _labels(native: BaseTool) -> dict[str, Any]:
    metadata = native.metadata or {}
    # LangChain's MCP adapters keep MCP's hints in the metadata.
    labels = read_metadata({key: value for key, value in metadata.items() if not key.endswith("Hint")})
    return {**labels, "tags": [*labels.get("tags", ()), *(native.tags or ())], **hints_of(metadata)}


def _hidden_parameters(native: BaseTool) -> tuple[str | None, dict[str, Any]]:
    """The title of the tool's own validation errors, and the hints of its injected parameters."""
    if isinstance(native.args_schema, dict):
        return None, {}
    model = native.get_input_schema()
    shown = get_all_basemodel_annotations(native.tool_call_schema)
    hidden = {key: hint for key, hint in get_all_basemodel_annotations(model).items() if key not in shown}
    return getattr(model, "model_config", {}).get("title") or model.__name__, hidden


def _visible_schema(native: BaseTool) -> dict[str, Any]:
    visible: Any = native.tool_call_schema
    if not isinstance(visible, dict):
        if native.args_schema is not None and issubclass(visible, BaseModel):
            visible = visible.model_json_schema()
        else:  # A single-input tool, a subclass with only `_run`, or a pydantic 1 model.
            visible = convert_to_openai_tool(native)["function"]["parameters"]
        visible = {"additionalProperties": False, **visible}
    return {key: value for key, value in visible.items() if key not in ("title", "description")}


def _without_dumping(native: BaseTool, runtimes: list[str]) -> BaseTool:
    """LangChain dumps the arguments to list their names. With a bare `ToolRuntime`, that prints the deps."""
    model: Any = native.args_schema
    keys = [key for key in runtimes if key in getattr(model, "model_fields", ())]
    if not keys or type(native) is not StructuredTool:  # A subclass may keep state, which a copy would split.
        return native
    skip = {"skip_runtime": field_serializer(*keys)(lambda self, value: None), "__module__": model.__module__}
    return native.model_copy(update={"args_schema": type(model)(model.__name__, (model,), skip)})


def _runtime(ctx: Context[Any]) -> ToolRuntime[Any, Any]:
    if isinstance(ctx.native, ToolRuntime):
        return dataclasses.replace(ctx.native, context=ctx.deps)

    def write(chunk: Any) -> None:
        ctx.progress(0, None, str(chunk))

    return ToolRuntime(
        state={}, context=ctx.deps, config={}, stream_writer=write, tool_call_id=ctx.call_id, store=None
    )


def _read_answer(message: Any, ctx: Context[Any]) -> Any:
    """A result whose value is the message's artifact, or else its content. A `Command` stays as it is."""
    if not isinstance(message, ToolMessage):
        return message
    read, value = result_of(message), message.content if message.artifact is None else message.artifact
    if (current := CURRENT.get(None)) and current.id == ctx.call_id:  # At home, the whole message goes on.
        current.adopted = value, message
    return Result(read.content, read.is_error, value)
