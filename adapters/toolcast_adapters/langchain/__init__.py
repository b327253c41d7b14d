"""LangChain and LangGraph.

Deps are the runtime's `context`. Approval is an `interrupt`, which needs a checkpointer: resume it with
`Command(resume=True)`. Progress goes to the stream writer. `Context.native` is the `ToolRuntime`.
"""

from toolcast_adapters._shared.extras import needs

with needs("langchain"):
    from toolcast_adapters.langchain._adopt import adopt
    from toolcast_adapters.langchain._export import export
    from toolcast_adapters.langchain._middleware import HideDisabled, ToolcastMiddleware

__all__ = ["HideDisabled", "ToolcastMiddleware", "adopt", "export"]
