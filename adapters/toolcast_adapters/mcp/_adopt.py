"""Tools that were written for the SDK's `MCPServer` or for FastMCP, as neutral tools."""

import functools
import inspect
from typing import Any, overload

from mcp.server import MCPServer
from mcp.server.mcpserver.tools import Tool as SdkTool

from toolcast import DefinitionError, Tool, Toolset, tool
from toolcast.adapting import portable_name
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters.mcp._adopt_fastmcp import adopt_fastmcp_tool, fastmcp_tools, is_fastmcp_tool
from toolcast_adapters.mcp._client_session import is_fastmcp_server
from toolcast_adapters.mcp._remote_tools import options_of


@overload
def adopt(native: SdkTool, *, name: str | None = None) -> Tool: ...
@overload
def adopt(native: MCPServer[Any] | list[Any] | tuple[Any, ...], *, name: str | None = None) -> Toolset: ...
@overload
def adopt(native: Any, *, name: str | None = None) -> Any: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """A tool of `MCPServer` or FastMCP as a `Tool`; a whole server, or a list of tools, as a `Toolset`.

    The server is not started, so its lifespan does not run: pass what that would yield as the deps, or use `connect`.

    Args:
        native: The tool, the server or the list.
        name: In place of its own name, which is otherwise made portable.

    Raises:
        DefinitionError: If a tool relies on a guard or a question that only its running server can apply.
    """
    if is_collection(native):
        return adopt_all(native, _adopt_one, name=name)
    if isinstance(native, MCPServer):
        _refuse_guards(native)
        tools = native._tool_manager.list_tools()  # The public listing has no functions.
    elif is_fastmcp_server(native):
        tools = fastmcp_tools(native)
    else:
        return _adopt_one(native, name=name)
    adopt_one = functools.partial(_adopt_one, server=native)
    return adopt_all(tools, adopt_one, name=name or native.name, instructions=native.instructions)


def _adopt_one(native: Any, *, name: str | None, server: Any = None) -> Tool:
    if is_fastmcp_tool(native):
        return adopt_fastmcp_tool(native, name or portable_name(native.name), server)
    if not isinstance(native, SdkTool):
        raise DefinitionError(
            "mcp.adopt takes an MCPServer, a FastMCP, one of their Tool objects or a list of Tool objects, "
            f"not this {type(native).__qualname__}. Adopt each server by itself, or use mcp.connect."
        )
    if native.resolved_params or "InputRequiredResult" in str(inspect.signature(native.fn).return_annotation):
        raise DefinitionError(
            f"Cannot adopt the tool {native.name!r}: it uses Resolve or InputRequiredResult, which only its own "
            "server can run. Use mcp.connect(server) instead."
        )
    # A docstring is read again, so that its parameter sections go to the parameters.
    is_docstring = native.description in (native.fn.__doc__, inspect.getdoc(native.fn))
    description = None if is_docstring else native.description
    return tool(
        native.fn, name=name or portable_name(native.name), description=description, **options_of(native)
    )


def _refuse_guards(server: MCPServer[Any]) -> None:
    """Middleware and extensions see every call to the server, and may be there to refuse some."""
    added = [layer for layer in server.middleware if not type(layer).__module__.startswith("mcp.")]
    if added or server._extensions:
        raise DefinitionError(
            f"Cannot adopt the server {server.name!r}: its middleware or extensions would no longer see the calls. "
            "Use mcp.connect(server) instead."
        )
