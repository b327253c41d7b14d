"""What concerns the whole agent, so that no single tool can do it."""

from strands import Agent
from strands.hooks import AfterToolCallEvent
from strands.middleware import InvokeModelContext, InvokeModelStage
from strands.plugins import Plugin

from toolcast.adapting import Answer
from toolcast_adapters._shared.hosts import hosts_of
from toolcast_adapters._shared.round_trip import export_of
from toolcast_adapters.strands._arguments import arguments_of, deps_of


class ToolcastPlugin(Plugin):  # type: ignore[misc, unused-ignore]
    """For `Agent(plugins=[...])`.

    It hides disabled tools, adds each toolset's instructions to the system prompt, and tells observers of
    calls to unknown tools. Without it, a call to a disabled tool is still refused.
    """

    name = "toolcast"

    def init_agent(self, agent: Agent) -> None:
        agent.add_middleware(InvokeModelStage.Input, _prepare_request)
        agent.add_hook(_report_unknown, AfterToolCallEvent)


def _prepare_request(request: InvokeModelContext) -> InvokeModelContext:
    natives, deps = request.agent.tool_registry.registry, request.invocation_state.get("deps")
    hidden = {
        name
        for name, native in natives.items()
        if (export := export_of(native)) and not export.host.offers(export.item, native=request, deps=deps)
    }
    hosts = hosts_of(native for name, native in natives.items() if name not in hidden)
    prompt = request.system_prompt
    if instructions := dict.fromkeys(host.tools.instructions for host in hosts if host.tools.instructions):
        blocks = [{"text": prompt}] if isinstance(prompt, str) else prompt or []
        prompt = [*blocks, *({"text": text} for text in instructions)]  # type: ignore[list-item, unused-ignore]
    offered = [spec for spec in request.tool_specs if spec["name"] not in hidden]
    return request.replace(tool_specs=offered, system_prompt=prompt)


async def _report_unknown(event: AfterToolCallEvent) -> None:
    """Strands has already answered the model."""
    natives, use = event.agent.tool_registry.registry, event.tool_use
    if event.selected_tool is not None or use["name"] in natives:
        return
    for host in hosts_of(natives.values()):
        deps = deps_of(event.invocation_state, use)
        await host.call(
            use["name"], arguments_of(use), call_id=use["toolUseId"], deps=deps, answer=Answer.REFUSED
        )
