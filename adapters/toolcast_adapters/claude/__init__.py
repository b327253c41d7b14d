"""The Claude Agent SDK.

The tools are served by an in-process MCP server of our own, because `create_sdk_mcp_server` validates before
we can repair, has no call id, and cannot keep tools out of tool search. The SDK has no per-run deps, so give
them to `export`. Its CLI rounds integers above 2^53, so those are refused.
"""

from toolcast_adapters._shared.extras import needs

with needs("claude"):
    from toolcast_adapters.claude._adopt import adopt
    from toolcast_adapters.claude._approval import ApprovalContext
    from toolcast_adapters.claude._export import export, sdk_tool, server

__all__ = ["ApprovalContext", "adopt", "export", "sdk_tool", "server"]
