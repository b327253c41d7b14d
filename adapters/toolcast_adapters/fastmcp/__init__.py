"""FastMCP: `FastMCP("shop", tools=fastmcp.export(tools))`.

Results, progress and approval work as in `toolcast_adapters.mcp`. `Context.native` is FastMCP's `Context`. The
run's deps are what the server's lifespan yields or, if that is a mapping with the key "deps", the value there.
"""

from toolcast_adapters._shared.extras import needs

with needs("fastmcp"):
    from toolcast_adapters.fastmcp._export import export
    from toolcast_adapters.fastmcp._middleware import ToolcastMiddleware

__all__ = ["ToolcastMiddleware", "export"]
