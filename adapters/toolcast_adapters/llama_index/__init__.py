"""LlamaIndex: `FunctionAgent(tools=llama_index.export(tools))`.

The deps come from `using_deps`, or from `"deps"` in the workflow's store. `Context.native` is the workflow's
`Context`. A call that needs approval waits for the answer to an `InputRequiredEvent`.
"""

from toolcast_adapters._shared.extras import needs

with needs("llama-index"):
    from toolcast_adapters.llama_index._adopt import adopt
    from toolcast_adapters.llama_index._export import export
    from toolcast_adapters.llama_index._observing import report_unknown
    from toolcast_adapters.llama_index._run import ToolProgress, using_deps

__all__ = ["ToolProgress", "adopt", "export", "report_unknown", "using_deps"]
