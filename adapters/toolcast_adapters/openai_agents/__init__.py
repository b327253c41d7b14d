"""The OpenAI Agents SDK.

Deps are the run's `context`. Schemas are strict by default. Approval pauses the run with an interruption.
A tool's output has no error flag here, so an error is only its text.
"""

from toolcast_adapters._shared.extras import needs

with needs("openai-agents"):
    from toolcast_adapters.openai_agents._adopt import adopt
    from toolcast_adapters.openai_agents._export import export
    from toolcast_adapters.openai_agents._outputs import stop_at_return_direct
    from toolcast_adapters.openai_agents._run_config import run_config

__all__ = ["adopt", "export", "run_config", "stop_at_return_direct"]
