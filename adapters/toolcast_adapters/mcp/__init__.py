"""The Model Context Protocol, through the official SDK's low-level server.

MCP carries every kind of media, output schemas and progress. Approval is asked for by elicitation.
`Context.native` is the SDK's `ServerRequestContext`.
"""

from toolcast_adapters._shared.extras import needs

with needs("mcp"):
    from toolcast_adapters.mcp._adopt import adopt
    from toolcast_adapters.mcp._connect import connect
    from toolcast_adapters.mcp._http import app
    from toolcast_adapters.mcp._server import export
    from toolcast_adapters.mcp._stdio import run_stdio

__all__ = ["adopt", "app", "connect", "export", "run_stdio"]
