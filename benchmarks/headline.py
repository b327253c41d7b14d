"""The rows that have a target."""

from functools import partial
from typing import Any

import agents
from mcp import types
from mcp.server import Server

from benchmarks import hosts
from benchmarks.contests import define, direct, hosted
from benchmarks.features import one_dependency
from benchmarks.listing import first_list
from benchmarks.processes import race_processes
from benchmarks.rows import FLOOR, IDLE, OURS, Row, Target
from benchmarks.search import search_time
from benchmarks.serving import over_http
from benchmarks.timing import Plan
from benchmarks.tokens import count_tokens
from benchmarks.workloads import FIVE, SMALL, Case, rows, search
from toolcast import tool
from toolcast_adapters import claude, openai_agents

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
    yield "Small async call", partial(direct, case=SMALL, target=Target("lead", 2))
    yield "1,000 nested rows", partial(direct, case=rows(1000), target=Target("within", 1.2, FLOOR))
    yield "Through FunctionTool.on_invoke_tool", _openai_agents
    yield "Through Claude's in-process server: 5 parameters", partial(_claude, case=FIVE)
    yield "Over HTTP: the server's time", over_http
    yield "An async call with one dependency", partial(one_dependency, target=Target("lead", 5))
    yield "A search of 500 tools, through an MCP client", search_time
    # These come after the calls, whose times would suffer from the fragmented heap that they leave.
    yield "Define: 1,000 tools that share types", partial(define, kind="shared types", lead=5)
    yield "Define: 1,000 tools, each with its own model", partial(define, kind="own model", lead=2.5)
    yield "From 1,000 functions to the first tools/list", partial(first_list, kind="shared types", lead=5)
    yield "Start: import, define, schema", _start
    yield "Schema tokens: shared types", partial(count_tokens, kind="shared types")
    yield "Schema tokens: own models", partial(count_tokens, kind="own model")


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


async def _openai_agents(name: str) -> Row:
    natives = {OURS: openai_agents.export([search]), "function_tool": [agents.function_tool(search)]}
    return await hosted(name, SMALL, hosts.openai_agents, natives, Target("lead", 3))


async def _claude(name: str, case: Case) -> Row:
    schema = tool(case.fn).input_schema

    async def call_tool(ctx: Any, params: Any) -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text=str(case.expected))])

    natives = {
        OURS: claude.server([case.fn]),
        "create_sdk_mcp_server": hosts.claude_server(case.fn, schema),
        IDLE: {"instance": Server("bench", on_call_tool=call_tool)},
    }
    targets = Target("lead", 10, "create_sdk_mcp_server"), Target("within", None, IDLE)
    return await hosted(name, case, hosts.claude, natives, *targets)
