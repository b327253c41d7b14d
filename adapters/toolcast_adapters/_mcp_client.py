"""The tools of any MCP server, as a toolset."""

import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp import Client, MCPError, types

from toolcast import Context, DefinitionError, Result, Tool, ToolError, Toolset
from toolcast_adapters._mcp_wire import hints_of, read_blocks


@asynccontextmanager
async def connect(target: Any, *, name: str | None = None, **settings: Any) -> AsyncIterator[Toolset]:
    """`async with connect(target) as tools`: a server's tools, usable on this event loop while the block lasts.

    A name that some target would refuse is mapped: `files.read` becomes `files_read`.

    Args:
        target: A URL, `StdioServerParameters`, a server in this process, or a transport.
        name: The toolset's name. By default, the server's.
        settings: Further keywords of the SDK's `Client`, such as `auth` or `elicitation_callback`.
    """
    escaped: list[Exception] = []
    async with Client(target, **settings) as client:
        try:
            listed = await _list_all(client)
            names = _portable_names([item.name for item in listed])
            own = _portable(client.server_info.name if client.server_info else "tools")[:57]
            yield Toolset([_adopt(client, item, names[item.name]) for item in listed], name=name or own)
        except Exception as error:
            escaped.append(error)  # Raised below, so that the client's task groups do not wrap it.
    if escaped:
        raise escaped[0]


async def _list_all(client: Client) -> list[types.Tool]:
    found: dict[str, types.Tool] = {}
    cursors: list[str | None] = [None]
    while True:
        page = await client.list_tools(cursor=cursors[-1])
        found.update({item.name: item for item in page.tools})
        if page.next_cursor is None:
            return list(found.values())
        if page.next_cursor in cursors or len(cursors) > 10_000:
            raise DefinitionError(
                "The server's list of tools never ends: it repeats a page or has over 10,000."
            )
        cursors.append(page.next_cursor)


def _portable(name: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return (safe if re.match(r"[A-Za-z_]", safe) else f"_{safe}")[:64]


def _portable_names(names: list[str]) -> dict[str, str]:
    mapped = {name: name for name in names if _portable(name) == name}
    taken = set(mapped)
    for name in sorted(set(names) - taken):
        candidate, count = _portable(name), 1
        while candidate in taken:
            count += 1
            candidate = f"{_portable(name)[:58]}_{count}"
        mapped[name] = candidate
        taken.add(candidate)
    return mapped


def _adopt(client: Client, remote: types.Tool, name: str) -> Tool:
    on_own_loop = _loop_keeper()

    async def handler(arguments: dict[str, Any], ctx: Context) -> Result:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            ctx.progress(progress, total, message)

        try:
            answer = await on_own_loop(
                lambda: client.call_tool(remote.name, arguments, progress_callback=progress)
            )
        except MCPError as error:
            if error.code != types.CONNECTION_CLOSED:
                raise ToolError(error.message) from error
            raise ToolError(
                f"The connection to the server of {name} was lost; the outcome is unknown."
            ) from error
        blocks = read_blocks(block.model_dump(by_alias=True, exclude_none=True) for block in answer.content)
        data = answer.structured_content
        return Result(
            blocks or ("" if data is None else json.dumps(data, ensure_ascii=False)), answer.is_error, data
        )

    gated = (remote.meta or {}).get("anthropic/requiresUserInteraction") is True
    return Tool.from_schema(
        handler,
        name=name,
        description=remote.description or "",
        input_schema=remote.input_schema,
        output_schema=remote.output_schema,
        approval=gated,
        **hints_of(remote.annotations),
    )


def _loop_keeper() -> Callable[[Callable[[], Any]], Any]:
    """Runs work on the event loop that holds the connection, also for a caller on another one."""
    home = anyio.lowlevel.current_token()

    async def run(work: Callable[[], Any]) -> Any:
        if anyio.lowlevel.current_token() == home:
            return await work()
        return await anyio.to_thread.run_sync(
            lambda: anyio.from_thread.run(work, token=home), abandon_on_cancel=True
        )

    return run
