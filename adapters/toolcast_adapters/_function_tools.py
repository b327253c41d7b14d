"""To and from the OpenAI Agents SDK's `FunctionTool`, which Agency Swarm uses too."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from agents import (
    FunctionTool,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    ToolApprovalItem,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
)
from agents.tool_context import ToolContext
from pydantic_core import to_json

from toolcast import Call, Context, DefinitionError, Host, Media, Result, Tool, Tools, Toolset
from toolcast.dialects import OPENAI_STRICT, PORTABLE
from toolcast_adapters._media_types import IMAGES, IMAGES_AND_PDF

_OUTPUTS = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)
# Newer releases tie an approval to the agent and to the call's arguments, and find it only by those.
_BINDS_APPROVALS = "current_invocation" in inspect.signature(RunContextWrapper.get_approval_status).parameters


def to_function_tools(
    tools: Tools, host: Host, *, strict: bool, deps_of: Callable[[Any], Any]
) -> list[FunctionTool]:
    toolset = Toolset.of(tools).in_dialect(OPENAI_STRICT if strict else PORTABLE)
    return [_export(item, host, deps_of) for item in toolset.values()]


def _export(item: Tool, host: Host, deps_of: Callable[[Any], Any]) -> FunctionTool:
    name, gated, prepare = item.name, bool(item.approval) and host.approve is None, item.prepare

    # Annotated as RunContextWrapper, `ctx` would arrive without the call's id.
    async def invoke(ctx: ToolContext[Any], arguments: str) -> Any:
        call_id = getattr(ctx, "tool_call_id", None)  # Agency Swarm's manual tests pass a bare wrapper.
        call = prepare(arguments, host.context(name, call_id, ctx, deps_of(getattr(ctx, "context", None))))
        approved = gated and call_id is not None and _is_approved(ctx, name, call_id)
        result = await host.run(call, approved=approved)
        return _rich_output(result, ctx) if result.has_media else result.text

    async def needs_approval(ctx: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        return await host.must_ask(prepare(arguments, host.context(name, call_id, ctx, deps_of(ctx.context))))

    def is_enabled(ctx: RunContextWrapper[Any], agent: Any) -> bool:
        return host.offers(item, ctx, deps_of(ctx.context))

    native = FunctionTool(
        name,
        item.description,
        item.input_schema,
        invoke,
        strict_json_schema=False,
        is_enabled=is_enabled if item.enabled else True,
        needs_approval=needs_approval if gated else False,
        defer_loading=item.deferred,
    )
    native.strict_json_schema = item.strict  # Set afterwards, or the SDK would rewrite the schema again.
    return native


def _is_approved(ctx: ToolContext[Any], name: str, call_id: str) -> bool:
    about: dict[str, Any] = {"tool_namespace": ctx.tool_namespace}
    if _BINDS_APPROVALS and ctx.agent is not None and ctx.tool_call is not None:
        about["current_invocation"] = ToolApprovalItem(
            agent=cast(Any, ctx.agent), raw_item=ctx.tool_call, tool_name=name, **about
        )
    return ctx.get_approval_status(name, call_id, **about) is True


def _rich_output(result: Result, ctx: Any) -> Any:
    config = getattr(ctx, "run_config", None)
    model = getattr(config, "model", None) or getattr(getattr(ctx, "agent", None), "model", None)
    if config is not None and (model is None or isinstance(model, str)):
        model = config.model_provider.get_model(model)
    if isinstance(model, OpenAIChatCompletionsModel):  # It drops media without a word.
        return result.text_only()
    return [_output(block) for block in result.content_for(IMAGES_AND_PDF)]


def _output(block: str | Media) -> Any:
    if isinstance(block, str):
        return ToolOutputText(text=block)
    if block.media_type in IMAGES:
        return ToolOutputImage(image_url=block.data_url)
    return ToolOutputFileContent(file_data=block.data_url, filename=block.name or "file.pdf")


def from_function_tool(native: FunctionTool, *, context_of: Callable[[Context[Any]], Any]) -> Tool:
    if not isinstance(native, FunctionTool):
        raise DefinitionError(
            f"adopt takes a FunctionTool, not {native!r}. A hosted tool runs only at OpenAI."
        )
    rule, switch = native.needs_approval, native.is_enabled
    if native.tool_input_guardrails or native.tool_output_guardrails or inspect.iscoroutinefunction(switch):
        raise DefinitionError(
            f"Cannot adopt {native.name!r}: its guardrails or async is_enabled need an OpenAI agent, and would "
            "be lost. Take them off, and write them as toolset middleware, approval= or enabled=."
        )

    def tool_context(ctx: Context[Any], arguments: str) -> ToolContext[Any]:
        context = context_of(ctx)
        if isinstance(ctx.native, ToolContext) and ctx.native.context is context:
            return ctx.native
        call_id = ctx.call_id or "call"
        return ToolContext(context, tool_name=native.name, tool_call_id=call_id, tool_arguments=arguments)

    async def handler(arguments: dict[str, Any], ctx: Context) -> Any:
        text = to_json(arguments).decode()
        return read_output(await native.on_invoke_tool(tool_context(ctx, text), text))

    def approval(call: Call) -> Any:
        context = tool_context(call.context, to_json(dict(call.arguments)).decode())
        return rule(context, dict(call.arguments), context.tool_call_id) if callable(rule) else rule

    def enabled(deps: Any) -> bool:
        if not callable(switch):
            return switch
        return switch(RunContextWrapper(context_of(Context(deps))), None) is True  # type: ignore[arg-type]

    return Tool.from_schema(
        handler,
        name=native.name,
        description=native.description,
        input_schema=native.params_json_schema,
        approval=approval if callable(rule) else rule,
        enabled=None if switch is True else enabled,
        timeout=native.timeout_seconds,
        deferred=native.defer_loading,
        max_concurrency=1 if getattr(native, "one_call_at_a_time", False) else None,
    )


def read_output(output: Any) -> Any:
    """What a native tool returned, with the SDK's rich outputs as text and media."""
    if type(output) is str:
        return output
    parts = output if isinstance(output, (list, tuple)) else [output]
    if not any(map(_is_rich, parts)):
        return output
    blocks = [_read_part(part) for part in parts]
    return Result(blocks) if all(isinstance(block, (str, Media)) for block in blocks) else blocks


def _is_rich(part: Any) -> bool:
    if isinstance(part, dict):
        return (part.get("type"), "image_url" in part, "file_data" in part) in (
            ("image", True, False),
            ("file", False, True),
        )
    return isinstance(part, _OUTPUTS)


def _read_part(part: Any) -> Any:
    fields = part.model_dump() if isinstance(part, _OUTPUTS) else part
    if not isinstance(fields, dict) or fields.get("type") not in ("text", "image", "file"):
        return part
    if str(fields.get("image_url")).startswith("data:") or fields.get("file_data"):
        return Media.of(fields.get("image_url") or fields["file_data"], None, fields.get("filename"))
    return next((fields[key] for key in ("text", "image_url", "file_url", "file_id") if fields.get(key)), "")
