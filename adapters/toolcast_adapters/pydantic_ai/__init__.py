"""pydantic-ai, and pydantic-deep, which takes the same objects.

Deps are the run's `deps`. Errors are `ToolFailed`, which uses none of the retry budget. Approval is deferred
with `ApprovalRequired`. Progress is a `ToolProgress` event.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import from_json

from toolcast import Approve, Call, Host, Media, OnProgress, Tool, Tools, Toolset
from toolcast.dialects import Dialect
from toolcast_adapters._shared.extras import needs
from toolcast_adapters._shared.media_types import IMAGES_AND_PDF
from toolcast_adapters._shared.round_trip import remember

with needs("pydantic-ai"):
    import pydantic_ai as ai
    from pydantic_ai import exceptions
    from pydantic_ai.messages import CustomEvent
    from pydantic_ai.tools import ToolAnnotations

    from toolcast_adapters.pydantic_ai._adopt import HINTS, adopt
    from toolcast_adapters.pydantic_ai._approval import run_or_defer

__all__ = ["ToolProgress", "adopt", "export", "toolset"]

_CARRIED = IMAGES_AND_PDF | {"audio/wav", "audio/mpeg", "audio/ogg", "audio/flac", "audio/aac", "audio/aiff"}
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
_UNPARSED = "\0unparsed"


@dataclass(kw_only=True)
class ToolProgress(CustomEvent, name="toolcast.progress"):
    """A tool's progress report, on the run's event stream."""

    done: float
    total: float | None = None
    message: str | None = None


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
    host = Host(deps=deps, approve=approve, on_progress=on_progress, passthrough=_CONTROL_FLOW)
    group = Toolset.of(tools)
    spoken = group.in_dialect(dialect) if dialect else group
    natives = [_export(item, spoken, host) for item in spoken.values()]
    for native in natives:
        remember(native, group[native.name], host)
    return natives


def toolset(tools: Tools, **settings: Any) -> ai.FunctionToolset[Any]:
    """The same as one entry for `Agent(toolsets=...)`. It takes the keywords of `export`."""
    group = Toolset.of(tools)
    return ai.FunctionToolset(export(group, **settings), id=group.name)


class _Unjudged:
    """In place of pydantic-ai's validator, for which broken JSON costs a retry and `[1]` ends the run."""

    def validate_json(self, text: str | bytes | bytearray, **options: Any) -> dict[str, Any]:
        try:
            parsed = from_json(text, allow_partial=options.get("allow_partial", False))
        except (ValueError, TypeError):
            parsed = None
        return parsed if type(parsed) is dict else {_UNPARSED: text}

    def validate_python(self, value: Any, **options: Any) -> dict[str, Any]:
        return value if isinstance(value, dict) else {_UNPARSED: value}


def _export(item: Tool, group: Toolset, host: Host) -> ai.Tool[Any]:
    name, reports, wants_context = item.name, bool(item.context_parameters), host.wants_context(item)

    async def function(ctx: ai.RunContext[Any], /, **arguments: Any) -> Any:
        context = None
        if wants_context:
            context = host.context(
                name, ctx.tool_call_id, ctx, ctx.deps, partial(_emit, ctx) if reports else None
            )
        call = item.prepare(
            arguments.get(_UNPARSED, arguments) if len(arguments) == 1 else arguments, context
        )
        if (
            item.approval
            and not ctx.tool_call_approved
            and isinstance(call, Call)
            and await host.must_ask(call)
        ):
            result = await run_or_defer(call, arguments, ctx, group, host)
        else:
            result = await host.run(call, ctx.tool_call_approved)
        if result.is_error:
            raise exceptions.ToolFailed(result.text_only())
        return [*map(_content, result.content_for(_CARRIED))] if result.has_media else result.text

    def prepare(ctx: ai.RunContext[Any], definition: ai.ToolDefinition) -> ai.ToolDefinition | None:
        return definition if host.offers(item, ctx, ctx.deps) else None

    native = ai.Tool.from_schema(function, name, item.description or None, item.input_schema, takes_ctx=True)
    # Attributes, because older releases have no keywords for these.
    native.function_schema.validator = _Unjudged()  # type: ignore[assignment]
    native.prepare = prepare if item.enabled else None
    native.strict = item.strict if item.dialect and (item.strict or item.notes) else None
    native.defer_loading = item.deferred
    native.metadata = dict(_METADATA)
    if hints := {hint: value for hint in HINTS if (value := getattr(item, hint)) is not None}:
        native.annotations = ToolAnnotations(**hints)
    return native


def _emit(ctx: ai.RunContext[Any], done: float, total: float | None, message: str | None) -> Any:
    return ctx.emit(ToolProgress(done=done, total=total, message=message))


def _content(block: str | Media) -> Any:
    return block if isinstance(block, str) else ai.BinaryContent(block.data, media_type=block.media_type)
