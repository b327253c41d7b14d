"""The tools of any MCP server, as a toolset."""

import functools
import inspect
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anyio
from anyio.from_thread import BlockingPortal
from mcp import Client, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from toolcast import Toolset, adapting
from toolcast_adapters.mcp._client_session import check_target, list_tools, open_client
from toolcast_adapters.mcp._connection import Connection, sole_exception
from toolcast_adapters.mcp._remote_tools import remote_tool

_CONNECT_SECONDS = 30
_LOGIN_SECONDS = 300

logger = logging.getLogger("toolcast")


@asynccontextmanager
async def connect(
    target: Any,
    *,
    name: str | None = None,
    headers: Mapping[str, str] | None = None,
    connect_timeout: float | None = None,
    on_change: Callable[[Toolset], object] | None = None,
    **settings: Any,
) -> AsyncIterator[Toolset]:
    """`async with connect(target) as tools`: a server's tools, usable from any thread while the block lasts.

    A name that some target would refuse is mapped: `files.read` becomes `files_read`.

    Args:
        target: A URL, `StdioServerParameters`, a `Server`, `MCPServer` or `FastMCP` in this process, or a transport.
        name: The toolset's name. By default, the server's.
        headers: Sent with each request to a URL.
        connect_timeout: For how many seconds to wait for a session and the list of tools. By default 30, or 300
            with `auth`, where a person may have to log in.
        on_change: Gets a new toolset each time that the server says its tools have changed. Sync or async.
        settings: Further keywords of the SDK's `Client`, such as `auth` or `elicitation_callback`.

    Raises:
        TimeoutError: If `connect_timeout` has passed.
        MCPError: If the server cannot be reached, or refuses.
    """
    check_target(target, headers)
    if connect_timeout is None:
        connect_timeout = _LOGIN_SECONDS if settings.get("auth") else _CONNECT_SECONDS
    changes = _Changes(on_change, settings.get("message_handler"))
    opener = functools.partial(open_client, target, headers, {**settings, "message_handler": changes.hear})
    gate_here = settings.get("elicitation_callback") is None  # Or else the person would be asked twice.
    own: BaseException | None = None
    try:
        async with anyio.create_task_group() as sessions, BlockingPortal() as portal:
            connection = Connection(opener, sessions, portal, connect_timeout)
            as_toolset = functools.partial(_toolset, connection, name=name, gate_here=gate_here)
            try:
                tools = as_toolset(await connection.open())
                async with anyio.create_task_group() as watchers:
                    if on_change:
                        await watchers.start(changes.listen, connection.client)
                        watchers.start_soon(changes.report, connection, as_toolset)
                    try:
                        yield tools
                    except Exception as error:
                        own = error
                        raise
                    watchers.cancel_scope.cancel()
            except (
                Exception
            ) as error:  # Raised below, so that the session ends in order and is not cancelled.
                own = sole_exception(error, keep=own)
            finally:
                await connection.close()
    except BaseExceptionGroup as group:
        own = own or sole_exception(group)
    if own is not None:
        raise own


def _toolset(
    connection: Connection, listed: list[types.Tool], *, name: str | None, gate_here: bool
) -> Toolset:
    client = connection.client
    names = adapting.portable_names(item.name for item in listed)
    return Toolset(
        [remote_tool(connection, item, names[item.name], gate_here=gate_here) for item in listed],
        name=name
        or adapting.portable_toolset_name(client.server_info.name if client.server_info else "tools"),
        instructions=client.instructions,
    )


class _Changes:
    """A toolset never changes, so a server's new list becomes a new toolset for `on_change`."""

    def __init__(self, on_change: Callable[[Toolset], object] | None, message_handler: Any) -> None:
        self._on_change = on_change
        self._message_handler = message_handler
        self._changed = anyio.Event()

    async def hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            if self._on_change is None and not self._changed.is_set():
                logger.warning(
                    "An MCP server's tools have changed. To follow it, pass on_change= to connect."
                )
            self._changed.set()
        if self._message_handler:
            await self._message_handler(message)

    async def listen(self, client: Client, *, task_status: Any) -> None:
        """Since 2026-07-28, a server tells only those who subscribe."""
        ability = client.server_capabilities.tools
        if client.protocol_version not in MODERN_PROTOCOL_VERSIONS or not (ability and ability.list_changed):
            task_status.started()
            return
        is_first = True
        while True:
            try:
                with anyio.move_on_after(_CONNECT_SECONDS) as waiting:
                    async with client.listen(tools_list_changed=True) as events:
                        waiting.deadline = float("inf")
                        if is_first:
                            is_first = False
                            task_status.started()
                        else:
                            self._changed.set()  # There may have been a change during the gap.
                        async for _ in events:
                            self._changed.set()
            except Exception as error:
                logger.info("Lost the subscription to an MCP server's changes: %s", error)
            if is_first:
                is_first = False
                task_status.started()
            await anyio.sleep(5)

    async def report(self, connection: Connection, as_toolset: Callable[[list[types.Tool]], Toolset]) -> None:
        assert self._on_change
        while True:
            await self._changed.wait()
            self._changed = anyio.Event()
            try:
                done = self._on_change(as_toolset(await connection.request("its tools", list_tools)))
                if inspect.isawaitable(done):
                    await done
            except Exception:
                logger.exception("Cannot follow a change in an MCP server's tools")
