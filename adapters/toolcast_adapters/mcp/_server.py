"""A toolset as the SDK's low-level server."""

import contextlib
import functools
import logging
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeAlias

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity, authenticated_principal
from pydantic_core import to_json

from toolcast import Approve, OnProgress, Result, Tools
from toolcast.adapting import Host
from toolcast_adapters._shared.mcp_approval import Approvals, ClaimAnswer
from toolcast_adapters._shared.mcp_definitions import write_definition
from toolcast_adapters._shared.mcp_output import output_of
from toolcast_adapters._shared.mcp_results import write_result
from toolcast_adapters._shared.mcp_tracing import skip_idle_tracing
from toolcast_adapters._shared.mcp_wire import NEEDS_APPROVAL, SHUTDOWN_GRACE
from toolcast_adapters.mcp._draining import DrainingServer

Lifespan: TypeAlias = Callable[[], contextlib.AbstractAsyncContextManager[Any]]
Request: TypeAlias = ServerRequestContext[Any]


def export(
    tools: Tools,
    *,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
    lifespan: Lifespan | None = None,
    shutdown_grace: float = SHUTDOWN_GRACE,
    request_state_security: RequestStateSecurity | None = None,
    claim_answer: ClaimAnswer | None = None,
) -> Server[Any]:
    """An MCP server for these tools, named for the toolset.

    Args:
        tools: A toolset, or a list of tools and functions.
        deps: The tools' deps, or `per_call(fn)`, whose `fn` gets the `ServerRequestContext`.
        approve: Decides about approval, in place of asking the client's user.
        on_progress: Hears progress, as the client also does.
        lifespan: Makes an async context manager that is open while the server runs. What it yields is the deps,
            unless `deps` is given; a `per_call` function finds it as `lifespan_context`.
        shutdown_grace: For how many seconds a server that is stopping waits for running calls.
        request_state_security: The SDK's key and time limit for open questions. By default, a question can be
            answered for ten minutes, and only to this server. Processes that share a key take each other's.
        claim_answer: For processes that share a key. It takes an answer's id, and gives True only the first time
            that any of them sees it. Sync or async.
    """
    if lifespan is not None and (not callable(lifespan) or hasattr(lifespan, "__aenter__")):
        raise TypeError("lifespan= takes a function that makes an async context manager. Do not call it.")
    host = Host(tools, deps=deps, approve=approve, on_progress=on_progress)
    security = request_state_security or _own_key()
    handlers = _Handlers(host, Approvals(host, ttl=security.ttl, claim_answer=claim_answer), bool(lifespan))

    server = DrainingServer(
        host.tools.name,
        instructions=host.tools.instructions or None,
        lifespan=lambda server: _running(host, lifespan, shutdown_grace),
        # Without this look-up, the SDK would list every tool for each call over HTTP.
        get_tool_input_schema=handlers.schema_with_headers,
    )
    server.shutdown_grace = shutdown_grace
    server.add_request_handler("tools/list", types.PaginatedRequestParams, handlers.list_tools)
    server.add_request_handler("tools/call", types.CallToolRequestParams, handlers.call_tool)
    server.add_request_handler(NEEDS_APPROVAL, types.CallToolRequestParams, handlers.needs_approval)
    server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, _allow_logging)
    server.middleware[:] = map(skip_idle_tracing, server.middleware)
    boundary = RequestStateBoundary(security, default_audience=server.name)
    server.middleware.append(functools.partial(handlers.guard_state, boundary) if host.observed else boundary)
    return server


@contextlib.asynccontextmanager
async def _running(host: Host, lifespan: Lifespan | None, grace: float) -> AsyncIterator[Any]:
    with anyio.CancelScope() as scope:
        async with lifespan() if lifespan else contextlib.nullcontext({}) as state:
            try:
                yield state
            finally:
                scope.shield = True  # A server that was cancelled must still close its pool.
                if not await host.drain(grace):  # A cancelled call's thread may still be using it.
                    logging.getLogger("toolcast").warning(
                        "Stopping %s while calls still run", host.tools.name
                    )


class _Handlers:
    def __init__(self, host: Host, approvals: Approvals, has_lifespan: bool) -> None:
        self._host = host
        self._approvals = approvals
        self._has_lifespan = has_lifespan
        self._gated = {name for name, item in host.tools.items() if host.may_ask(item)}
        self._names_headers: dict[str, bool] = {}
        self._outputs = {name: output_of(item) for name, item in host.tools.items()}
        self._definitions = {
            name: write_definition(item, self._outputs[name], may_ask=name in self._gated)
            for name, item in host.tools.items()
        }

    def _deps(self, request: Request) -> Any:
        return request.lifespan_context if self._has_lifespan else None

    def schema_with_headers(self, name: str) -> dict[str, Any] | None:
        """The input schema, if it mirrors an argument in a header. The SDK searches it twice on each call."""
        if name not in self._definitions:
            return None
        schema: dict[str, Any] = self._definitions[name]["inputSchema"]
        if name not in self._names_headers:
            self._names_headers[name] = b"x-mcp-header" in to_json(schema)
        return schema if self._names_headers[name] else None

    async def list_tools(self, request: Request, params: object) -> HandlerResult:
        # Plain data, because the SDK would dump models again before it validates the result.
        offered = self._host.offered(native=request, deps=self._deps(request))
        tools = [self._definitions[item.name] for item in offered]
        return {"tools": tools, "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}

    async def call_tool(self, request: Request, params: types.CallToolRequestParams) -> HandlerResult:
        name, deps = params.name, self._deps(request)
        if name in self._gated:
            result = await self._approvals.call(request, name, params.arguments, native=request, deps=deps)
            if not isinstance(result, Result):
                return result
        else:
            result = await self._host.call(
                name,
                params.arguments,
                call_id=str(request.request_id),
                native=request,
                deps=deps,
                on_progress=request.session.report_progress,
            )
        return write_result(result, self._host.tools.get(name), self._outputs.get(name))

    async def guard_state(
        self, boundary: RequestStateBoundary, request: Request, call_next: CallNext
    ) -> HandlerResult:
        """The SDK's check of `requestState`, with the calls that it turns away shown to observers."""
        try:
            return await boundary(request, call_next)
        except MCPError as error:
            if request.method == "tools/call" and error.data == {"reason": "invalid_request_state"}:
                await self._host.refuse(
                    str((request.params or {}).get("name")),
                    Result(error.message, is_error=True),
                    status="refused",
                    call_id=str(request.request_id),
                    native=request,
                    deps=self._deps(request),
                )
            raise

    async def needs_approval(self, request: Request, params: types.CallToolRequestParams) -> HandlerResult:
        """Lets `mcp.connect` put the server's predicate before its own approver."""
        deps = self._deps(request)
        return await self._approvals.describe(params.name, params.arguments, native=request, deps=deps)


def _own_key() -> RequestStateSecurity:
    security = RequestStateSecurity.ephemeral()
    security.bind_principal = _user_of
    return security


def _user_of(request: Request) -> str | None:
    """Where the surrounding app checks the credentials, the SDK knows no user, but the header tells them apart."""
    headers = getattr(request.request, "headers", {})
    return authenticated_principal(request) or headers.get("authorization")


async def _allow_logging(request: Request, params: object) -> types.EmptyResult:
    """Declares that a tool may log through MCP's `Context`. An old client gets every level: no state is kept."""
    return types.EmptyResult()
