"""Tools as the SDK's `FunctionTool`, which Agency Swarm uses too."""

from collections.abc import Callable
from typing import Any

from agents import FunctionTool, RunContextWrapper
from agents.tool_context import ToolContext

from toolcast import Approve, OnProgress, Tool, Tools
from toolcast.adapting import Answer, Host
from toolcast.dialects import OPENAI_STRICT, Dialect
from toolcast_adapters._shared.not_run import cut_off
from toolcast_adapters._shared.provider import choose_dialect
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters.openai_agents._approval import Gate, answer_for
from toolcast_adapters.openai_agents._observing import TurnedAway
from toolcast_adapters.openai_agents._outputs import output_of
from toolcast_adapters.openai_agents._saved import fingerprints


def export(
    tools: Tools,
    *,
    strict: bool | None = None,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[FunctionTool]:
    """Tools for `Agent(tools=...)`.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Whether to use `OPENAI_STRICT`, which is the default.
        dialect: For a model on another server, such as `dialects.LOCAL`.
        deps: In place of the run's `context`.
        approve: Decides about approval, in place of an interruption.
        on_progress: Hears the tools' progress.
    """
    return function_tools(
        tools, _itself, strict=strict, dialect=dialect, deps=deps, approve=approve, on_progress=on_progress
    )


def function_tools(
    tools: Tools,
    deps_of: Callable[[Any], Any],
    *,
    strict: bool | None,
    dialect: Dialect | None,
    **settings: Any,
) -> list[FunctionTool]:
    """`export`, where the deps are `deps_of(the run's context)`."""
    chosen = choose_dialect(dialect, strict=strict, strict_dialect=OPENAI_STRICT, default=OPENAI_STRICT)
    host = Host(tools, dialect=chosen, **settings)
    turned_away = TurnedAway(host, deps_of) if host.observed else None
    natives = [_function_tool(item, host, deps_of, turned_away) for item in host.tools.values()]
    for native in natives:
        remember(native, host.originals[native.name], host)
    return natives


def _function_tool(
    item: Tool, host: Host, deps_of: Callable[[Any], Any], turned_away: TurnedAway | None
) -> FunctionTool:
    name, may_return_direct = item.name, item.return_direct or bool(host.tools.searched)
    gate = Gate(name, host, deps_of, turned_away) if host.may_ask(item) else None

    # Annotated as RunContextWrapper, `ctx` would arrive without the call's id.
    async def invoke(ctx: ToolContext[Any], arguments: str) -> Any:
        # Agency Swarm's manual tests pass a bare wrapper, or None.
        call_id, deps = getattr(ctx, "tool_call_id", None), deps_of(getattr(ctx, "context", None))
        sent = getattr(ctx, "tool_call", None)
        if sent is not None and sent.status not in (None, "completed"):
            result = await host.refuse(name, cut_off(name), call_id=call_id, native=ctx, deps=deps)
        elif not (gate and call_id):
            result = await host.call(name, arguments, call_id=call_id, native=ctx, deps=deps)
        else:
            answer = answer_for(ctx, name)
            shown = fingerprints(ctx, name).get(ctx.tool_call_id) if answer is Answer.APPROVED else None
            result = await host.call(
                name, arguments, call_id=call_id, native=ctx, deps=deps, answer=answer, fingerprint=shown
            )
        return output_of(result, ctx, may_return_direct and host.returns_direct(name, arguments))

    def is_enabled(ctx: RunContextWrapper[Any], agent: Any) -> bool:
        return host.offers(item, native=ctx, deps=deps_of(ctx.context))

    # The SDK asks this before each turn and each resume, so it is where an observer learns of a run.
    async def watch_the_run(ctx: RunContextWrapper[Any], agent: Any) -> bool:
        assert turned_away
        await turned_away.watch(ctx, name)
        return is_enabled(ctx, agent)

    native = FunctionTool(
        name,
        item.description,
        item.input_schema,
        invoke,
        strict_json_schema=False,
        is_enabled=watch_the_run if turned_away else is_enabled if item.enabled else True,
        needs_approval=gate.needs_approval if gate else False,
        tool_input_guardrails=[gate.guardrail()] if gate else None,
        defer_loading=item.deferred,
    )
    native.strict_json_schema = item.strict  # Set afterwards, or the SDK would rewrite the schema again.
    return native


def _itself(context: Any) -> Any:
    return context
