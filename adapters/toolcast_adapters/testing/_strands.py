"""`Agent.stream_async` of Strands Agents."""

from collections.abc import AsyncGenerator
from typing import Any, NoReturn

from toolcast_adapters import strands  # isort: skip  (First, because it names the extra.)

from strands import Agent
from strands.models import Model

from toolcast import Media
from toolcast_adapters.testing._script import Script


class ScriptedModel(Model):  # type: ignore[misc, unused-ignore]
    def __init__(self, script: Script) -> None:
        self.script = script

    def update_config(self, **model_config: Any) -> None:
        """It has no settings."""

    def get_config(self) -> dict[str, Any]:
        return {}

    def structured_output(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("A script holds only tool calls.")

    async def stream(
        self, messages: Any, tool_specs: Any = None, *args: Any, **kwargs: Any
    ) -> AsyncGenerator[Any]:
        specs = tool_specs or ()
        self.script.offer((spec["name"], spec["description"], spec["inputSchema"]["json"]) for spec in specs)
        for block in (block for message in messages for block in message["content"]):
            if result := block.get("toolResult"):
                self.script.show(
                    result["toolUseId"], [*map(_read, result["content"])], result["status"] == "error"
                )
        turn = self.script.next_turn()
        yield {"messageStart": {"role": "assistant"}}
        for send in turn:
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": send.id, "name": send.name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": send.text}}}}
            yield {"contentBlockStop": {}}
        if not turn:
            yield {"contentBlockDelta": {"delta": {"text": "Done."}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if turn else "end_turn"}}


def _read(block: dict[str, Any]) -> str | Media:
    [(kind, body)] = block.items()
    if kind == "text":
        return str(body)
    return Media.of(
        body["source"]["bytes"], f"{'image' if kind == 'image' else 'application'}/{body['format']}"
    )


async def drive(script: Script) -> None:
    agent = Agent(
        model=ScriptedModel(script),
        tools=[*strands.export(script.toolset, **script.settings)],
        plugins=[strands.ToolcastPlugin()],
        context_manager=False,  # It would shorten a long script.
        callback_handler=None,
    )
    prompt: Any = "Follow the script."
    while prompt:
        async for event in agent.stream_async(prompt, invocation_state={"deps": script.deps}):
            if streamed := event.get("tool_stream_event"):
                report = streamed["data"]
                script.progress.append((report["done"], report["total"], report["message"]))
        prompt = [_answer(script, interrupt) for interrupt in event["result"].interrupts or ()]


def _answer(script: Script, interrupt: Any) -> dict[str, Any]:
    approved = bool(script.user and script.user(interrupt.reason["tool"]))
    return {"interruptResponse": {"interruptId": interrupt.id, "response": approved}}
