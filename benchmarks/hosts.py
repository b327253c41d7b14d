"""Calls a tool from where each framework's own loop would call it, whoever made the tool."""

import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import claude_agent_sdk
import mcp
from claude_agent_sdk._internal.sdk_mcp_bridge import SdkMcpBridge
from pydantic_core import from_json

from benchmarks.libraries import OPENAI_CONTEXT, Caller, Function


@asynccontextmanager
async def openai_agents(tools: Any, name: str) -> AsyncIterator[Caller]:
    [item] = tools

    async def call(arguments: str) -> Any:
        return await item.on_invoke_tool(OPENAI_CONTEXT, arguments)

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


def claude_server(fn: Function, schema: dict[str, Any], block: Function | None = None) -> Any:
    """The Claude Agent SDK's own server. It reads no signature, so it is handed the schema."""

    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        value = await fn(**arguments)
        return {"content": [block(value) if block else {"type": "text", "text": value}]}

    item = claude_agent_sdk.tool(fn.__name__, fn.__doc__ or "", schema)(handler)
    return claude_agent_sdk.create_sdk_mcp_server("bench", tools=[item])
