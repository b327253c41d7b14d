"""From plain functions to an MCP client's first `tools/list`, for 1,000 tools."""

import time
from collections.abc import Callable
from functools import partial
from types import GenericAlias
from typing import Any

from mcp import Client
from mcp.server import MCPServer

from benchmarks.catalogue import Kind, catalogue
from benchmarks.rows import OURS, Row, Target
from benchmarks.timing import Plan, turns, verify
from toolcast_adapters import mcp

Functions = list[Callable[..., Any]]
_NAME = "From functions to the first tools/list"


def plan() -> Plan:
    yield (
        f"{_NAME}: returning models",
        partial(first_list, kind="shared types", lead=None, returns_models=True),
    )
    yield f"{_NAME}: a model each", partial(first_list, kind="own model", lead=None)


def _official(functions: Functions) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("bench", log_level="ERROR")
    for function in functions:
        server.add_tool(function)
    return server


async def first_list(name: str, kind: Kind, lead: float | None, returns_models: bool = False) -> Row:
    """Both sides pay for the SDK's client, which checks each schema that it is sent."""
    sides: dict[str, Callable[[Functions], Any]] = {OURS: mcp.export, "MCPServer": _official}
    for make in sides.values():  # Imports on first use belong to the start-up row.
        await _time(name, make, 10, kind, returns_models)
    samples: dict[str, list[float]] = {side: [] for side in sides}
    for _, side, make in turns(sides, 3):
        samples[side].append(await _time(name, make, 1000, kind, returns_models))
    return Row(name, samples, [Target("lead", lead)])


async def _time(
    name: str, make: Callable[[Functions], Any], size: int, kind: Kind, returns_models: bool
) -> float:
    with catalogue(size, kind) as entries:
        functions = [entry.fn for entry in entries]
        if returns_models:
            names = functions[0].__globals__
            hints = [names["Customer"], GenericAlias(list, names["Line"]), dict[str, int]]
            for number, function in enumerate(functions):
                function.__annotations__["return"] = hints[number % len(hints)]
        start = time.process_time()
        async with Client(make(functions)) as client:
            listed = await client.list_tools()
        elapsed = time.process_time() - start
    verify(name, make.__name__, str(len(listed.tools)), str(size))
    return elapsed
