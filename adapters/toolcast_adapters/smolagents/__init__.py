"""Hugging Face's smolagents: `CodeAgent(smolagents.export(tools, deps=...), model)`.

smolagents gives a tool no context and cannot pause, so deps and `approve` are given to `export`.
"""

from toolcast_adapters._shared.extras import needs

with needs("smolagents"):
    from toolcast_adapters.smolagents._agent import ToolCallingAgent
    from toolcast_adapters.smolagents._export import export

__all__ = ["ToolCallingAgent", "export"]
