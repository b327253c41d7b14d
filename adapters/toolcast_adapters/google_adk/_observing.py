"""Tells observers of the calls that ADK answers itself: those to unknown and to disabled tools."""

from typing import Any

from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from toolcast.adapting import Answer
from toolcast_adapters._shared.hosts import hosts_of
from toolcast_adapters.google_adk._run import deps_of


async def report_unknown(
    tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, error: Exception
) -> None:
    """For `LlmAgent(on_tool_error_callback=...)`. It only reports: ADK, or your next callback, still answers."""
    if type(tool) is not BaseTool:  # ADK makes a bare one for a name that it cannot find.
        return
    hosts = hosts_of(getattr(tool_context._invocation_context.agent, "tools", ()))
    # A disabled tool concerns its own toolset. An unknown name concerns them all.
    for host in [host for host in hosts if tool.name in host.tools] or hosts:
        await host.call(
            tool.name,
            args,
            call_id=tool_context.function_call_id,
            native=tool_context,
            deps=deps_of(tool_context),
            answer=Answer.REFUSED,
        )
