"""Calls a tool from where each framework's own loop would call it, whoever made the tool."""

import dataclasses
import inspect
import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import agents
import anyio.to_thread
import claude_agent_sdk
import mcp
import pydantic_ai as ai
from claude_agent_sdk._internal.sdk_mcp_bridge import SdkMcpBridge
from pydantic import BaseModel
from pydantic_ai.exceptions import ToolFailedError, ToolRetryError
from pydantic_ai.tool_manager import ToolManager
from pydantic_core import from_json

from benchmarks.libraries import OPENAI_CONTEXT, RUN_CONTEXT, Caller, Function


@asynccontextmanager
async def openai_agents(tools: Any, name: str) -> AsyncIterator[Caller]:
    [item] = tools

    async def call(arguments: str) -> Any:
        output = await item.on_invoke_tool(OPENAI_CONTEXT, arguments)
        return output if type(output) is str else _openai_output(output)

    yield call


def _openai_output(output: Any) -> Any:
    first = output[0] if isinstance(output, list) else output
    return first.image_url if isinstance(first, agents.ToolOutputImage) else str(output)


@asynccontextmanager
async def pydantic_ai(tools: Any, name: str) -> AsyncIterator[Caller]:
    toolset = ai.FunctionToolset(tools, max_retries=1)
    manager = await ToolManager(toolset).for_run_step(dataclasses.replace(RUN_CONTEXT))

    async def call(arguments: str) -> Any:
        try:
            value = await manager.handle_call(ai.ToolCallPart(name, arguments, "1"))
        except ToolRetryError as error:
            return error.tool_retry.model_response_str()  # type: ignore[union-attr]
        except ToolFailedError as error:
            return error.tool_failed.model_response_str()
        part: Any = ai.ToolReturnPart(name, value, "1")
        return part.files[0].base64 if part.files else part.model_response_str()

    yield call


@asynccontextmanager
async def langchain(tools: Any, name: str) -> AsyncIterator[Caller]:
    [item] = tools

    async def call(arguments: str) -> Any:
        try:
            message = await item.ainvoke(
                {"type": "tool_call", "name": name, "id": "1", "args": from_json(arguments)}
            )
        except ValueError as error:
            return str(error)
        return message.content if type(message.content) is str else message.content[0]["base64"]

    yield call


@asynccontextmanager
async def mcp_client(server: Any, name: str) -> AsyncIterator[Caller]:
    """The SDK's client, connected in process."""
    async with mcp.Client(server) as client:
        await client.list_tools()

        async def call(arguments: str) -> Any:
            blocks: Any = (await client.call_tool(name, from_json(arguments))).content
            return blocks[0].data if blocks[0].type == "image" else "".join([block.text for block in blocks])

        yield call


@asynccontextmanager
async def claude(server: Any, name: str) -> AsyncIterator[Caller]:
    """The SDK's bridge, which is where the messages of Claude's CLI enter the process."""
    bridge, ids = SdkMcpBridge("bench", server["instance"]), itertools.count()

    def send(method: str, params: dict[str, Any]) -> Any:
        return bridge.handle({"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params})

    async def call(arguments: str) -> Any:
        answer = await send("tools/call", {"name": name, "arguments": from_json(arguments)})
        [block] = answer["result"]["content"]
        return block.get("text") or block["data"]

    client = {"name": "bench", "version": "1"}
    try:
        await send("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        await bridge.handle({"jsonrpc": "2.0", "method": "notifications/initialized"})
        yield call
    finally:
        await bridge.aclose()


def claude_server(fn: Function, schema: dict[str, Any]) -> Any:
    """The Claude Agent SDK's own server. It reads no signature, so it is handed the schema."""
    is_async = inspect.iscoroutinefunction(fn)

    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        value = await fn(**arguments) if is_async else await anyio.to_thread.run_sync(lambda: fn(**arguments))
        if type(value) is not dict:
            value = {
                "type": "text",
                "text": value if type(value) is str else json.dumps(value, default=BaseModel.model_dump),
            }
        return {"content": [value]}

    item = claude_agent_sdk.tool(fn.__name__, fn.__doc__ or "", schema)(handler)
    return claude_agent_sdk.create_sdk_mcp_server("bench", tools=[item])
