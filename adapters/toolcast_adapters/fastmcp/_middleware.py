"""What a FastMCP tool cannot do for itself, because it is not asked."""

from typing import Any

from fastmcp.exceptions import NotFoundError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext

from toolcast import Tools
from toolcast.adapting import Answer, Host
from toolcast_adapters.fastmcp._context import deps_of, request_of


class ToolcastMiddleware(Middleware):
    """For `FastMCP(middleware=...)`. It tells a toolset's observers of calls to tools that the server does not know.

    Args:
        tools: The toolset that was given to `export`.
        deps: As for `export`.
    """

    def __init__(self, tools: Tools, *, deps: Any = None) -> None:
        self._host = Host(tools, deps=deps)

    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        try:
            return await call_next(context)
        except NotFoundError:
            if native := context.fastmcp_context:
                request = request_of(native)
                await self._host.call(
                    context.message.name,
                    context.message.arguments,
                    call_id=str(request.request_id) if request else None,
                    native=native,
                    deps=deps_of(native),
                    answer=Answer.REFUSED,
                )
            raise
