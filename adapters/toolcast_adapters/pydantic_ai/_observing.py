"""Tells observers of the calls that pydantic-ai answers itself: unknown, disabled or denied."""

from collections.abc import Iterator
from typing import Any

import pydantic_ai as ai

from toolcast.adapting import Answer, Host
from toolcast_adapters._shared.recent import Recent
from toolcast_adapters.pydantic_ai._run import last_response, run_field


class TurnedAway:
    """No tool or toolset is told of such a call. Its answer is in the history by the next `prepare`, though.

    Attributes:
        tools: The exported tools. The `prepare` hook of each calls `report`.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self.tools: list[ai.Tool[Any]] = []
        self._reported: Recent[tuple[Any, ...], bool] = Recent()

    async def report(self, ctx: ai.RunContext[Any]) -> None:
        # At step 0, a paused run is resuming, and its answers are not in yet.
        if ctx.run_step == 0 or (response := last_response(ctx)) is None:
            return
        if (turn := (response.run_id, response.timestamp)) in self._reported:
            return
        self._reported[turn] = True
        calls = {call.tool_call_id: call for call in response.tool_calls}
        for answer in _answers_to(response, ctx):
            if (call := calls.get(answer.tool_call_id)) and (name := self._name_to_report(answer, ctx)):
                await self._host.call(
                    name,
                    call.args,
                    call_id=call.tool_call_id,
                    native=ctx,
                    deps=ctx.deps,
                    answer=Answer.REFUSED,
                )

    def _name_to_report(self, answer: ai.ToolReturnPart, ctx: ai.RunContext[Any]) -> str | None:
        if answer.retry is not None and answer.retry.cause == "unknown_tool":
            return answer.tool_name
        if answer.outcome != "denied":
            return None
        # A toolset around ours may have renamed the tool, but it still has the very schema that we gave it.
        offered = ctx.tool_manager.get_tool_def(answer.tool_name) if ctx.tool_manager else None
        schema = offered.parameters_json_schema if offered else None
        renamed = (native.name for native in self.tools if native.function_schema.json_schema is schema)
        return next(renamed, answer.tool_name if answer.tool_name in self._host.tools else None)


def _answers_to(response: ai.ModelResponse, ctx: ai.RunContext[Any]) -> Iterator[ai.ToolReturnPart]:
    for message in reversed(run_field(ctx, "messages")):
        if message is response:
            return
        yield from (part for part in message.parts if isinstance(part, ai.ToolReturnPart))
