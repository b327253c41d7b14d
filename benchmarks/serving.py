"""The server's time for a call over HTTP. Requests go straight into each ASGI app, so no client is timed."""

import json
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

import anyio
import fastmcp

from benchmarks.rows import OURS, Row, Target
from benchmarks.timing import race
from benchmarks.workloads import SMALL
from toolcast_adapters import mcp

REVISION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
_HEADERS = {
    "host": "127.0.0.1:8000",
    "content-type": "application/json",
    "accept": "application/json, text/event-stream",
    "mcp-protocol-version": REVISION,
    "mcp-method": "tools/call",
    "mcp-name": SMALL.fn.__name__,
}
_SCOPE = {
    "type": "http",
    "http_version": "1.1",
    "method": "POST",
    "scheme": "http",
    "path": "/mcp",
    "query_string": b"",
    "server": ("127.0.0.1", 8000),
    "headers": [(name.encode(), value.encode()) for name, value in _HEADERS.items()],
}
_PARAMS = {"name": SMALL.fn.__name__, "arguments": json.loads(SMALL.arguments), "_meta": _META}
_BODY = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": _PARAMS}).encode()


async def _post(app: Any) -> str:
    messages, parts = [{"type": "http.request", "body": _BODY}], []

    async def receive() -> Any:
        return messages.pop() if messages else await anyio.sleep_forever()

    async def send(message: Any) -> None:
        parts.append(message.get("body", b""))

    await app(dict(_SCOPE), receive, send)
    return b"".join(parts).decode()


async def over_http(name: str) -> Row:
    server = fastmcp.FastMCP("bench")
    server.tool(SMALL.fn)
    theirs = server.http_app(stateless_http=True)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(theirs.lifespan(theirs))
        sides = {OURS: partial(_post, mcp.app([SMALL.fn])), "FastMCP": partial(_post, theirs)}
        return await race(name, sides, lambda body: f'"text":"{SMALL.expected}"' in body, Target("lead", 2))
