"""Each command of the CLI on a file with one tool, from start to exit."""

import json
from functools import partial

from benchmarks.processes import race_processes
from benchmarks.rows import BESIDE_PEERS, OURS, Row, Target
from benchmarks.timing import Plan

_TOOL = '''
def search(query: str, limit: int = 10) -> str:
    """Search the catalogue.

    Args:
        query: What to look for.
        limit: The most results to give.
    """
    return f"{limit} of {query}"
'''
_FILES = {
    "shop.py": f"from toolcast import tool\n\n@tool{_TOOL}",
    "fast_shop.py": f"from fastmcp import FastMCP\n\nmcp = FastMCP('shop')\n\n@mcp.tool{_TOOL}",
    "sdk_shop.py": f"from mcp.server import MCPServer\n\nmcp = MCPServer('shop')\n\n@mcp.tool(){_TOOL}\nmcp.run()",
}
_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}
_INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO}) + "\n"
_FASTMCP = ["-c", "from fastmcp.cli import app; app()"]
_LOAD = "importing the file"


def plan() -> Plan:
    describe = {"fastmcp inspect": [*_FASTMCP, "inspect", "fast_shop.py", "--format", "mcp"]}

    def load(printed: str) -> dict[str, list[str]]:
        return {_LOAD: ["-c", f"import shop; print({printed!r})"]}

    for arguments, other, word in (
        (["--help"], {"fastmcp --help": [*_FASTMCP, "--help"]}, "inspect"),
        (["inspect", "shop.py"], describe, "What to look for"),
        (["export", "shop.py"], describe, "What to look for"),
        (["serve", "shop.py"], {"an MCPServer script": ["sdk_shop.py"]}, '"serverInfo"'),
        (["call", "shop.py", "search", '{"query": "shoes"}'], load("10 of shoes"), "10 of shoes"),
        (["check", "shop.py"], load(""), ""),  # For these two, the answer is the exit status.
        (["diff", "shop.py", "shop.py"], load(""), ""),
    ):
        yield f"toolcast {arguments[0]}", partial(_run, arguments=arguments, other=other, word=word)


async def _run(name: str, arguments: list[str], other: dict[str, list[str]], word: str) -> Row:
    return race_processes(
        name,
        {OURS: ["-m", "toolcast.cli", *arguments], **other},
        lambda printed: word in printed,
        Target("adds", None) if _LOAD in other else BESIDE_PEERS,
        files=_FILES,
        rounds=3,
        stdin=_INITIALIZE,
    )
