"""What `adopt` adds to a call of the native tool that it wraps."""

from functools import partial
from typing import Any

import agents
import claude_agent_sdk
import langchain_core.tools
import pydantic_ai as ai
from mcp.server.mcpserver.tools import Tool as McpTool
from pydantic_core import from_json

from benchmarks import workloads as work
from benchmarks.libraries import DEPS, PEERS, Caller, callable_of
from benchmarks.rows import OURS, Row, Target
from benchmarks.timing import Plan, race
from benchmarks.workloads import SMALL, SYNC, Case
from toolcast import tool
from toolcast_adapters import claude, langchain, mcp, openai_agents, pydantic_ai

# openai-agents' strict schema requires every argument.
_SMALL = SMALL._replace(arguments='{"query": "red shoes", "limit": 5, "exact": false}')
_ADDED = Target("adds", None)
_ADOPT = {
    "openai-agents": lambda fn: openai_agents.adopt(agents.function_tool(fn)),
    "pydantic-ai": lambda fn: pydantic_ai.adopt(ai.Tool(fn)),
    "LangChain": lambda fn: langchain.adopt(langchain_core.tools.tool(fn)),
    "MCP SDK": lambda fn: mcp.adopt(McpTool.from_function(fn, structured_output=False)),
}


def plan() -> Plan:
    for side in _ADOPT:
        yield f"{side}: small call", partial(_call, side=side, case=_SMALL, target=_ADDED)
        yield f"{side}: sync tool", partial(_call, side=side, case=SYNC, target=_ADDED)
        yield (
            f"{side}: 1,000 rows",
            partial(_call, side=side, case=work.rows(1000), target=Target("within", None)),
        )
    yield "Claude Agent SDK: small call", _claude


async def _call(name: str, side: str, case: Case, target: Target) -> Row:
    return await _compare(name, case, _ADOPT[side](case.fn), (await PEERS[side](case.fn)).call, target)


async def _claude(name: str) -> Row:
    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": await SMALL.fn(**arguments)}]}

    async def bare(arguments: str) -> Any:
        return (await handler(from_json(arguments)))["content"][0]["text"]

    native = claude_agent_sdk.tool("search", "Search.", tool(SMALL.fn).input_schema)(handler)
    return await _compare(name, _SMALL, claude.adopt(native), bare, _ADDED)


async def _compare(name: str, case: Case, adopted: Any, native: Caller, target: Target) -> Row:
    sides = {OURS: callable_of(adopted, DEPS), "the native tool": native}
    calls = {side: partial(call, case.arguments) for side, call in sides.items()}
    return await race(name, calls, case.expected, target, clock=case.clock)
