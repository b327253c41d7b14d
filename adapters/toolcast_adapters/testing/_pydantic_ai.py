"""`Agent.run` of pydantic-ai, and a deep agent of pydantic-deep."""

from collections.abc import AsyncIterator
from typing import Any

from toolcast_adapters import pydantic_ai  # isort: skip  (First, because it names the extra.)

import pydantic_ai as ai
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, FunctionModel

from toolcast import Media
from toolcast_adapters._shared.extras import needs
from toolcast_adapters.testing._script import Script


def scripted_model(script: Script) -> FunctionModel:
    async def stream(messages: list[ai.ModelMessage], info: AgentInfo) -> AsyncIterator[Any]:
        tools = (item for item in info.function_tools if item.name in script.toolset)
        script.offer((item.name, item.description, item.parameters_json_schema) for item in tools)
        for part in (part for message in messages for part in message.parts):
            if isinstance(part, ai.RetryPromptPart):
                script.show(part.tool_call_id, [part.model_response()], True)
            elif isinstance(part, ai.ToolReturnPart):
                items = part.content if isinstance(part.content, list) else [part.content]
                blocks = [
                    Media.of(i.data, i.media_type) if isinstance(i, ai.BinaryContent) else str(i)
                    for i in items
                ]
                script.show(part.tool_call_id, blocks, part.outcome != "success")
        turn = script.next_turn()
        yield {
            at: DeltaToolCall(send.name, send.text, tool_call_id=send.id) for at, send in enumerate(turn)
        } or "Done."

    return FunctionModel(stream_function=stream)


async def drive(script: Script, *, deep: bool = False) -> None:
    async def listen(ctx: Any, events: Any) -> None:
        async for event in events:
            if isinstance(event, pydantic_ai.ToolProgress):
                script.progress.append((event.done, event.total, event.message))

    output: Any = [str, ai.DeferredToolRequests] if script.user else str
    deps = script.deps
    agent: Any
    if deep:
        with needs("pydantic-deep"):
            from pydantic_deep import DeepAgentDeps, create_deep_agent

        in_own_slot = isinstance(deps, DeepAgentDeps)  # A deep agent takes no other deps.
        tools = pydantic_ai.export(script.toolset, deps=None if in_own_slot else deps, **script.settings)
        deps = deps if in_own_slot else DeepAgentDeps()
        agent = create_deep_agent(model=scripted_model(script), tools=tools, output_type=output, **_OFFLINE)
    else:
        tools = pydantic_ai.export(script.toolset, **script.settings)
        agent = ai.Agent(scripted_model(script), tools=tools, output_type=output)
    agent.instrument = False
    limits = ai.UsageLimits(request_limit=len(script.turns) + 2)
    common = {"deps": deps, "event_stream_handler": listen, "usage_limits": limits}
    result = await agent.run("Follow the script.", **common)
    while isinstance(result.output, ai.DeferredToolRequests) and script.user:
        about = result.output.metadata
        answers: Any = {
            call.tool_call_id: script.user(about.get(call.tool_call_id, {}).get("tool", call.tool_name))
            for call in result.output.approvals
        }
        resumed = ai.DeferredToolResults(approvals=answers, metadata=about)
        result = await agent.run(
            message_history=result.all_messages(), deferred_tool_results=resumed, **common
        )


_OFFLINE: dict[str, Any] = {
    "web_search": False,
    "web_fetch": False,
    "include_subagents": False,
    "include_skills": False,
    "cost_tracking": False,
}
