"""The Model Context Protocol, through the official SDK's low-level server.

MCP carries every kind of media, output schemas and progress. Approval is asked for by elicitation.
`Context.native` is the SDK's `ServerRequestContext`.
"""

from toolcast_adapters._shared.extras import needs

with needs("mcp"):
    from toolcast_adapters._mcp_adopt import adopt
    from toolcast_adapters._mcp_client import connect
    from toolcast_adapters._mcp_http import app
    from toolcast_adapters._mcp_server import export

__all__ = ["adopt", "app", "connect", "export"]
