"""Approval in pydantic-ai's own way: a deferred call where someone will answer it, and else its hooks."""

from typing import Any

import pydantic_ai as ai

from toolcast import Approve, Call, Host, Result, ToolError, Toolset
from toolcast.adapting import call_it_alone


async def run_or_defer(
    call: Call, arguments: dict[str, Any], ctx: ai.RunContext[Any], group: Toolset, host: Host
) -> Result:
    """For a call that needs approval and has none yet."""
    if any(isinstance(c, ai.capabilities.HandleDeferredToolCalls) for c in ctx.capabilities.values()):
        raise ai.ApprovalRequired
    if _can_defer(ctx):
        if await _would_lose_result(ctx, group, host):
            return await host.run(call, ask=call_it_alone)
        raise ai.ApprovalRequired
    verdict = await _ask_hooks(ctx, call.tool.name, arguments)
    if isinstance(verdict, ai.ToolApproved) and verdict.override_args is not None:
        return await host.run(call.tool.prepare(verdict.override_args, call.context), approved=True)
    return await host.run(call, ask=None if verdict is None else _answering(verdict))


def _can_defer(ctx: ai.RunContext[Any]) -> bool:
    """Whether the run may end with deferred calls. If it may not, pydantic-ai raises on one."""
    # No public attribute shows a run's own `output_type`. If this one moves, we defer, and pydantic-ai judges.
    submitter: Any = getattr(ctx, "_output_submitter", None)
    graph = next((ref() for key, ref in getattr(submitter, "__dict__", {}).items() if "deps" in key), None)
    return bool(getattr(getattr(graph, "output_schema", None), "allows_deferred_tools", True))


async def _would_lose_result(ctx: ai.RunContext[Any], group: Toolset, host: Host) -> bool:
    """Whether pydantic-deep would tell the model "Tool call was cancelled." after the approved call has run.

    Its `patch_tool_calls` does so when another call of the same turn was answered before the pause.
    """
    if not any(type(c).__name__ == "PatchToolCallsCapability" for c in ctx.capabilities.values()):
        return False
    turn = next((m.tool_calls for m in reversed(ctx.messages) if isinstance(m, ai.ModelResponse)), [])
    for part in (part for part in turn if part.tool_call_id != ctx.tool_call_id):
        context = host.context(part.tool_name, part.tool_call_id, ctx, ctx.deps)
        if not await host.must_ask(group.prepare(part.tool_name, part.args, context)):
            return True
    return False


async def _ask_hooks(ctx: ai.RunContext[Any], name: str, arguments: dict[str, Any]) -> Any:
    """The verdict of a hook or another capability, if one cares to give it."""
    if ctx.tool_manager is None or ctx.tool_call_id is None:
        return None
    requests = ai.DeferredToolRequests(approvals=[ai.ToolCallPart(name, arguments, ctx.tool_call_id)])
    results = await ctx.tool_manager.resolve_deferred_tool_calls(requests)
    return None if results is None else results.approvals.get(ctx.tool_call_id)


def _answering(verdict: Any) -> Approve:
    async def answer(call: Call) -> bool:
        if isinstance(verdict, ai.ToolDenied):
            raise ToolError(verdict.message)
        return verdict is True or isinstance(verdict, ai.ToolApproved)

    return answer
