"""`FunctionAgent.run` of LlamaIndex."""

from collections.abc import Sequence
from typing import Any

from toolcast_adapters import llama_index  # isort: skip  (First, because it names the extra.)

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ChatResponse, ImageBlock, TextBlock, ToolCallBlock
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import ChatMemoryBuffer
from workflows.events import HumanResponseEvent, InputRequiredEvent

from toolcast import Media
from toolcast_adapters.testing._script import Script, Send


class ScriptedModel(MockFunctionCallingLLM):
    script: Any = None

    async def achat_with_tools(  # type: ignore[override]
        self, tools: Sequence[Any], chat_history: list[ChatMessage], **kwargs: Any
    ) -> ChatResponse:
        listed = [each.metadata for each in tools]
        self.script.offer((each.name, each.description, each.get_parameters_dict()) for each in listed)
        for message in (message for message in chat_history if message.role == "tool"):
            self.script.show(message.additional_kwargs["tool_call_id"], [*map(_read, message.blocks)], None)
        calls = [
            ToolCallBlock(tool_call_id=send.id, tool_name=send.name, tool_kwargs=send.text)
            for send in self.script.next_turn()
        ]
        return ChatResponse(message=ChatMessage(role="assistant", blocks=calls or [TextBlock(text="Done.")]))

    def get_tool_calls_from_response(self, response: ChatResponse, *args: Any, **kwargs: Any) -> list[Any]:
        blocks = (block for block in response.message.blocks if isinstance(block, ToolCallBlock))
        sends = (Send(str(block.tool_call_id), block.tool_name, str(block.tool_kwargs)) for block in blocks)
        return [
            ToolSelection(tool_id=send.id, tool_name=send.name, tool_kwargs=send.parsed) for send in sends
        ]


def _read(block: Any) -> str | Media:
    if isinstance(block, TextBlock):
        return block.text
    if isinstance(block, ImageBlock):
        return Media.of(block.resolve_image().read(), block.image_mimetype)
    return Media.of(block.resolve_document().read(), block.document_mimetype)


def scripted_agent(script: Script, tools: Sequence[Any]) -> FunctionAgent:
    return FunctionAgent(tools=[*tools], llm=ScriptedModel(script=script), streaming=False)


async def drive(script: Script) -> None:
    agent = scripted_agent(script, llama_index.export(script.toolset, **script.settings))
    # This memory counts words, so that no tokenizer is loaded.
    memory = ChatMemoryBuffer(token_limit=10**9, tokenizer_fn=str.split)
    with llama_index.using_deps(script.deps):
        handler = agent.run(
            user_msg="Follow the script.", memory=memory, max_iterations=len(script.turns) + 2
        )
    try:
        async for event in handler.stream_events():
            await llama_index.report_unknown(agent, event)
            if isinstance(event, llama_index.ToolProgress):
                script.progress.append((event.done, event.total, event.message))
            elif isinstance(event, InputRequiredEvent):
                approved = script.user and script.user(event.tool)
                fields = event.to_dict() | {"response": "yes" if approved else "no"}
                handler.ctx.send_event(HumanResponseEvent(**fields))
        await handler
    finally:
        if not handler.is_done():  # The workflow is a task of its own.
            await handler.cancel_run()
