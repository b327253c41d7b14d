"""The OpenAI Agents SDK.

Deps are the run's `context`. Schemas are strict by default. Approval pauses the run with an interruption.
A tool's output has no error flag here, so an error is only its text.
"""

from typing import Any

from toolcast import Approve, Host, OnProgress, Tool, Tools
from toolcast_adapters._extras import needs

with needs("openai-agents"):
    from agents import FunctionTool

    from toolcast_adapters._function_tools import from_function_tool, to_function_tools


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


def adopt(native: FunctionTool) -> Tool:
    """A `FunctionTool`, with its approval rule, timeout and `is_enabled`. One with guardrails is refused.

    `function_tool` turns a failure into plain text before we see it, so that arrives as an ordinary result.
    """
    return from_function_tool(native, context_of=lambda ctx: ctx.deps)


def _itself(context: Any) -> Any:
    return context
