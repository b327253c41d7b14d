"""The tools of any MCP server, as a toolset."""

import concurrent.futures
import functools
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer, Server
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from toolcast import Context, DefinitionError, Result, Tool, ToolError, Toolset, adapting
from toolcast_adapters._shared.mcp_output import for_old_clients
from toolcast_adapters.mcp._adopt import options_of
from toolcast_adapters.mcp._results import read_result

_MAX_EVENT_BYTES = 256 << 20  # The largest result, as text and as structure. The SDK's own limit is 1 MiB.
_MAX_PAGES = 10_000
_BLOCKED_SECONDS = 5

Send = Callable[[], Awaitable[types.CallToolResult]]


@asynccontextmanager
async def connect(
    target: Any, *, name: str | None = None, headers: Mapping[str, str] | None = None, **settings: Any
) -> AsyncIterator[Toolset]:
    """`async with connect(target) as tools`: a server's tools, usable from any thread while the block lasts.

    A name that some target would refuse is mapped: `files.read` becomes `files_read`.

    Args:
        target: A URL, `StdioServerParameters`, a server in this process, or a transport.
        name: The toolset's name. By default, the server's.
        headers: Sent with each request to a URL.
        settings: Further keywords of the SDK's `Client`, such as `auth` or `elicitation_callback`.
    """
    own: Exception | None = None
    try:
        async with AsyncExitStack() as stack:
            client = await _open(stack, target, headers, settings)
            link = _Link(client, await stack.enter_async_context(BlockingPortal()))
            stack.push_async_callback(link.close)
            listed = await _list_all(client)
            names = adapting.portable_names(item.name for item in listed)
            name = name or adapting.portable_toolset_name(
                client.server_info.name if client.server_info else "tools"
            )
            tools = Toolset([_adopt(link, item, names[item.name]) for item in listed], name=name)
            try:
                yield tools
            except Exception as error:
                own = error
                raise
    except ExceptionGroup as group:  # Each of the client's task groups has wrapped it once more.
        inner: Exception = group
        while isinstance(inner, ExceptionGroup) and len(inner.exceptions) == 1 and inner is not own:
            inner = inner.exceptions[0]
        raise inner from inner.__cause__


async def _open(
    stack: AsyncExitStack, target: Any, headers: Mapping[str, str] | None, settings: dict[str, Any]
) -> Client:
    if isinstance(target, str):
        if not target.lower().startswith(("http://", "https://")):
            raise ValueError("connect takes an http(s) URL. For a command, pass mcp.StdioServerParameters.")
        timeout = httpx2.Timeout(30, read=300)
        http = httpx2.AsyncClient(headers=headers, auth=settings.pop("auth", None), timeout=timeout)
        target = streamable_http_client(
            target,
            http_client=await stack.enter_async_context(http),
            max_sse_event_size=_MAX_EVENT_BYTES,
            # Otherwise a network error would cancel the caller's whole block.
            keep_open_on_network_error=settings.pop("keep_open_on_network_error", True),
        )
    elif not isinstance(target, (Server, MCPServer, StdioServerParameters, AbstractAsyncContextManager)):
        raise TypeError(
            "connect takes a URL, StdioServerParameters, the SDK's Server or MCPServer, or a transport, "
            f"not a {type(target).__qualname__}."
        )
    elif headers:
        raise ValueError("headers= needs a URL as the target.")
    # The client's own check of a result raises after the tool has run, and the result is lost.
    settings.setdefault("validate_tool_results", False)
    settings["middleware"] = [*(settings.get("middleware") or ()), _mend_listing]
    return await stack.enter_async_context(Client(target, **settings))


async def _mend_listing(message: Any, call_next: Any) -> Any:
    """The client refuses the whole list if the root of one schema is not as the specification says."""
    answer = await call_next(message)
    for item in answer.get("tools") or () if message.method == "tools/list" else ():
        schema = item.get("inputSchema")
        schema = {k: v for k, v in schema.items() if v is not None} if isinstance(schema, dict) else {}
        item["inputSchema"] = for_old_clients(schema | {"type": "object"})
        if isinstance(output := item.get("outputSchema"), dict):
            if output.get("type") == "object" or message.context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                for_old_clients(output)
            else:
                del item["outputSchema"]
    return answer


