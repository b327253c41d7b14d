"""A connection to another server, which outlives its sessions and takes calls from any thread."""

import concurrent.futures
import functools
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup, TaskStatus
from anyio.from_thread import BlockingPortal
from mcp import Client, MCPError

from toolcast import ToolError
from toolcast_adapters.mcp._client_errors import (
    call_failed,
    connection_closed,
    connection_lost,
    watching_http,
)
from toolcast_adapters.mcp._client_session import list_tools

T = TypeVar("T")

_BLOCKED_SECONDS = 5
_GOODBYE_SECONDS = 5


class Connection:
    """Makes requests on the event loop that holds the connection, whichever loop or thread they come from.

    Args:
        open_client: Opens a session. It is called again when an HTTP server has forgotten the last one.
        tasks: Holds each session open, in a task of its own, so that any caller can replace it.
        portal: Leads to the event loop of `tasks`.
        timeout: For how many seconds to wait for a session and its list of tools.
    """

    client: Client

    def __init__(
        self,
        open_client: Callable[[], AbstractAsyncContextManager[Client]],
        tasks: TaskGroup,
        portal: BlockingPortal,
        timeout: float | None,
    ) -> None:
        self._open_client = open_client
        self._tasks = tasks
        self._portal = portal
        self._timeout = timeout
        self._home = anyio.lowlevel.current_token()
        self._renewing = anyio.Lock()
        self._ends: dict[int, anyio.Event] = {}  # For each open session, by the id of its client.
        self._requests: Counter[int] = Counter()
        self._is_closed = False

    async def open(self) -> list[Any]:
        """Start a session, and give the server's tools."""
        ended = anyio.Event()
        with watching_http() as http:
            try:
                with anyio.move_on_after(self._timeout):
                    client = await self._tasks.start(self._hold_session, ended)
                    listed = await list_tools(client)
                    self.client, self._ends[id(client)] = client, ended
                    return listed
            except Exception as error:
                cause = sole_exception(error)
                if isinstance(cause, MCPError) and (problem := http.describe(cause)):
                    message = f"Cannot connect to the MCP server, because of {problem}."
                    raise MCPError(cause.code, message, cause.data) from http.network_error or cause
                raise cause from cause.__cause__
            finally:
                if self._is_closed or ended not in self._ends.values():
                    ended.set()
        raise TimeoutError(
            f"The MCP server did not start a session and list its tools within {self._timeout} s. "
            "If it needs longer, pass connect_timeout=."
        )

    async def _hold_session(self, ended: anyio.Event, *, task_status: TaskStatus[Client]) -> None:
        with anyio.CancelScope() as scope:
            async with self._open_client() as client:
                task_status.started(client)
                await ended.wait()
                if isinstance(client.server, AbstractAsyncContextManager):  # Its server may hang here too.
                    scope.deadline = anyio.current_time() + _GOODBYE_SECONDS

    async def close(self) -> None:
        self._is_closed = True
        for ended in self._ends.values():
            ended.set()
        await self._portal.stop(cancel_remaining=True)

    async def request(self, name: str, send: Callable[[Client], Awaitable[T]]) -> T:
        """`send(client)`, about the tool `name`.

        Raises:
            ToolError: If the server gives an error, or no answer.
        """
        if self._is_closed:
            raise connection_closed(name)
        at_home = functools.partial(self._request_at_home, name, send)
        if anyio.lowlevel.current_token() == self._home:
            return await at_home()
        try:
            return await self._through_portal(at_home)
        except concurrent.futures.CancelledError as error:
            raise connection_lost(name) from error

    async def _request_at_home(
        self, name: str, send: Callable[[Client], Awaitable[T]], *, is_retry: bool = False
    ) -> T:
        client = self.client
        with watching_http() as http, self._using(client):
            try:
                return await send(client)
            except MCPError as error:
                if is_retry or not http.is_session_expired:
                    raise call_failed(name, error, http) from error
            await self._renew(client, name)  # A server that does not know the session has not run the call.
        return await self._request_at_home(name, send, is_retry=True)

    @contextmanager
    def _using(self, client: Client) -> Iterator[None]:
        """A session that was replaced stays open until each request in it has had its own answer."""
        key = id(client)
        self._requests[key] += 1
        try:
            yield
        finally:
            self._requests[key] -= 1
            if client is not self.client and not self._requests[key]:
                del self._requests[key]
                self._ends.pop(key).set()

    async def _renew(self, expired: Client, name: str) -> None:
        async with self._renewing:
            if self._is_closed:
                raise connection_closed(name)
            if self.client is not expired:
                return
            try:
                await self.open()
            except (MCPError, TimeoutError) as error:
                logging.getLogger("toolcast").warning("Cannot replace an expired MCP session: %s", error)
                raise ToolError(f"The session with the server of {name} expired; it did not run.") from error

    async def _through_portal(self, work: Callable[[], Awaitable[T]]) -> T:
        is_wanted, task = True, None
        # A limiter of its own, so that a call does not queue behind slow ones and look blocked.
        in_thread = functools.partial(
            anyio.to_thread.run_sync, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )

        async def work_if_wanted() -> Any:
            return await work() if is_wanted else None

        try:
            with anyio.move_on_after(_BLOCKED_SECONDS):
                task = await in_thread(self._portal.start_task_soon, work_if_wanted)
            if task is None:
                raise RuntimeError(
                    "The event loop that ran mcp.connect is blocked, probably by the sync code that made this "
                    "call. Await the call, or move that code to a thread with asyncio.to_thread."
                )
            answer: T = await in_thread(task.result)
            return answer
        finally:
            is_wanted = False
            if task is not None:
                task.cancel()


def sole_exception(error: BaseException, keep: BaseException | None = None) -> BaseException:
    """The exception that task groups have wrapped, each once more. `keep` is not unwrapped."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1 and error is not keep:
        error = error.exceptions[0]
    return error
