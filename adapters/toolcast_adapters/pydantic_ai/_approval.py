"""Approval in pydantic-ai's own way: a deferred call where someone will answer it, and else its hooks."""

import hashlib
import json
from typing import Any

import pydantic_ai as ai

from toolcast import Call, Context, Result, ToolError
from toolcast.adapting import Answer, Host, Pause
from toolcast_adapters._shared.edited_arguments import arguments_to_run
from toolcast_adapters._shared.not_run import call_it_alone
from toolcast_adapters.pydantic_ai._run import last_response, run_field

_SHOWN = "toolcast_shown"


async def call_or_defer(
    host: Host, name: str, arguments: Any, ctx: ai.RunContext[Any], about: dict[str, Any]
) -> Result:
    """`host.call(name, arguments, **about)` for a tool that may need approval. A denied call never gets here."""
    if ctx.tool_call_approved:
        fingerprint = _fingerprint_from_before(ctx, arguments)
        return await host.call(name, arguments, answer=Answer.APPROVED, fingerprint=fingerprint, **about)
    edited = None

    async def ask(call: Call) -> bool:
        nonlocal edited
        if _has_handler(ctx):
            raise _deferral(call, arguments, ctx)
        if _can_defer(ctx):
            if await _would_lose_result(ctx, host):
                raise ToolError(call_it_alone(call.tool.name))
            raise _deferral(call, arguments, ctx)
        verdict = await _ask_hooks(ctx, call)
        if isinstance(verdict, ai.ToolDenied):
            raise ToolError(verdict.message)
        if isinstance(verdict, ai.ToolApproved) and verdict.override_args is not None:
            edited = arguments_to_run(name, arguments, call, verdict.override_args)
        if verdict is None or edited is not None:
            raise Pause(call)
        return verdict is True or isinstance(verdict, ai.ToolApproved)

    try:
        return await host.call(name, arguments, ask=ask, **about)
    except Pause:
        if edited is None:  # No hook answered, so there is no way to ask.
            return await host.call(name, arguments, **about)
        return await host.call(name, edited, answer=Answer.APPROVED, **about)


def _deferral(call: Call, arguments: Any, ctx: ai.RunContext[Any]) -> ai.ApprovalRequired:
    """Its metadata has what to show a person. The fingerprint also goes into the history, which every resume has."""
    fingerprint = {_digest(ctx, arguments): call.fingerprint}
    if response := last_response(ctx):  # A response's metadata is saved with it, and never sent to a model.
        metadata = response.metadata or {}
        response.metadata = {**metadata, _SHOWN: metadata.get(_SHOWN, {}) | fingerprint}
    return ai.ApprovalRequired({"tool": call.tool.name, "arguments": call.shown, "fingerprint": fingerprint})


def _fingerprint_from_before(ctx: ai.RunContext[Any], arguments: Any) -> str | None:
    """None if `override_args` has replaced the arguments. Under Temporal, only the metadata can bring it back."""
    metadata, response = ctx.tool_call_metadata, last_response(ctx)
    kept = metadata.get("fingerprint") if isinstance(metadata, dict) else None
    if kept is None and response:
        kept = (response.metadata or {}).get(_SHOWN)
    return kept.get(_digest(ctx, arguments)) if isinstance(kept, dict) else None


def _digest(ctx: ai.RunContext[Any], arguments: Any) -> str:
    text = json.dumps([ctx.tool_call_id, arguments], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def _capabilities(ctx: ai.RunContext[Any]) -> list[Any]:
    return list((run_field(ctx, "capabilities") or {}).values())


def _has_handler(ctx: ai.RunContext[Any]) -> bool:
    return any(isinstance(each, ai.capabilities.HandleDeferredToolCalls) for each in _capabilities(ctx))


def _can_defer(ctx: ai.RunContext[Any]) -> bool:
    """Whether the run may end with deferred calls. If it may not, pydantic-ai raises on one."""
    # No public attribute shows a run's own `output_type`. Without this one, we defer, and pydantic-ai judges.
    submitter = run_field(ctx, "_output_submitter")
    graph = next((ref() for key, ref in getattr(submitter, "__dict__", {}).items() if "deps" in key), None)
    return bool(getattr(getattr(graph, "output_schema", None), "allows_deferred_tools", True))


async def _would_lose_result(ctx: ai.RunContext[Any], host: Host) -> bool:
    """Whether pydantic-deep would tell the model "Tool call was cancelled." after the approved call has run.

    Its `patch_tool_calls` does so when another call of the same turn was answered before the pause.
    """
    response = last_response(ctx)
    if not (
        response and any(type(each).__name__ == "PatchToolCallsCapability" for each in _capabilities(ctx))
    ):
        return False
    others = (part for part in response.tool_calls if part.tool_call_id != ctx.tool_call_id)
    return not all([await _will_pause(part, ctx, host) for part in others])


async def _will_pause(part: ai.ToolCallPart, ctx: ai.RunContext[Any], host: Host) -> bool:
    # Not `host.question`, which would take these values for the ones that a person is shown.
    context = Context(ctx.deps if host.deps is None else host.deps, part.tool_call_id, part.tool_name, ctx)
    call = host.tools.prepare(part.tool_name, part.args, context)
    try:
        return isinstance(call, Call) and await call.needs_approval()
    except Exception:
        return False


async def _ask_hooks(ctx: ai.RunContext[Any], call: Call) -> Any:
    """The verdict of a hook or another capability, if one cares to give it."""
    if ctx.tool_manager is None or ctx.tool_call_id is None:
        return None
    requests = ai.DeferredToolRequests(
        approvals=[ai.ToolCallPart(call.tool.name, call.shown, ctx.tool_call_id)],
        metadata={ctx.tool_call_id: {"tool": call.tool.name, "arguments": call.shown}},
    )
    results = await ctx.tool_manager.resolve_deferred_tool_calls(requests)
    return None if results is None else results.approvals.get(ctx.tool_call_id)
