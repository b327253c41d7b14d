"""Microsoft Agent Framework: `Agent(client, tools=agent_framework.export(tools))`.

The deps are the run's `function_invocation_kwargs["deps"]`, and `Context.native` is the
`FunctionInvocationContext`. A call that needs approval ends the run with one of its `user_input_requests`.
"""

from toolcast_adapters._shared.extras import needs

with needs("agent-framework"):
    from toolcast_adapters.agent_framework._export import export
    from toolcast_adapters.agent_framework._middleware import ToolcastMiddleware

__all__ = ["ToolcastMiddleware", "export"]
