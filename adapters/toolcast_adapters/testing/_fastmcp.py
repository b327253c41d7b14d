"""A FastMCP server and FastMCP's own client, in this process."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from toolcast_adapters import fastmcp  # isort: skip  (First, because it names the extra.)

from fastmcp import Client, FastMCP
from fastmcp.client.elicitation import ElicitResult

from toolcast_adapters._shared.mcp_wire import read_blocks
from toolcast_adapters.testing._script import Script, Send


async def drive(script: Script) -> None:
    script.require_objects("FastMCP")

    @contextlib.asynccontextmanager
    async def lifespan(server: object) -> AsyncIterator[dict[str, Any]]:
        yield {"deps": script.deps}

    async def elicit(message: str, *details: Any) -> Any:
        name = message.removeprefix("Allow ").partition("(")[0]
        return ElicitResult(action="accept" if script.user and script.user(name) else "decline")

    async def progress(progress: float, total: float | None, message: str | None) -> None:
        script.progress.append((progress, total, message))

    async def call(client: Client[Any], send: Send) -> None:
        answer = await client.call_tool(
            send.name, send.parsed, progress_handler=progress, raise_on_error=False
        )
        blocks = read_blocks(block.model_dump(by_alias=True, exclude_none=True) for block in answer.content)
        script.show(send.id, blocks, answer.is_error)

    server = FastMCP(
        script.toolset.name,
        tools=fastmcp.export(script.toolset, **script.settings),
        middleware=[fastmcp.ToolcastMiddleware(script.toolset, deps=script.settings.get("deps"))],
        lifespan=lifespan,
    )
    async with Client(server, elicitation_handler=elicit if script.user else None) as client:
        script.offer((item.name, item.description, item.input_schema) for item in await client.list_tools())
        for turn in script.turns:
            await asyncio.gather(*(call(client, send) for send in turn))
