"""Tells observers of the calls that LlamaIndex answers itself: those to unknown tools."""

from llama_index.core.agent.workflow import BaseWorkflowAgent, ToolCallResult
from workflows.events import Event

from toolcast.adapting import Answer
from toolcast_adapters._shared.hosts import hosts_of
from toolcast_adapters.llama_index._run import about_call


async def report_unknown(agent: BaseWorkflowAgent, event: Event) -> None:
    """Give it each event of `handler.stream_events()`. It only reports: LlamaIndex has answered the model."""
    if not isinstance(event, ToolCallResult):
        return
    name = event.tool_name
    if event.tool_output.is_error and event.tool_output.content.startswith(f"Tool {name} not found."):
        about = await about_call(None, name)
        for host in hosts_of(agent.tools or ()):
            if name not in host.tools:
                await host.call(
                    name, event.tool_kwargs, call_id=event.tool_id, answer=Answer.REFUSED, **about
                )
