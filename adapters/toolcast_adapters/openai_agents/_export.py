"""Tools as the OpenAI Agents SDK's `FunctionTool`, which Agency Swarm uses too."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from agents import (
    FunctionTool,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
)
from agents.tool_context import ToolContext

from toolcast import Host, Media, Result, Tool, Tools, Toolset
from toolcast.dialects import OPENAI_STRICT, PORTABLE
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF, pdf_name
from toolcast_adapters._shared.round_trip import remember

# Newer releases tie an approval to the agent and to the call's arguments, and find it only by those.
_BINDS_APPROVALS = "current_invocation" in inspect.signature(RunContextWrapper.get_approval_status).parameters


def to_function_tools(
    tools: Tools, host: Host, *, strict: bool, deps_of: Callable[[Any], Any]
) -> list[FunctionTool]:
    toolset = Toolset.of(tools)
    spoken = toolset.in_dialect(OPENAI_STRICT if strict else PORTABLE)
    natives = [_export(item, host, deps_of) for item in spoken.values()]
    for native in natives:
        remember(native, toolset[native.name], host)
    return natives


def _export(item: Tool, host: Host, deps_of: Callable[[Any], Any]) -> FunctionTool:
    name, gated, prepare = item.name, bool(item.approval) and host.approve is None, item.prepare
    wants_context = host.wants_context(item)

    # Annotated as RunContextWrapper, `ctx` would arrive without the call's id.
    async def invoke(ctx: ToolContext[Any], arguments: str) -> Any:
        context, approved = None, False
        if wants_context:
            call_id = getattr(ctx, "tool_call_id", None)  # Agency Swarm's manual tests pass a bare wrapper.
            context = host.context(name, call_id, ctx, deps_of(getattr(ctx, "context", None)))
            approved = gated and call_id is not None and _is_approved(ctx, name, call_id)
        result = await host.run(prepare(arguments, context, False), approved, None)
        return _rich_output(result, ctx) if result.has_media else result.text

    async def needs_approval(ctx: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        return await host.must_ask(prepare(arguments, host.context(name, call_id, ctx, deps_of(ctx.context))))

    # The SDK pauses for arguments that it cannot parse without asking `needs_approval`. See `run_config`.
    async def refuse_invalid(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        if invalid := item.check(data.context.tool_arguments):
            return ToolGuardrailFunctionOutput.reject_content(invalid.text)
        return ToolGuardrailFunctionOutput.allow()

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
        tool_input_guardrails=[ToolInputGuardrail(refuse_invalid, "valid_arguments")] if gated else None,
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
    return ToolOutputFileContent(file_data=block.data_url, filename=pdf_name(block))
