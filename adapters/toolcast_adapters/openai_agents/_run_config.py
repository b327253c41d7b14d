"""The settings that belong to a run, so that no tool can make them for itself."""

import dataclasses
import inspect
from typing import Any

from agents import RunConfig, ToolErrorFormatterArgs, ToolExecutionConfig

from toolcast_adapters.openai_agents._observing import report


def run_config(config: RunConfig | None = None) -> RunConfig:
    """A copy of `config`, for a run with exported tools.

    A call to an unknown tool gets an error result and does not end the run. A call whose arguments are not JSON
    is refused before anyone is asked to approve it. Observers hear of the calls that the SDK answers itself.
    """
    config = config or RunConfig()
    execution = config.tool_execution or ToolExecutionConfig()
    formatter = config.tool_error_formatter
    return dataclasses.replace(
        config,
        tool_not_found_behavior="return_error_to_model",
        tool_execution=dataclasses.replace(execution, pre_approval_tool_input_guardrails=True),
        tool_error_formatter=formatter if isinstance(formatter, _Reporting) else _Reporting(formatter),
    )


class _Reporting:
    """A `tool_error_formatter` that tells observers, and leaves the wording to the user's own or to the SDK."""

    def __init__(self, formatter: Any) -> None:
        self._formatter = formatter

    async def __call__(self, error: ToolErrorFormatterArgs[Any]) -> Any:
        await report(error)
        message = self._formatter(error) if self._formatter else None
        return await message if inspect.isawaitable(message) else message
