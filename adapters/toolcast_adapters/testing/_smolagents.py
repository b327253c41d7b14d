"""`ToolCallingAgent.run` of smolagents."""

import asyncio
import io
from typing import Any

from toolcast_adapters import smolagents as adapter  # isort: skip  (First, because it names the extra.)

import smolagents
from smolagents.models import ChatMessageToolCall, ChatMessageToolCallFunction, get_tool_json_schema

from toolcast import Image
from toolcast_adapters._shared.smolagents_inputs import python_name
from toolcast_adapters.testing._script import Script, Send


class ScriptedModel(smolagents.Model):
    """smolagents joins a turn's results into one text, so `outputs` says which part belongs to which call."""

    def __init__(self, script: Script) -> None:
        super().__init__(model_id="scripted")
        self.script = script
        self.outputs: dict[str, str] = {}
        self._messages_read = 0

    def generate(self, messages: list[Any], *args: Any, **kwargs: Any) -> Any:
        ours = (tool for tool in kwargs["tools_to_call_from"] if tool.name != "final_answer")
        functions = (get_tool_json_schema(tool)["function"] for tool in ours)
        self.script.offer((each["name"], each["description"], each["parameters"]) for each in functions)
        self._read([block for message in messages[self._messages_read :] for block in message.content])
        self._messages_read = len(messages)
        turn = self.script.next_turn() or [Send("end", "final_answer", '{"answer": "Done."}')]
        calls = [
            ChatMessageToolCall(
                ChatMessageToolCallFunction(send.text, python_name(send.name)), send.id, "function"
            )
            for send in turn
        ]
        return smolagents.ChatMessage(smolagents.MessageRole.ASSISTANT, tool_calls=calls)

    def _read(self, blocks: list[dict[str, Any]]) -> None:
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        images = [_png(block["image"]) for block in blocks if block["type"] == "image"]
        for call_id, observation in self.outputs.items():
            if observation in text:
                count = sum(line.startswith("[image") for line in observation.splitlines())
                self.script.show(call_id, [observation, *images[:count]], None)
                del images[:count]
        self.outputs.clear()


def _png(image: Any) -> Image:
    """smolagents' models encode every picture anew."""
    file = io.BytesIO()
    image.save(file, "PNG")
    return Image(file.getvalue(), "image/png")


async def drive(script: Script) -> None:
    model = ScriptedModel(script)
    tools = adapter.export(script.toolset, deps=script.deps, **script.settings)
    agent: Any = adapter.ToolCallingAgent(
        tools, model, max_steps=len(script.turns) + 1, verbosity_level=smolagents.LogLevel.OFF
    )

    def run() -> None:
        for event in agent.run("Follow the script.", stream=True):
            if isinstance(event, smolagents.ToolOutput):
                model.outputs[event.id] = event.observation

    try:
        await asyncio.to_thread(run)
    finally:
        agent.interrupt()
