"""The MCP SDK's client, in process or over stdio, on the newest revision or on 2025-11-25."""

import asyncio
import contextlib
import socket
import sys
from collections.abc import AsyncIterator
from typing import Any

from toolcast_adapters import mcp  # isort: skip  (First, because it names the extra.)

import anyio
from mcp import Client, StdioServerParameters, types
from mcp.server.stdio import stdio_server

from toolcast_adapters._shared.mcp_wire import read_blocks
from toolcast_adapters.testing._script import Script, Send

# The client starts this as its server. It passes stdio on to the real one, which stays in this process so that
# it can serve any toolset, closures and all.
_RELAY = """
import os, socket, sys, threading
link = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
def upward():
    while data := os.read(0, 65536):
        link.sendall(data)
    link.shutdown(socket.SHUT_WR)
threading.Thread(target=upward, daemon=True).start()
while data := link.recv(65536):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
"""


async def drive(script: Script, *, legacy: bool = False, stdio: bool = False) -> None:
    script.require_objects("MCP")
    server = mcp.export(script.toolset, deps=script.deps, **script.settings)

    async def elicit(context: Any, params: Any) -> types.ElicitResult:
        name = params.message.removeprefix("Allow ").partition("(")[0]
        return types.ElicitResult(action="accept" if script.user and script.user(name) else "decline")

    async def progress(progress: float, total: float | None, message: str | None) -> None:
        script.progress.append((progress, total, message))

    async def call(client: Client, send: Send) -> None:
        answer = await client.call_tool(send.name, send.parsed, progress_callback=progress)
        blocks = read_blocks(block.model_dump(by_alias=True, exclude_none=True) for block in answer.content)
        script.show(send.id, blocks, answer.is_error)

    async with (
        _over_stdio(server) if stdio else contextlib.nullcontext(server) as target,
        Client(
            target, mode="legacy" if legacy else "auto", elicitation_callback=elicit if script.user else None
        ) as client,
    ):
        script.offer(
            (item.name, item.description, item.input_schema) for item in (await client.list_tools()).tools
        )
        for turn in script.turns:
            await asyncio.gather(*(call(client, send) for send in turn))


@contextlib.asynccontextmanager
async def _over_stdio(server: Any) -> AsyncIterator[StdioServerParameters]:
    async def serve(listener: socket.socket) -> None:
        link, _ = await asyncio.to_thread(listener.accept)
        with (
            link,
            link.makefile("r", encoding="utf-8") as source,
            link.makefile("w", encoding="utf-8") as sink,
        ):
            async with stdio_server(anyio.wrap_file(source), anyio.wrap_file(sink)) as streams:  # type: ignore[arg-type,unused-ignore]
                await server.run(*streams, server.create_initialization_options())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        async with asyncio.TaskGroup() as group:
            group.create_task(serve(listener))
            yield StdioServerParameters(
                command=sys.executable, args=["-IS", "-c", _RELAY, str(listener.getsockname()[1])]
            )
