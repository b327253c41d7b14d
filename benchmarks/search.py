"""How often a search finds the right tool, beside FastMCP's BM25 search, and how long one takes.

The tools and questions are from the Berkeley Function Calling Leaderboard (Gorilla project, Apache 2.0):
`pip install --no-deps bfcl-eval`. For other sets than the two that the docs quote, name them:
`python -m benchmarks.search live_simple live_multiple`.
"""

import asyncio
import importlib.util
import itertools
import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import fastmcp
from fastmcp.server.transforms.search import BM25SearchTransform
from mcp import Client

from benchmarks.rows import OURS, Row, Target
from benchmarks.timing import race
from toolcast import Tool, Toolset
from toolcast.adapting import portable_names
from toolcast_adapters import mcp

SETS = ("simple_python", "multiple")
_TYPES = {"dict": "object", "float": "number", "tuple": "array"}
Search = Callable[[str], Awaitable[list[str]]]


def load(sets: Sequence[str]) -> tuple[list[dict[str, Any]], list[tuple[str, str]]]:
    """One catalogue of all the sets' functions, the first of each name, and each question with its right tool."""
    spec = importlib.util.find_spec("bfcl_eval")
    if spec is None or spec.origin is None:
        sys.exit("The search rows need their data: pip install --no-deps bfcl-eval")

    def lines(*path: str) -> list[Any]:
        file = Path(spec.origin).parent.joinpath("data", *path)
        return [json.loads(line) for line in file.read_text("utf-8").splitlines()]

    functions, questions = {}, []
    for name in sets:
        file = f"BFCL_v4_{name}.json"
        for case, answer in zip(lines(file), lines("possible_answer", file), strict=True):
            for function in case["function"]:
                functions.setdefault(function["name"], function)
            questions.append((case["question"][0][-1]["content"], next(iter(answer["ground_truth"][0]))))
    names = portable_names(functions)
    catalogue = [
        {
            "name": names[name],
            "description": f["description"],
            "input_schema": _as_json_schema(f["parameters"]),
        }
        for name, f in functions.items()
    ]
    return catalogue, [(question, names[right]) for question, right in questions]


def _as_json_schema(node: dict[str, Any]) -> dict[str, Any]:
    schema = {key: node[key] for key in ("description", "enum") if key in node}
    if node.get("type", "any") != "any":
        schema["type"] = _TYPES.get(node["type"], node["type"])
    if "properties" in node:
        schema["properties"] = {name: _as_json_schema(each) for name, each in node["properties"].items()}
    if "items" in node:
        schema["items"] = _as_json_schema(node["items"])
    return schema


@asynccontextmanager
async def searches(catalogue: list[dict[str, Any]]) -> AsyncIterator[dict[str, Search]]:
    """Each side's search, through the MCP SDK's in-process client."""
    theirs = fastmcp.FastMCP("catalogue", transforms=[BM25SearchTransform()])
    for entry in catalogue:
        theirs.add_tool(
            fastmcp.tools.Tool(
                name=entry["name"], description=entry["description"], parameters=entry["input_schema"]
            )
        )
    ours = mcp.export(Toolset(Tool.from_schema(len, **entry) for entry in catalogue).searchable())

    async def search(client: Client, query: str) -> list[str]:
        content: Any = (await client.call_tool("search_tools", {"query": query})).content
        return [found["name"] for found in json.loads(content[0].text)] if content else []

    async with AsyncExitStack() as stack:
        servers = {OURS: ours, "FastMCP": theirs._mcp_server}
        yield {
            side: partial(search, await stack.enter_async_context(Client(s))) for side, s in servers.items()
        }


async def search_time(name: str, size: int = 500) -> Row:
    catalogue, questions = load(SETS)
    copies = (entry | {"name": f"{entry['name'][:56]}_{n}"} for n in itertools.count() for entry in catalogue)

    async def ask_next(search: Search, asked: Any) -> list[str]:
        return await search(next(asked)[0])

    async with searches(list(itertools.islice(copies, size))) as sides:
        work = {side: partial(ask_next, search, itertools.cycle(questions)) for side, search in sides.items()}
        return await race(
            name, work, lambda found: 0 < len(found) <= 5, Target("lead", 10 if size == 500 else None)
        )


async def count_misses(sets: Sequence[str]) -> None:
    catalogue, questions = load(sets)
    print(f"{len(catalogue)} tools, {len(questions)} questions")
    async with searches(catalogue) as sides:
        for side, search in sides.items():
            misses = sum([right not in await search(question) for question, right in questions])
            print(f"{side}: {1 - misses / len(questions):.1%} in the top five, {misses} misses")


if __name__ == "__main__":
    asyncio.run(count_misses(sys.argv[1:] or SETS))
