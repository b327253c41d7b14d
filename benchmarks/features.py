"""Dependencies, observers, budgets, approval and search: what each adds to a call, directly and in each framework."""

import json
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any

import fastmcp.dependencies
import fastmcp.tools

from benchmarks import hosts, search
from benchmarks import workloads as work
from benchmarks.contests import hosted
from benchmarks.rows import BESIDE_PEERS, OURS, Row, Target
from benchmarks.timing import Plan, race
from benchmarks.workloads import SMALL, Case
from toolcast import Depends, Toolset, tool
from toolcast_adapters import claude, langchain, mcp, openai_agents, pydantic_ai

_WITHOUT = "the same tool without"
_INTERFACES: dict[str, tuple[Any, Callable[..., Any]]] = {
    "OpenAI Agents": (hosts.openai_agents, openai_agents.export),
    "pydantic-ai": (hosts.pydantic_ai, pydantic_ai.export),
    "LangChain": (hosts.langchain, langchain.export),
    "MCP": (hosts.mcp_client, mcp.export),
    "Claude": (hosts.claude, claude.server),
}


async def user() -> str:
    return "customer-1"


@asynccontextmanager
async def async_session() -> AsyncIterator[str]:
    yield "customer-1"


@contextmanager
def session() -> Iterator[str]:
    yield "customer-1"


def plan() -> Plan:
    yield "An async call with a dependency that only returns", partial(one_dependency, provider=user)
    yield "A sync call with a sync dependency", partial(one_dependency, provider=session)
    for size, case in (
        ("small", SMALL),
        ("1,000 rows in", work.rows(1000)),
        ("1,000 rows out", work.result(1000)),
    ):
        yield f"All options on, {size}: invoke", partial(_all_on, case=case)
        for interface in _INTERFACES:
            yield f"All options on, {size}: {interface}", partial(_all_on, case=case, interface=interface)
        yield f"Through call_tool, {size}", partial(_through_call_tool, case=case)
    yield "A result of 10,000 rows, cut to 10,000 characters", _cut
    yield "A search of 10,000 tools", partial(search.search_time, size=10_000)


async def one_dependency(name: str, provider: Any = async_session, target: Target = BESIDE_PEERS) -> Row:
    def using(depends: Any) -> Any:
        async def on_loop(query: str, who: str = depends(provider)) -> str:
            return f"{query} for {who}"

        def in_thread(query: str, who: str = depends(provider)) -> str:
            return f"{query} for {who}"

        return in_thread if provider is session else on_loop

    ours = tool(using(Depends))
    theirs = fastmcp.tools.Tool.from_function(using(fastmcp.dependencies.Depends), output_schema=None)

    async def call_ours() -> str:
        return (await ours.invoke('{"query": "shoes"}')).text

    async def call_theirs() -> Any:
        answer: Any = await theirs.run(json.loads('{"query": "shoes"}'))
        return answer.content[0].text

    clock = time.perf_counter if provider is session else time.process_time
    return await race(
        name, {OURS: call_ours, "FastMCP": call_theirs}, "shoes for customer-1", target, clock=clock
    )


async def _approve(call: Any) -> bool:
    return True


async def _all_on(name: str, case: Case, interface: str | None = None) -> Row:
    """An approved call with an observer, `preprocess` and a budget that it fits."""
    options: Any = {
        "observe": id,
        "preprocess": lambda name, arguments: arguments,
        "max_result_chars": 400_000,
    }
    sides = {OURS: Toolset([tool(case.fn, approval=True)], **options), _WITHOUT: Toolset([case.fn])}
    if interface is None:

        async def call(tools: Toolset) -> str:
            return (await tools.invoke(case.fn.__name__, case.arguments, approve=_approve)).text

        work = {side: partial(call, tools) for side, tools in sides.items()}
        return await race(name, work, case.expected, Target("adds", None))
    host, export = _INTERFACES[interface]
    settings = {"strict": False} if export is openai_agents.export else {}
    natives = {side: export(tools, approve=_approve, **settings) for side, tools in sides.items()}
    return await hosted(name, case, host, natives, Target("adds", None))


async def _through_call_tool(name: str, case: Case) -> Row:
    tools = Toolset([case.fn])
    wrapped = f'{{"name": "{case.fn.__name__}", "arguments": {case.arguments}}}'

    async def call(tools: Toolset, name: str, arguments: str) -> str:
        return (await tools.invoke(name, arguments)).text

    sides = {
        OURS: partial(call, tools.searchable(), "call_tool", wrapped),
        _WITHOUT: partial(call, tools, case.fn.__name__, case.arguments),
    }
    return await race(name, sides, case.expected, Target("adds", None))


async def _cut(name: str) -> Row:
    case = work.result(10_000)

    async def call(item: Any) -> str:
        return str((await item.invoke(case.arguments)).text)

    sides = {OURS: tool(case.fn, max_result_chars=10_000), _WITHOUT: tool(case.fn)}
    return await race(
        name,
        {side: partial(call, item) for side, item in sides.items()},
        lambda t: "SKU-1" in t,
        Target("adds", None),
    )
