"""`Agent.run` of Microsoft Agent Framework."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from toolcast_adapters import agent_framework  # isort: skip  (First, because it names the extra.)

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    Message,
)

from toolcast import Media
from toolcast_adapters.testing._script import Script


class ScriptedClient(FunctionInvocationLayer[Any], ChatMiddlewareLayer[Any], BaseChatClient[Any]):
    def __init__(self, script: Script) -> None:
        super().__init__(function_invocation_configuration={"max_iterations": len(script.turns) + 2})
        self.script = script

    def _inner_get_response(
        self, *, messages: Sequence[Message], stream: bool, options: Mapping[str, Any], **kwargs: Any
    ) -> Any:
        script = self.script
        script.offer((tool.name, tool.description, tool.parameters()) for tool in options.get("tools") or [])
        for content in (content for message in messages for content in message.contents):
            if content.type == "function_result":
                script.show(str(content.call_id), [*map(_block, content.items or [])], None)
        calls = [Content.from_function_call(s.id, s.name, arguments=s.text) for s in script.next_turn()]
        contents = calls or [Content.from_text("Done.")]

        async def whole() -> ChatResponse:
            return ChatResponse(messages=[Message("assistant", contents)])

        async def updates() -> AsyncIterator[ChatResponseUpdate]:
            yield ChatResponseUpdate(role="assistant", contents=contents)

        return self._build_response_stream(updates()) if stream else whole()


def _block(item: Content) -> str | Media:
    return Media.of(str(item.uri), None) if item.type == "data" else str(item.text or item.uri)


async def drive(script: Script) -> None:
    tools = agent_framework.export(script.toolset, **script.settings)
    agent = Agent(ScriptedClient(script), tools=tools, middleware=[agent_framework.ToolcastMiddleware()])
    session, message = agent.create_session(), Message("user", ["Follow the script."])
    while message.contents:
        response = await agent.run(message, session=session, function_invocation_kwargs={"deps": script.deps})
        message = Message("user", [_answer(script, request) for request in response.user_input_requests])


def _answer(script: Script, request: Content) -> Content:
    approved = bool(script.user and script.user(request.additional_properties["tool"]))
    return request.to_function_approval_response(approved)
