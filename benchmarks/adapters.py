"""Each framework's adapter against that framework's own decorator, through the same entry point."""

import base64
import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import agents
import langchain_core.tools
import pydantic_ai as ai
from mcp.server import mcpserver

from benchmarks import hosts
from benchmarks import workloads as work
from benchmarks.catalogue import catalogue
from benchmarks.contests import hosted
from benchmarks.libraries import Function
from benchmarks.rows import OURS, Row
from benchmarks.timing import Plan, turns, verify
from benchmarks.workloads import INVALID, SMALL, SYNC, Case
from toolcast import Image, tool
from toolcast_adapters import claude, langchain, mcp, openai_agents, pydantic_ai

_PNG = random.Random(0).randbytes(1_000_000)


class Framework(NamedTuple):
    host: Any
    export: Callable[[list[Function]], Any]
    decorate: Callable[[list[Function]], Any]
    image: Callable[[], Any]


def _base64() -> str:
    return base64.b64encode(_PNG).decode()


def _mcp_server(functions: list[Function]) -> mcpserver.MCPServer:
    server = mcpserver.MCPServer("bench")
    for fn in functions:
        server.add_tool(fn)
    return server


FRAMEWORKS = {
    "openai-agents": Framework(
        hosts.openai_agents,
        openai_agents.export,
        lambda functions: [*map(agents.function_tool, functions)],
        lambda: agents.ToolOutputImage(image_url=f"data:image/png;base64,{_base64()}"),
    ),
    "pydantic-ai": Framework(
        hosts.pydantic_ai,
        pydantic_ai.export,
        lambda functions: [*map(ai.Tool, functions)],
        lambda: ai.BinaryContent(_PNG, media_type="image/png"),
    ),
    "LangChain": Framework(
        hosts.langchain,
        langchain.export,
        lambda functions: [*map(langchain_core.tools.tool, functions)],
        lambda: [{"type": "image", "base64": _base64(), "mime_type": "image/png"}],
    ),
    "MCP SDK": Framework(hosts.mcp_client, mcp.export, _mcp_server, lambda: mcpserver.Image(data=_PNG)),
    "Claude Agent SDK": Framework(
        hosts.claude,
        claude.server,
        lambda functions: hosts.claude_server(functions[0], tool(functions[0]).input_schema),
        lambda: {"type": "image", "data": _base64(), "mimeType": "image/png"},
    ),
}


def plan() -> Plan:
    for side in FRAMEWORKS:
        if side != "Claude Agent SDK":  # It reads no signature, so it has no such work to compare with.
            yield f"{side}: export", partial(_export, side=side)
        cases = {
            "small call": SMALL,
            "sync tool": SYNC,
            "one bad argument": INVALID,
            # The Claude Agent SDK hands its tools plain dicts, so both sides' tools only count them.
            "1,000 rows in": work.rows(1000)._replace(fn=_count, expected="1000"),
            "1,000 models out": work.result(1000, models=True, note=None),
        }
        for label, case in cases.items():
            yield f"{side}: {label}", partial(_call, side=side, case=case)
        yield f"{side}: 1 MB image", partial(_image, side=side)


async def _count(orders: list[work.Order]) -> str:
    """Count orders."""
    return str(len(orders))


async def _call(name: str, side: str, case: Case) -> Row:
    host, export, decorate, _ = FRAMEWORKS[side]
    return await hosted(name, case, host, {OURS: export([case.fn]), side: decorate([case.fn])})


async def _image(name: str, side: str) -> Row:
    def shot(make: Callable[[], Any]) -> Function:
        async def screenshot():  # type: ignore[no-untyped-def]
            """Take a screenshot."""
            return make()

        return screenshot

    host, export, decorate, image = FRAMEWORKS[side]
    ours, encoded = shot(lambda: Image(_PNG, "image/png")), _base64()
    case = Case(ours, "{}", lambda answer: answer.endswith(encoded))
    return await hosted(name, case, host, {OURS: export([ours]), side: decorate([shot(image)])})


async def _export(name: str, side: str) -> Row:
    """From plain functions to the framework's objects, for each tool."""
    host, export, decorate, _ = FRAMEWORKS[side]
    sides, size = {OURS: export, side: decorate}, 50
    samples: dict[str, list[float]] = {key: [] for key in sides}
    for _, key, make in turns(sides, 7):
        with catalogue(size) as entries:
            start = time.process_time()
            native = make([entry.fn for entry in entries])
            samples[key].append((time.process_time() - start) / size)
            fn, arguments = entries[-1]
            async with host(native[-1:] if isinstance(native, list) else native, fn.__name__) as call:
                verify(name, key, await call(arguments), fn.__name__)
    return Row(name, samples)
