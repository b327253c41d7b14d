"""The headline targets: define, start, call, call inside a framework, and schema tokens."""

import json
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from typing import Any

import agents
import fastmcp
from mcp.server.mcpserver import MCPServer

from benchmarks import hosts
from benchmarks.catalogue import Kind, catalogue
from benchmarks.libraries import LIBRARIES
from benchmarks.processes import race_processes
from benchmarks.rows import FLOOR, OURS, Row, Target
from benchmarks.timing import Check, Plan, race, turns, verify
from benchmarks.tokens import count_tokens
from benchmarks.workloads import FOUND, LOADED, ROWS, SEARCH, load, search
from toolcast import tool
from toolcast_adapters import claude, mcp, openai_agents

_SCRIPT = '''{imports}

def search(query: str, limit: int = 10, tags: list[str] | None = None) -> str:
    """Search the catalogue.

    Args:
        query: What to look for.
        limit: The most results to give.
        tags: Tags that each result must have.
    """

print({schema})
'''
_STARTS = {
    OURS: ("from toolcast import tool", "tool(search).input_schema"),
    "Anthropic SDK": ("from anthropic import beta_tool", "beta_tool(search).input_schema"),
    "pydantic-ai": ("from pydantic_ai import Tool", "Tool(search).tool_def.parameters_json_schema"),
    "openai-agents": ("from agents import function_tool", "function_tool(search).params_json_schema"),
    "MCP SDK": ("from mcp.server.mcpserver.tools import Tool", "Tool.from_function(search).parameters"),
    "FastMCP": ("from fastmcp.tools import Tool", "Tool.from_function(search).parameters"),
    "LangChain": (
        "from langchain_core.tools import tool",
        "tool(search).tool_call_schema.model_json_schema()",
    ),
    FLOOR: ("from pydantic import TypeAdapter", "TypeAdapter(search).json_schema()"),
}


def plan() -> Plan:
    yield "Define: 1,000 tools that share types", partial(define, kind="shared types", lead=5)
    yield "Define: 1,000 tools, each with its own model", partial(define, kind="own model", lead=2)
    yield "Start: import, define, schema", _start
    yield (
        "Small async call",
        partial(direct, fn=search, arguments=SEARCH, expected=FOUND, target=Target("lead", 2)),
    )
    within = Target("within", 1.2, FLOOR)
    yield "1,000 nested rows", partial(direct, fn=load, arguments=ROWS, expected=LOADED, target=within)
    yield "Through FunctionTool.on_invoke_tool", _openai_agents
    yield "Through Claude's in-process server", _claude
    yield "Through an MCP client", _mcp
    yield "Schema tokens: shared types", partial(count_tokens, kind="shared types")
    yield "Schema tokens: own models", partial(count_tokens, kind="own model")


async def define(name: str, kind: Kind, lead: float, size: int = 1000, postponed: bool = False) -> Row:
    """Define a tool, read its schema and make its first call, so that no side gains by putting work off."""
    rounds = 20
    step = size // rounds
    samples: dict[str, list[float]] = {side: [] for side in LIBRARIES}
    with catalogue(1, "own model") as [entry]:  # Imports on first use belong to the start-up row.
        for library in LIBRARIES.values():
            await (await library(entry.fn)).call(entry.arguments)
    with ExitStack() as stack:
        own = {side: stack.enter_context(catalogue(size, kind, postponed=postponed)) for side in LIBRARIES}
        for number, side, library in turns(LIBRARIES, rounds):
            entries, made = own[side][number * step :][:step], []
            start = time.process_time()
            for fn, arguments in entries:
                defined = await library(fn)
                made.append((defined, await defined.call(arguments)))
            samples[side].append((time.process_time() - start) / step)
            for (fn, arguments), (defined, answer) in zip(entries, made, strict=True):
                verify(name, side, answer, fn.__name__)
                verify(name, side, set(defined.schema["properties"]), set(json.loads(arguments)).__eq__)
    return Row(name, samples, [Target("lead", lead)], summed=True)


async def _start(name: str) -> Row:
    files = {
        f"start_{at}.py": _SCRIPT.format(imports=i, schema=s) for at, (i, s) in enumerate(_STARTS.values())
    }
    return race_processes(
        name,
        {side: [file] for side, file in zip(_STARTS, files, strict=True)},
        lambda schema: "'limit': {" in schema,
        Target("within", 1.25, FLOOR),
        files=files,
        rounds=15,
        few=[side for side in _STARTS if side not in (OURS, FLOOR)],
    )


async def direct(name: str, fn: Any, arguments: Any, expected: Check | str, target: Target) -> Row:
    sides = {side: partial((await library(fn)).call, arguments) for side, library in LIBRARIES.items()}
    return await race(name, sides, expected, target)


async def hosted(name: str, host: Any, natives: Mapping[str, Any], *targets: Target) -> Row:
    async with AsyncExitStack() as stack:
        calls = {
            side: await stack.enter_async_context(host(made, "search")) for side, made in natives.items()
        }
        return await race(
            name, {side: partial(call, SEARCH) for side, call in calls.items()}, FOUND, *targets
        )


async def _openai_agents(name: str) -> Row:
    natives = {OURS: openai_agents.export([search]), "function_tool": [agents.function_tool(search)]}
    return await hosted(name, hosts.openai_agents, natives, Target("lead", 3))


async def _claude(name: str) -> Row:
    theirs = hosts.claude_server(search, tool(search).input_schema)
    natives = {OURS: claude.server([search]), "create_sdk_mcp_server": theirs}
    return await hosted(name, hosts.claude, natives, Target("lead", 10))


async def _mcp(name: str) -> Row:
    fast, official, plain = fastmcp.FastMCP("bench"), MCPServer("bench"), MCPServer("bench")
    fast.tool(search)
    official.add_tool(search)
    plain.add_tool(search, structured_output=False)
    natives = {
        OURS: mcp.export([search]),
        "FastMCP": fast._mcp_server,
        "MCPServer": official,
        "MCPServer, text only": plain,
    }
    targets = (
        Target("lead", 2.5, "FastMCP"),
        Target("lead", 1.3, "MCPServer"),
        Target("lead", 1, "MCPServer, text only"),
    )
    return await hosted(name, hosts.mcp_client, natives, *targets)
