"""Opens the SDK's client on any kind of target, and makes it put up with what real servers send."""

import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer, Server
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import TypeAdapter, ValidationError

from toolcast import DefinitionError
from toolcast_adapters._shared.mcp_output import for_old_clients
from toolcast_adapters._shared.mcp_wire import read_blocks, write_block
from toolcast_adapters.mcp._client_errors import WatchedHttpClient

Json = dict[str, Any]

_MAX_EVENT_BYTES = 256 << 20  # The largest result, as text and as structure. The SDK's own limit is 1 MiB.
_MAX_PAGES = 10_000
_OUTPUT_SCHEMA = "toolcast/outputSchema"
_BLOCK = TypeAdapter[types.ContentBlock](types.ContentBlock)


def is_fastmcp_server(target: object) -> bool:
    """Without importing FastMCP, which need not be installed."""
    return isinstance(target, getattr(sys.modules.get("fastmcp.server.server"), "FastMCP", ()))


def check_target(target: object, headers: Mapping[str, str] | None) -> None:
    kinds = (Server, MCPServer, StdioServerParameters, AbstractAsyncContextManager)
    if isinstance(target, str):
        if not target.lower().startswith(("http://", "https://")):
            raise ValueError("connect takes an http(s) URL. For a command, pass mcp.StdioServerParameters.")
    elif not (isinstance(target, kinds) or is_fastmcp_server(target)):
        raise TypeError(
            "connect takes a URL, StdioServerParameters, a Server, MCPServer or FastMCP, or a transport, "
            f"not a {type(target).__qualname__}."
        )
    elif headers:
        raise ValueError("headers= needs a URL as the target.")


@asynccontextmanager
async def open_client(
    target: Any, headers: Mapping[str, str] | None, settings: Json
) -> AsyncIterator[Client]:
    settings = {"cache": None, **settings}
    async with AsyncExitStack() as stack:
        if isinstance(target, str):
            timeout = httpx2.Timeout(30, read=300)
            http = WatchedHttpClient(headers=headers, auth=settings.pop("auth", None), timeout=timeout)
            await stack.enter_async_context(http)
            settings.pop("keep_open_on_network_error", None)  # That client always does.
            target = streamable_http_client(target, http_client=http, max_sse_event_size=_MAX_EVENT_BYTES)
        elif is_fastmcp_server(target):  # What FastMCP's own client does for a server in this process.
            await stack.enter_async_context(target._lifespan_manager())
            target = target._mcp_server
        client = await stack.enter_async_context(Client(target, **settings))
        _mend_answers(client)
        yield client


def _mend_answers(client: Client) -> None:
    """The client refuses a whole list, or a whole result, if one part is not as the specification says."""
    dispatcher: Any = client.session._dispatcher  # Client middleware, the public way, needs mcp 2.4.
    send = dispatcher.send_raw_request
    is_modern = client.protocol_version in MODERN_PROTOCOL_VERSIONS

    async def send_and_mend(method: str, *args: Any, **kwargs: Any) -> Any:
        answer = await send(method, *args, **kwargs)
        if method == "tools/list":
            return {**answer, "tools": [*map(_mended_tool, answer.get("tools") or ())]}
        if method == "tools/call" and answer.get("resultType", "complete") == "complete":
            return _mended_result(answer, is_modern)
        return answer

    dispatcher.send_raw_request = send_and_mend


def _mended_tool(item: Json) -> Json:
    schema = item.get("inputSchema")
    schema = (
        {key: value for key, value in schema.items() if value is not None} if isinstance(schema, dict) else {}
    )
    mended = {**item, "inputSchema": for_old_clients(schema | {"type": "object"})}
    # Out of the client's sight: its own check of a result raises after the tool has run, and the result is lost.
    if isinstance(output := mended.pop("outputSchema", None), dict):
        mended["_meta"] = {**(item.get("_meta") or {}), _OUTPUT_SCHEMA: output}
    return mended


def _mended_result(answer: Json, is_modern: bool) -> Json:
    content = answer.get("content") or []
    mended = {**answer, "content": [*map(_mended_block, content if isinstance(content, list) else [content])]}
    if not is_modern and not isinstance(data := answer.get("structuredContent"), dict | None):
        mended["structuredContent"] = {"result": data}
    mended["isError"] = bool(answer.get("isError"))
    return mended


def _mended_block(block: Any) -> Any:
    if not isinstance(block, dict):
        return write_block(str(block))
    try:
        if "type" in block and _BLOCK.validate_python(block, by_name=False):
            return block
    except ValidationError:
        pass
    return write_block(read_blocks([block])[0])


async def list_tools(client: Client) -> list[types.Tool]:
    """Every page of the server's tools."""
    found: dict[str, types.Tool] = {}
    cursor = None
    seen: set[str] = set()
    while True:
        try:
            page = await client.list_tools(cursor=cursor, cache_mode="refresh")
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND and cursor is None:  # It has only resources or prompts.
                return []
            raise
        found.update({item.name: _with_output_schema(item) for item in page.tools})
        cursor = page.next_cursor
        # An empty cursor is a valid one, but some servers mean the end by it, and then start over.
        if cursor is None or (cursor in seen and "" in seen):
            return list(found.values())
        if cursor in seen or len(seen) >= _MAX_PAGES:
            raise DefinitionError(
                f"The server's list of tools never ends: it repeats a page, or has over {_MAX_PAGES:,}."
            )
        seen.add(cursor)


def _with_output_schema(item: types.Tool) -> types.Tool:
    meta = dict(item.meta or {})
    return item.model_copy(update={"output_schema": meta.pop(_OUTPUT_SCHEMA, None), "meta": meta})
