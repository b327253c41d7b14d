"""The former place of `_shared.mcp_tracing`."""

from toolcast_adapters._shared.mcp_tracing import skip_idle_tracing

__all__ = ["skip_idle_tracing"]