async def _list_all(client: Client) -> list[types.Tool]:
    found: dict[str, types.Tool] = {}
    cursor = None
    seen: set[str] = set()
    while True:
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND and cursor is None:  # It has only resources or prompts.
                return []
            raise
        found.update({item.name: item for item in page.tools})
        cursor = page.next_cursor
        # An empty cursor is a valid one, but some servers mean the end by it, and then start over.
        if cursor is None or (cursor in seen and "" in seen):
            return list(found.values())
        if cursor in seen or len(seen) >= _MAX_PAGES:
            raise DefinitionError(
                f"The server's list of tools never ends: it repeats a page, or has over {_MAX_PAGES:,}."
            )
        seen.add(cursor)


def _adopt(link: "_Link", remote: types.Tool, name: str) -> Tool:
    async def handler(arguments: dict[str, Any], ctx: Context) -> Result:
        async with adapting.unstoppable():  # A server never says whether a cancellation stopped the work.
            return read_result(await link.call(remote.name, arguments, ctx))

    make = functools.partial(
        Tool.from_schema, handler, name=name, output_schema=remote.output_schema, **options_of(remote)
    )
    description, schema = remote.description or "", remote.input_schema
    try:
        return make(description=description, input_schema=schema)
    except DefinitionError as error:
        logging.getLogger("toolcast").warning(
            "Only its server will check the arguments of %s. %s", name, error
        )
    # The model can still read the schema, and the server knows what it meant.
    keys = schema["properties"] if isinstance(schema.get("properties"), dict) else ()
    return make(
        description=f"{description}\n\nSchema of the arguments: {json.dumps(schema, ensure_ascii=False)}".strip(),
        input_schema={
            "type": "object",
            "properties": {key: {} for key in keys},
            "additionalProperties": True,
        },
    )


class _Link:
    """Makes calls on the event loop that holds the connection, whichever loop or thread they come from."""

    def __init__(self, client: Client, portal: BlockingPortal) -> None:
        self._client = client
        self._portal = portal
        self._home = anyio.lowlevel.current_token()
        self._closed = False

    async def close(self) -> None:
        self._closed = True
        await self._portal.stop(cancel_remaining=True)

    async def call(self, name: str, arguments: dict[str, Any], ctx: Context) -> types.CallToolResult:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            ctx.progress(progress, total, message)

        if self._closed:
            raise adapting.connection_closed(ctx.tool_name or name)
        send = functools.partial(self._client.call_tool, name, arguments, progress_callback=report)
        try:
            return await (send() if anyio.lowlevel.current_token() == self._home else self._send_home(send))
        except (MCPError, concurrent.futures.CancelledError) as error:
            if isinstance(error, MCPError) and error.code not in (
                types.CONNECTION_CLOSED,
                types.REQUEST_TIMEOUT,
            ):
                raise ToolError(error.message) from error
            raise adapting.connection_lost(ctx.tool_name or name) from error

    async def _send_home(self, send: Send) -> types.CallToolResult:
        wanted, task = True, None
        # A limiter of its own, so that a call does not queue behind slow ones and look blocked.
        in_thread = functools.partial(
            anyio.to_thread.run_sync, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )

        async def send_if_wanted() -> Any:
            return await send() if wanted else None

        try:
            with anyio.move_on_after(_BLOCKED_SECONDS):
                task = await in_thread(self._portal.start_task_soon, send_if_wanted)
            if task is None:
                raise RuntimeError(
                    "The event loop that ran mcp.connect is blocked, probably by the sync code that made this "
                    "call. Await the call, or move that code to a thread with asyncio.to_thread."
                )
            answer: types.CallToolResult = await in_thread(task.result)
            return answer
        finally:
            wanted = False
            if task is not None:
                task.cancel()
