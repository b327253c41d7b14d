"""Each library's own way from a function to a tool, and from JSON arguments to the text for the model.

Every side goes through its narrowest public interface, with no agent loop around it. Where a library raises
on a bad call, the exception's text is the answer, as its own loop would make it.
"""

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, get_type_hints

import agents
import anthropic
import fastmcp.tools
import langchain_core.tools
import pydantic
import pydantic_ai
from agents.tool_context import ToolContext
from mcp.server.mcpserver.tools import Tool as McpTool
from pydantic_ai.models.test import TestModel
from pydantic_core import from_json, to_json
from typing_extensions import TypedDict

import toolcast
from benchmarks.rows import FLOOR, OURS

Function = Callable[..., Any]
Caller = Callable[[Any], Awaitable[str]]

DEPS = {"shop": "Leeds"}
OPENAI_CONTEXT = ToolContext(DEPS, tool_name="tool", tool_call_id="call_1", tool_arguments="{}")
RUN_CONTEXT = pydantic_ai.RunContext(deps=DEPS, model=TestModel(), usage=pydantic_ai.RunUsage())


class Defined(NamedTuple):
    """What the model is told about a tool, and a way to call it with JSON text or a dict."""

    description: str | None
    schema: dict[str, Any]
    call: Caller


def _parsed(arguments: Any, parse: Function = from_json) -> Any:
    """For a library whose tools take a dict. `parse` is the parser that it reads its own traffic with."""
    return parse(arguments) if type(arguments) is str else arguments


def callable_of(item: toolcast.Tool, deps: Any = None) -> Caller:
    async def call(arguments: Any) -> str:
        return (await item.invoke(arguments, deps=deps)).text

    return call


async def _toolcast(fn: Function, deps: Any = None, **options: Any) -> Defined:
    item = toolcast.tool(fn, **options)
    return Defined(item.description, item.input_schema, callable_of(item, deps))


async def _anthropic(fn: Function) -> Defined:
    is_async = inspect.iscoroutinefunction(fn)
    item: Any = anthropic.beta_async_tool(fn) if is_async else anthropic.beta_tool(fn)

    async def call(arguments: Any) -> str:
        try:
            value = item.call(_parsed(arguments, json.loads))
            value = await value if is_async else value
        except Exception as error:
            return repr(error)
        # Its tools must return text, so this line is the user's own.
        return value if type(value) is str else json.dumps(value, default=pydantic.BaseModel.model_dump)

    return Defined(item.description, item.to_dict()["input_schema"], call)


async def _openai_agents(fn: Function, **options: Any) -> Defined:
    item = agents.function_tool(fn, **options)

    async def call(arguments: Any) -> str:
        text = arguments if type(arguments) is str else to_json(arguments).decode()
        return str(await item.on_invoke_tool(OPENAI_CONTEXT, text))

    return Defined(item.description, item.params_json_schema, call)


async def _pydantic_ai(fn: Function, **options: Any) -> Defined:
    toolset = pydantic_ai.FunctionToolset([fn], max_retries=1, **options)
    [(name, item)] = (await toolset.get_tools(RUN_CONTEXT)).items()
    validator = item.args_validator

    async def call(arguments: Any) -> str:
        try:
            validate = validator.validate_json if type(arguments) is str else validator.validate_python
            value = await toolset.call_tool(name, validate(arguments), RUN_CONTEXT, item)
        except pydantic.ValidationError as error:
            details = error.errors(include_url=False, include_context=False)
            return pydantic_ai.ToolReturnPart(name, details, "1", outcome="retried").model_response_str()
        except Exception as error:
            return pydantic_ai.ToolReturnPart(name, str(error), "1", outcome="failed").model_response_str()
        return pydantic_ai.ToolReturnPart(name, value, "1").model_response_str()

    return Defined(item.tool_def.description, item.tool_def.parameters_json_schema, call)


async def _mcp(fn: Function) -> Defined:
    item = McpTool.from_function(fn, structured_output=False)

    async def call(arguments: Any) -> str:
        try:
            result: Any = await item.run(_parsed(arguments), None, convert_result=True)  # type: ignore[call-overload]
        except Exception as error:
            return str(error)
        return "".join([block.text for block in result.content])

    return Defined(item.description, item.parameters, call)


async def _fastmcp(fn: Function) -> Defined:
    item = fastmcp.tools.Tool.from_function(fn, output_schema=None)

    async def call(arguments: Any) -> str:
        try:
            result: Any = await item.run(_parsed(arguments))
        except Exception as error:
            return str(error)
        return "".join([block.text for block in result.content])

    return Defined(item.description, item.parameters, call)


async def _langchain(fn: Function) -> Defined:
    item: Any = langchain_core.tools.tool(fn, parse_docstring=True, error_on_invalid_docstring=False)

    async def call(arguments: Any) -> str:
        request = {"type": "tool_call", "name": item.name, "id": "1", "args": _parsed(arguments, json.loads)}
        try:
            return str((await item.ainvoke(request)).content)
        except Exception as error:
            return str(error)

    return Defined(item.description, item.tool_call_schema.model_json_schema(), call)


async def _floor(fn: Function) -> Defined:
    """One validator and nothing else: no docstring, no defaults in the schema, no errors, no limits."""
    hints = get_type_hints(fn, include_extras=True)
    del hints["return"]
    adapter: Any = pydantic.TypeAdapter(TypedDict("Arguments", hints, total=False))  # type: ignore[operator]
    validator = adapter.validator

    async def call(arguments: Any) -> str:
        validate = validator.validate_json if type(arguments) is str else validator.validate_python
        value = await fn(**validate(arguments))
        return value if type(value) is str else to_json(value).decode()

    return Defined(None, adapter.json_schema(), call)


PEERS: dict[str, Callable[..., Awaitable[Defined]]] = {
    "Anthropic SDK": _anthropic,
    "pydantic-ai": _pydantic_ai,
    "openai-agents": _openai_agents,
    "MCP SDK": _mcp,
    "FastMCP": _fastmcp,
    "LangChain": _langchain,
}
LIBRARIES: dict[str, Callable[..., Awaitable[Defined]]] = {OURS: _toolcast, **PEERS, FLOOR: _floor}
