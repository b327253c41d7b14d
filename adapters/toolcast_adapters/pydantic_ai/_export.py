"""Tools as pydantic-ai's `Tool`."""

from functools import partial
from typing import Any

import pydantic_ai as ai
from pydantic_ai import exceptions
from pydantic_ai.tools import ToolAnnotations
from pydantic_core import from_json, to_json

from toolcast import Approve, OnProgress, Result, Tool, Tools, Toolset
from toolcast.adapting import HINTS, Host
from toolcast.dialects import Dialect
from toolcast_adapters._shared.known_provider import within_limits
from toolcast_adapters._shared.metadata import metadata_of
from toolcast_adapters._shared.not_run import cut_off, in_other_namespace
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters.pydantic_ai._approval import call_or_defer
from toolcast_adapters.pydantic_ai._observing import TurnedAway
from toolcast_adapters.pydantic_ai._outputs import output_of
from toolcast_adapters.pydantic_ai._progress import emit
from toolcast_adapters.pydantic_ai._run import last_response

_CONTROL_FLOW = (
    exceptions.ModelRetry,
    exceptions.ToolFailed,
    exceptions.CallDeferred,
    exceptions.ApprovalRequired,
    exceptions.SkipToolExecution,
    exceptions.RunCancelled,
)
# pydantic-deep looks for loops after a tool has run, and then replaces the result with an error.
_METADATA = {"stuck_loop_detection": False}
_FINISHED = (None, "stop", "tool_call")  # Not every model gives a reason.


def export(
    tools: Tools,
    *,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[ai.Tool[Any]]:
    """Tools for `Agent(tools=...)` or `create_deep_agent(tools=...)`.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: A dialect for the model's provider. By default the schemas are neutral.
        deps: In place of the run's `deps`.
        approve: Decides about approval, in place of deferring the call.
        on_progress: Hears progress, as the event stream also does.
    """
    host = Host(
        tools, dialect=dialect, deps=deps, approve=approve, on_progress=on_progress, passthrough=_CONTROL_FLOW
    )
    turned_away = TurnedAway(host) if host.observed else None
    natives = [_native_tool(item, host, turned_away) for item in host.tools.values()]
    for native in natives:
        remember(native, host.originals[native.name], host)
    if turned_away:
        turned_away.tools += natives
    return natives


def toolset(tools: Tools, **settings: Any) -> ai.FunctionToolset[Any]:
    """One entry for `Agent(toolsets=...)`, with the toolset's instructions. It takes the keywords of `export`."""
    group = Toolset.of(tools)
    return ai.FunctionToolset(export(group, **settings), id=group.name, instructions=group.instructions)


def _native_tool(item: Tool, host: Host, turned_away: TurnedAway | None) -> ai.Tool[Any]:
    name, may_ask = item.name, host.may_ask(item)
    may_report_progress = bool(item.context_parameters)

    async def function(ctx: ai.RunContext[Any], /, **keywords: Any) -> Any:
        arguments, response = _NotAnObject.unwrap(keywords), last_response(ctx)
        about = {"call_id": ctx.tool_call_id, "native": ctx, "deps": ctx.deps}
        if response and (refusal := _refusal(name, ctx, response, host)):
            result = await host.refuse(name, refusal, **about)
        else:
            about["on_progress"] = partial(emit, ctx) if may_report_progress else None
            result = await (
                call_or_defer(host, name, arguments, ctx, about)
                if may_ask
                else host.call(name, arguments, **about)
            )
        return output_of(within_limits(result, response.provider_name if response else None))

    async def prepare(ctx: ai.RunContext[Any], definition: ai.ToolDefinition) -> ai.ToolDefinition | None:
        if turned_away:
            await turned_away.report(ctx)
        return definition if host.offers(item, native=ctx, deps=ctx.deps) else None

    native = ai.Tool.from_schema(function, name, item.description or None, item.input_schema, takes_ctx=True)
    # Attributes, because older releases have no keywords for these.
    native.function_schema.validator = _ParseOnly()  # type: ignore[assignment]
    native.prepare = prepare if item.enabled or turned_away else None
    native.strict = item.strict if item.dialect and (item.strict or item.notes) else None
    native.defer_loading = item.deferred
    native.metadata = _METADATA | metadata_of(item, with_tags=True)
    if hints := {hint: value for hint in HINTS if (value := getattr(item, hint)) is not None}:
        native.annotations = ToolAnnotations(**hints)
    return native


def _refusal(name: str, ctx: ai.RunContext[Any], response: ai.ModelResponse, host: Host) -> Result | None:
    """pydantic-ai runs a call whatever ended the response, and whichever namespace it names."""
    part = next((part for part in response.tool_calls if part.tool_call_id == ctx.tool_call_id), None)
    if part is None:
        return None
    if (part.provider_details or {}).get("namespace") not in (None, part.tool_name, host.tools.name):
        return in_other_namespace(name)
    # Arguments that are still text show by themselves whether they have their end. A dict may be a guess.
    is_whole = isinstance(part.args, str) and bool(part.args.strip())
    return None if is_whole or response.finish_reason in _FINISHED else cut_off(name)


class _NotAnObject(str):
    """Arguments that are no JSON object, on their way through pydantic-ai, which passes only keywords."""

    def wrap(self) -> dict[str, Any]:
        return {"unreadable arguments": self}

    @classmethod
    def unwrap(cls, keywords: dict[str, Any]) -> str | dict[str, Any]:
        if len(keywords) == 1 and isinstance(text := next(iter(keywords.values())), cls):
            return str(text)
        return keywords


class _ParseOnly:
    """In place of pydantic-ai's validator, for which broken JSON costs a retry and `[1]` ends the run."""

    def validate_json(self, text: str | bytes | bytearray, **options: Any) -> dict[str, Any]:
        try:
            parsed = from_json(text, allow_partial=options.get("allow_partial", False))
        except (ValueError, TypeError):
            parsed = None
        if type(parsed) is dict:
            return parsed
        return _NotAnObject(text if isinstance(text, str) else text.decode(errors="replace")).wrap()

    def validate_python(self, value: Any, **options: Any) -> dict[str, Any]:
        return value if isinstance(value, dict) else _NotAnObject(to_json(value).decode()).wrap()
