"""Our tools as Strands'."""

import asyncio
import copy
from typing import Any, Self, cast

from strands.interrupt import InterruptException
from strands.middleware import ToolResultEvent
from strands.types.tools import AgentTool, ToolContext, ToolGenerator, ToolSpec, ToolUse

from toolcast import Approve, Call, OnProgress, Result, Tool, Tools
from toolcast.adapting import Host
from toolcast.dialects import Dialect
from toolcast_adapters._shared.approval_tickets import question_about, resume
from toolcast_adapters._shared.replies import is_yes
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters._shared.strands_spec import spec_of
from toolcast_adapters.strands._arguments import arguments_of, deps_of
from toolcast_adapters.strands._outputs import tool_result

_INTERRUPT = "toolcast-approval"


def export(
    tools: Tools,
    *,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[AgentTool]:
    """Tools for `Agent(tools=...)`.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: A dialect for the model's provider. By default the schemas are neutral.
        deps: In place of `invocation_state["deps"]`. A `per_call` function gets the `ToolContext`.
        approve: Decides about approval, in place of an interrupt.
        on_progress: Hears progress, as the agent's stream also does.
    """
    settings = {"deps": deps, "approve": approve, "on_progress": on_progress}
    host = Host(tools, dialect=dialect, passthrough=(InterruptException,), **settings)
    return [ExportedTool(item, host) for item in host.tools.values()]


class ExportedTool(AgentTool):  # type: ignore[misc, unused-ignore]
    def __init__(self, item: Tool, host: Host) -> None:
        super().__init__()
        self._item, self._host, self._spec = item, host, cast(ToolSpec, spec_of(item))
        remember(self, host.originals[item.name], host)

    def __deepcopy__(self, memo: object) -> Self:
        """A copy of an agent shares the deps, the limits and the open questions."""
        return copy.copy(self)

    @property
    def tool_name(self) -> str:
        return self._item.name

    @property
    def tool_spec(self) -> ToolSpec:
        return self._spec

    @property
    def tool_type(self) -> str:
        return "toolcast"

    async def stream(
        self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any
    ) -> ToolGenerator:
        context = kwargs.get("_tool_context") or ToolContext(
            tool_use, invocation_state.get("agent"), invocation_state
        )
        reports: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()

        async def report(done: float, total: float | None, message: str | None) -> None:
            reports.put_nowait({"done": done, "total": total, "message": message})

        call = asyncio.create_task(self._call(context, report))
        call.add_done_callback(lambda _: reports.put_nowait(None))
        try:
            while progress := await reports.get():
                yield progress
        finally:
            call.cancel()
            await asyncio.wait([call])
        result = call.result()
        ends_run = not result.is_error and self._host.returns_direct(self.tool_name, arguments_of(tool_use))
        if ends_run and context.agent is not None:
            context.agent.cancel(message=result.text_only(), after_current_tools=True)
        yield ToolResultEvent(tool_result(result, tool_use["toolUseId"]))

    async def _call(self, context: ToolContext, on_progress: OnProgress) -> Result:
        host, name, arguments = self._host, self.tool_name, arguments_of(context.tool_use)
        about: dict[str, Any] = {
            "call_id": context.tool_use["toolUseId"],
            "native": context,
            "deps": deps_of(context.invocation_state, context.tool_use),
            "on_progress": on_progress,
        }
        if context.agent is None or not host.may_ask(self._item):
            return await host.call(name, arguments, **about)
        # Strands has no public way to see an earlier interrupt without making one.
        if asked := context.agent._interrupt_state.interrupts.get(context._interrupt_id(_INTERRUPT)):
            reply = context.interrupt(_INTERRUPT)  # It stops again if this one is still unanswered.
            return await resume(
                host,
                name,
                arguments,
                asked.reason,
                is_yes(reply),
                enters_again_after=(InterruptException,),
                **about,
            )

        async def ask(call: Call) -> bool:
            # It raises, since it has no answer yet.
            context.interrupt(_INTERRUPT, reason=question_about(call))
            return False

        return await host.call(name, arguments, ask=ask, **about)
