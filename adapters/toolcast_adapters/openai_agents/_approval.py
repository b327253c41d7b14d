"""Approval through the SDK's interruptions. It asks `needs_approval` before it enters a tool."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from agents import (
    RunContextWrapper,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.tool_context import ToolContext
from pydantic_core import from_json

from toolcast.adapting import Answer, Host
from toolcast_adapters.openai_agents._observing import TurnedAway
from toolcast_adapters.openai_agents._saved import fingerprints

# Newer releases tie an answer to the agent and to the call's arguments, and find it only by those.
# Older ones ask `needs_approval` again on a resume, before they look for an answer.
_BINDS_ANSWERS = "current_invocation" in inspect.signature(RunContextWrapper.get_approval_status).parameters
_ANSWERS = {None: Answer.NOT_ASKED, True: Answer.APPROVED, False: Answer.REFUSED}


def answer_for(ctx: ToolContext[Any], name: str) -> Answer:
    """What a person has said about the call that `ctx` belongs to."""
    about: dict[str, Any] = {"tool_namespace": ctx.tool_namespace}
    if _BINDS_ANSWERS and ctx.agent is not None and ctx.tool_call is not None:
        about["current_invocation"] = ToolApprovalItem(
            agent=cast(Any, ctx.agent), raw_item=ctx.tool_call, tool_name=name, **about
        )
    return _ANSWERS[ctx.get_approval_status(name, ctx.tool_call_id, **about)]


class Gate:
    """What the SDK asks about one tool's calls before it pauses for them."""

    def __init__(
        self, name: str, host: Host, deps_of: Callable[[Any], Any], turned_away: TurnedAway | None
    ) -> None:
        self._name, self._host, self._deps_of, self._turned_away = name, host, deps_of, turned_away

    async def needs_approval(self, ctx: RunContextWrapper[Any], arguments: Any, call_id: str) -> bool:
        name = self._name
        if not _BINDS_ANSWERS and ctx.get_approval_status(name, call_id) is not None:
            return True  # The answer decides, whatever the predicate would say by now.
        deps = self._deps_of(ctx.context)
        call = await self._host.question(name, arguments, call_id=call_id, native=ctx, deps=deps)
        if call is None:
            return False
        fingerprints(ctx, name)[call_id] = call.fingerprint
        if self._turned_away:
            self._turned_away.asked(name, call_id, arguments)
        return True

    def guardrail(self) -> ToolInputGuardrail[Any]:
        """The SDK pauses for text that it cannot parse, and does not ask `needs_approval`. See `run_config`."""
        return ToolInputGuardrail(self._refuse_unreadable, "valid_arguments")

    async def _refuse_unreadable(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        ctx, name = data.context, self._name
        text, deps = ctx.tool_arguments, self._deps_of(ctx.context)
        if _is_json_object(text) or not self._host.check(name, text, native=ctx, deps=deps):
            return ToolGuardrailFunctionOutput.allow()
        result = await self._host.call(
            name, text, call_id=ctx.tool_call_id, native=ctx, deps=deps, answer=Answer.REFUSED
        )
        return ToolGuardrailFunctionOutput.reject_content(result.text)


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(from_json(text, allow_inf_nan=False), dict)
    except ValueError:
        return False
