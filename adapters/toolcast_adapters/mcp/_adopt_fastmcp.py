"""FastMCP's tools as neutral tools. FastMCP is imported only once one of its objects has been passed in."""

import inspect
import sys
from typing import Any

from toolcast import DefinitionError, Result, Tool, ToolError, adapting, tool
from toolcast.adapting import Host
from toolcast_adapters._shared.mcp_results import read_result
from toolcast_adapters._shared.round_trip import recall
from toolcast_adapters.mcp._remote_tools import from_listing, options_of


def is_fastmcp_tool(native: object) -> bool:
    return isinstance(native, getattr(sys.modules.get("fastmcp.tools"), "Tool", ()))


def fastmcp_tools(server: Any) -> list[Any]:
    """The tools that the server would list to a client without a token, the newest version of each."""
    from fastmcp.utilities.versions import dedupe_with_versions

    return list(dedupe_with_versions(list(Host.wait(server.list_tools())), lambda native: native.name))


def adopt_fastmcp_tool(native: Any, name: str, server: Any) -> Tool:
    """The tool's own function if nothing stands before it, and otherwise a call through its server."""
    from fastmcp.tools import FunctionTool

    listed = native.to_mcp_tool(title=native.title)
    options = options_of(listed)
    if not _has_middleware(server):
        if exported := recall(native, name):
            return exported
        if type(native) is FunctionTool and native.auth is None and not native._result_transforms:
            is_from_docstring = (inspect.getdoc(native.fn) or "").startswith(native.description or "")
            description = None if is_from_docstring else native.description
            return tool(native.fn, name=name, description=description, timeout=native.timeout, **options)
    if server is None and native.auth is not None:
        raise DefinitionError(
            f"Cannot adopt the tool {native.name!r}: its auth check needs its server. Use mcp.connect instead."
        )
    return from_listing(_through_server(native, server), listed, name, options)


def _has_middleware(server: Any) -> bool:
    from fastmcp.server.middleware.dereference import DereferenceRefsMiddleware

    return any(
        not isinstance(layer, DereferenceRefsMiddleware) for layer in getattr(server, "middleware", ())
    )


def _through_server(native: Any, server: Any) -> Any:
    from fastmcp import FastMCP
    from fastmcp.exceptions import FastMCPError, NotFoundError
    from fastmcp.tools.base import InputRequiredToolResult

    server = server or FastMCP(tools=[native], mask_error_details=True)

    async def handler(arguments: dict[str, Any]) -> Result:
        try:
            async with adapting.unstoppable():
                answer = await server.call_tool(native.name, arguments)
        except (FastMCPError, NotFoundError) as error:  # What the server would tell its own clients.
            raise ToolError(str(error)) from error
        if isinstance(answer, InputRequiredToolResult):
            raise ToolError(f"{native.name} stopped to ask its client a question, which it cannot do here.")
        return read_result(answer)

    return handler
