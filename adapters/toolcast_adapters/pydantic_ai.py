"""pydantic-ai, and pydantic-deep, which takes the same objects.

Deps are the run's `deps`. Errors are `ToolFailed`, which uses none of the retry budget. Approval is deferred
with `ApprovalRequired`. Progress is a `ToolProgress` event.
"""

import inspect
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from toolcast import (
    Approve,
    Context,
    DefinitionError,
    Host,
    Media,
    OnProgress,
    Result,
    Tool,
    ToolError,
    Tools,
    Toolset,
)
from toolcast.dialects import Dialect
from toolcast_adapters._extras import needs
from toolcast_adapters._media_types import IMAGES_AND_PDF

with needs("pydantic-ai"):
    import pydantic_ai as ai
    from pydantic_ai import exceptions
    from pydantic_ai.messages import CustomEvent, FileUrl
    from pydantic_ai.tools import ToolAnnotations

_HINTS = ("read_only", "destructive", "idempotent", "open_world")
_CARRIED = IMAGES_AND_PDF | {"audio/wav", "audio/mpeg", "audio/ogg", "audio/flac", "audio/aac", "audio/aiff"}
_CONTROL_FLOW = tuple(
    getattr(exceptions, name)
    for name in (
        "ModelRetry",
        "ToolFailed",
        "CallDeferred",
        "ApprovalRequired",
        "SkipToolExecution",
        "RunCancelled",
    )
    if hasattr(exceptions, name)
)
# pydantic-deep takes a third equal result, such as "ok", for a stuck loop, after the tool has already run.
_METADATA = {"stuck_loop_detection": {"noop": False}}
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
    return [_export(item, host) for item in (group.in_dialect(dialect) if dialect else group).values()]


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


def _export(item: Tool, host: Host) -> ai.Tool[Any]:
    name, reports = item.name, bool(item.context_parameters)

    async def function(ctx: ai.RunContext[Any], /, **arguments: Any) -> Any:
        def emit(done: float, total: float | None, message: str | None) -> Any:
            return ctx.emit(ToolProgress(done=done, total=total, message=message))

        context = host.context(name, ctx.tool_call_id, ctx, ctx.deps, emit if reports else None)
        call = item.prepare(
            arguments.get(_UNPARSED, arguments) if len(arguments) == 1 else arguments, context
        )
        if item.approval and not ctx.tool_call_approved and await host.must_ask(call) and _can_defer(ctx):
            raise ai.ApprovalRequired
        result = await host.run(call, approved=ctx.tool_call_approved)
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
    if hints := {hint: value for hint in _HINTS if (value := getattr(item, hint)) is not None}:
        native.annotations = ToolAnnotations(**hints)
    return native


def _can_defer(ctx: ai.RunContext[Any]) -> bool:
    """Whether anyone can answer a deferred call. If not, pydantic-ai would end the run on it."""
    # No public attribute shows a run's own `output_type`. If this one moves, we defer, and pydantic-ai judges.
    submitter: Any = getattr(ctx, "_output_submitter", None)
    graph = next((ref() for key, ref in getattr(submitter, "__dict__", {}).items() if "deps" in key), None)
    if getattr(getattr(graph, "output_schema", None), "allows_deferred_tools", True):
        return True
    base = ai.capabilities.AbstractCapability.handle_deferred_tool_calls
    return any(
        type(capability).handle_deferred_tool_calls is not base for capability in ctx.capabilities.values()
    )


def _content(block: str | Media) -> Any:
    return block if isinstance(block, str) else ai.BinaryContent(block.data, media_type=block.media_type)


def adopt(native: ai.Tool[Any]) -> Tool:
    """A pydantic-ai `Tool`, with its approval, validators and timeout. One with a `prepare` hook is refused."""
    if native.prepare is not None:
        raise DefinitionError(
            f"Cannot adopt {native.name!r}: its prepare hook needs a pydantic-ai run, and would be lost. "
            "Take it off, and use tool(adopt(...), enabled=...)."
        )
    schema, check = native.function_schema, native.args_validator

    async def handler(arguments: dict[str, Any], ctx: Context) -> Any:
        run: Any = _run_context(ctx, native) if native.takes_ctx or check else None
        try:
            values = schema.validator.validate_json(to_json(arguments))
        except ValidationError as error:
            raise ToolError.invalid(native.name, error) from error
        if check and inspect.isawaitable(checking := check(run, **values)):
            await checking
        return _read_output(await schema.call(values, run))

    return Tool.from_schema(
        handler,
        name=native.name,
        description=native.description or "",
        input_schema=schema.json_schema,
        approval=native.requires_approval,
        timeout=native.timeout,
        deferred=native.defer_loading,
        max_concurrency=1 if native.sequential else None,
        **{hint: getattr(native.annotations, hint, None) for hint in _HINTS},
    )


def _run_context(ctx: Context[Any], native: ai.Tool[Any]) -> ai.RunContext[Any]:
    if isinstance(ctx.native, ai.RunContext) and ctx.native.deps is ctx.deps:
        return ctx.native
    return ai.RunContext(
        deps=ctx.deps,
        model=None,  # type: ignore[arg-type]
        usage=ai.RunUsage(),
        tool_call_id=ctx.call_id,
        tool_name=native.name,
        tool_call_approved=native.requires_approval,
    )


def _read_output(output: Any) -> Any:
    if isinstance(output, ai.ToolReturn):
        extra = [output.content] if isinstance(output.content, str) else output.content
        output = [output.return_value, *extra] if extra else output.return_value
        if extra and all(isinstance(part, str) for part in output):
            return Result(output)
    parts = output if isinstance(output, (list, tuple)) else [output]
    if not any(isinstance(part, (ai.BinaryContent, FileUrl)) for part in parts):
        return output
    return [
        Media.of(part.data, part.media_type)
        if isinstance(part, ai.BinaryContent)
        else getattr(part, "url", part)
        for part in parts
    ]
