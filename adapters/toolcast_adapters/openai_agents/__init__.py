"""The OpenAI Agents SDK.

Deps are the run's `context`. Schemas are strict by default. Approval pauses the run with an interruption.
A tool's output has no error flag here, so an error is only its text.
"""

import dataclasses
from typing import Any

from toolcast import Approve, Host, OnProgress, Tool, Tools
from toolcast_adapters._shared.extras import needs

with needs("openai-agents"):
    from agents import FunctionTool, RunConfig, ToolExecutionConfig

    from toolcast_adapters.openai_agents._adopt import from_function_tool
    from toolcast_adapters.openai_agents._export import to_function_tools


def export(
    tools: Tools,
    *,
    strict: bool = True,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[FunctionTool]:
    """Tools for `Agent(tools=...)`.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Whether to use `OPENAI_STRICT`.
        deps: In place of the run's `context`.
        approve: Decides about approval, in place of an interruption.
        on_progress: Hears the tools' progress.
    """
    host = Host(deps=deps, approve=approve, on_progress=on_progress)
    return to_function_tools(tools, host, strict=strict, deps_of=_itself)


def run_config(config: RunConfig | None = None) -> RunConfig:
    """A copy of `config` with the two settings that no tool can make for itself.

    A call to an unknown tool gets an error result and does not end the run, and a call whose arguments are not
    JSON is refused before anyone is asked to approve it.
    """
    config = config or RunConfig()
    execution = config.tool_execution or ToolExecutionConfig()
    return dataclasses.replace(
        config,
        tool_not_found_behavior="return_error_to_model",
        tool_execution=dataclasses.replace(execution, pre_approval_tool_input_guardrails=True),
    )


def adopt(native: FunctionTool, *, name: str | None = None) -> Tool:
    """A `FunctionTool`, with its approval rule, timeout and `is_enabled`. One with guardrails is refused.

    `function_tool` turns a failure into plain text before we see it, so that arrives as an ordinary result.

    Args:
        native: The tool.
        name: In place of its own name.
    """
    return from_function_tool(native, name, context_of=lambda ctx: ctx.deps)


def _itself(context: Any) -> Any:
    return context
