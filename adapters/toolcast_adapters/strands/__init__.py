"""Strands Agents: `Agent(tools=strands.export(tools), plugins=[strands.ToolcastPlugin()])`.

The deps are `invocation_state["deps"]`, and `Context.native` is the `ToolContext`. A call that needs approval
stops the run with an interrupt.
"""

from toolcast_adapters._shared.extras import needs

with needs("strands"):
    from toolcast_adapters.strands._adopt import adopt
    from toolcast_adapters.strands._export import export
    from toolcast_adapters.strands._plugin import ToolcastPlugin

__all__ = ["ToolcastPlugin", "adopt", "export"]
