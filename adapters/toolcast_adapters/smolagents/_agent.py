"""smolagents' tool-calling agent, with its own argument check taken out of our tools' way."""

from collections.abc import Generator
from typing import Any

import smolagents
from smolagents.utils import AgentToolExecutionError

from toolcast import Result, ToolError
from toolcast_adapters._shared.media_types import IMAGES
from toolcast_adapters.smolagents._export import ExportedTool, as_image, lone_image


class _Observation(str):
    """The text for the model, with what the agent has to do beside showing it."""

    images: list[Any]
    is_final: bool


class ToolCallingAgent(smolagents.ToolCallingAgent):
    """Use it in place of `smolagents.ToolCallingAgent`. It takes the same arguments, and other tools work as before.

    An exported tool gets its arguments as the model sent them, so toolcast can repair or explain them. The model
    sees its pictures, `return_direct` ends the run, and observers hear of calls to unknown tools.
    """

    def execute_tool_call(self, tool_name: str, arguments: Any) -> Any:
        tool = self.tools.get(tool_name)
        if not isinstance(tool, ExportedTool):
            if tool is None and tool_name not in self.managed_agents:
                return self._unknown(tool_name)
            return super().execute_tool_call(tool_name, arguments)
        source = tool.__toolcast__
        try:
            result = source.call(arguments)
        except ToolError as error:
            raise AgentToolExecutionError(str(error), self.logger) from error
        observation = self._observe(result)
        observation.is_final = not result.is_error and source.host.returns_direct(source.name, arguments)
        return observation

    def process_tool_calls(self, chat_message: Any, memory_step: Any) -> Generator[Any, None, None]:
        for event in super().process_tool_calls(chat_message, memory_step):
            if isinstance(event, smolagents.ToolOutput) and isinstance(shown := event.output, _Observation):
                if shown.images:
                    memory_step.observations_images = [
                        *(memory_step.observations_images or ()),
                        *shown.images,
                    ]
                # smolagents refuses a final answer that comes beside other calls.
                event.is_final_answer |= shown.is_final and len(chat_message.tool_calls) == 1
                event.output = event.observation
            yield event

    def _observe(self, result: Result) -> _Observation:
        lines, images = [], []
        for block in result.content_for(IMAGES):
            if isinstance(block, str):
                lines.append(block)
            elif image := as_image(block):
                lines.append(f"[{block}]")
                images.append(image)
            else:
                lines.append(Result([block]).text_only())
        if stored := lone_image(result):  # As smolagents does, so that the picture can be the final answer.
            self.state["image.png"] = stored
            lines.append("Stored 'image.png' in memory.")
        observation = _Observation("\n".join(lines))
        observation.images = images
        return observation

    def _unknown(self, name: str) -> str:
        """smolagents would raise, and so lose the results of the calls that ran beside this one."""
        for host in {
            tool.__toolcast__.host for tool in self.tools.values() if isinstance(tool, ExportedTool)
        }:
            if name not in host.tools:
                host.call_sync(name, {})
        return f"Unknown tool {name}, should be one of: {', '.join([*self.tools, *self.managed_agents])}."
