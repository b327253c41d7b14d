"""The OpenAI Agents SDK's `FunctionTool`, which Agency Swarm uses too, as a neutral tool."""

import copy
import functools
import inspect
import mimetypes
from collections.abc import Callable, Iterator
from typing import Any

from agents import (
    FunctionTool,
    ModelBehaviorError,
    RunContextWrapper,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    Usage,
    default_tool_error_function,
)
from agents.tool import set_function_tool_failure_error_function
from agents.tool_context import ToolContext
from pydantic_core import ValidationError, to_json

from toolcast import Call, Context, DefinitionError, Host, Media, Result, Tool, ToolError
from toolcast_adapters._shared.round_trip import recall

_OUTPUTS = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)
# The keys of the same outputs written as dicts.
_KEYS = {
    "text": {"text"},
    "image": {"image_url", "file_id", "detail"},
    "file": {"file_data", "file_url", "file_id", "filename"},
}


def from_function_tool(
    native: FunctionTool, name: str | None, *, context_of: Callable[[Context[Any]], Any]
) -> Tool:
    if not isinstance(native, FunctionTool):
        raise DefinitionError(
            f"adopt takes a FunctionTool, not {native!r}. A hosted tool runs only at OpenAI."
        )
    if own := recall(native, name):
        return own
    rule: Any = native.needs_approval
    switch: Any = native.is_enabled
    if native.tool_input_guardrails or native.tool_output_guardrails or inspect.iscoroutinefunction(switch):
        raise DefinitionError(
            f"Cannot adopt {native.name!r}: its guardrails or async is_enabled need an OpenAI agent, and would "
            "be lost. Take them off, and write them as toolset middleware, approval= or enabled=."
        )

    schema = native.params_json_schema
    defaults = _defaults(schema) if native.strict_json_schema else {}
    if defaults:
        schema = {**schema, "required": [key for key in schema["required"] if key not in defaults]}
    invoke = _with_our_refusals(native, name or native.name).on_invoke_tool

    async def handler(arguments: dict[str, Any], ctx: Context) -> Any:
        text = to_json(defaults | arguments if defaults else arguments).decode()
        return read_output(await invoke(tool_context(ctx, context_of(ctx), native.name, text), text))

    # The SDK's own thread would outlive a timeout unseen, so one of the core's threads waits for it.
    def in_thread(arguments: dict[str, Any], ctx: Context) -> Any:
        return Host.wait(handler(arguments, ctx))

    def approval(call: Call) -> Any:
        given = defaults | dict(call.arguments)
        arguments = {key: given[key] for key in schema.get("properties", ()) if key in given} | given
        text = to_json(arguments).decode()
        # As in newer SDKs: the rule is not trusted with arguments that defaults or validators will change.
        prepare = getattr(native.on_invoke_tool, "prepare_arguments", None)
        if prepare and (prepared := prepare(text, native.name)) is not None and not prepared.unchanged:
            return True
        context = tool_context(call.context, context_of(call.context), native.name, text)
        return rule(context, arguments, context.tool_call_id)

    def enabled(deps: Any) -> bool:
        verdict = switch(RunContextWrapper(context_of(Context(deps))), None) if callable(switch) else switch
        return bool(verdict) and not inspect.isawaitable(verdict)

    return Tool.from_schema(
        in_thread if _is_sync(native) else handler,
        name=name or native.name,
        description=native.description,
        input_schema=schema,
        approval=approval if callable(rule) else rule,
        enabled=None if switch is True else enabled,
        timeout=native.timeout_seconds,
        deferred=native.defer_loading,
        max_concurrency=1 if getattr(native, "one_call_at_a_time", False) else None,
    )


def _with_our_refusals(native: FunctionTool, name: str) -> FunctionTool:
    """By default, older releases show the model a whole validation error, with any secret in it."""
    invoker = native.on_invoke_tool
    # A copy of an Agency Swarm tool would lose whatever was wrapped around its invoker.
    bare = hasattr(invoker, "__agents_bind_function_tool__") or getattr(invoker, "__self__", None) is native
    if not (bare and native._use_default_failure_error_function):
        return native

    def word(ctx: RunContextWrapper[Any], error: Exception) -> str:
        if isinstance(error, ModelBehaviorError) and isinstance(error.__cause__, ValidationError):
            raise ToolError.invalid(name, error.__cause__, native.params_json_schema) from error
        return default_tool_error_function(ctx, error)

    own: Any = copy.copy(native)
    own.__post_init__()  # Or Agency Swarm's invoker would still ask the original how to fail.
    return set_function_tool_failure_error_function(own, word)


def _is_sync(native: FunctionTool) -> bool:
    """Whether `function_tool` was given a sync function. Nothing public says so."""
    invoker = getattr(native, "_agency_original_on_invoke_tool", None) or native.on_invoke_tool
    return getattr(invoker, "__agents_sync_function_tool__", False)


def _defaults(schema: dict[str, Any]) -> dict[str, Any]:
    """The optional parameters of a strict schema, which lists them as required and drops a default of null."""
    properties = schema.get("properties", {})
    return {
        key: field.get("default")
        for key in schema.get("required", ())
        if "default" in (field := properties.get(key, {})) or {"type": "null"} in field.get("anyOf", ())
    }


def tool_context(ctx: Context[Any], context: Any, name: str, arguments: str) -> ToolContext[Any]:
    """The run's own `ToolContext` if it holds `context`, and otherwise a new one."""
    if isinstance(ctx.native, ToolContext) and ctx.native.context is context:
        return ctx.native
    return _Away(context, name, ctx.call_id or "call", arguments)


class _Away(ToolContext[Any]):
    """A context outside any run. An empty `Usage` costs as much as a small call, so it waits until it is read."""

    def __init__(self, context: Any, name: str, call_id: str, arguments: str) -> None:
        super().__init__(context, usage=None, tool_name=name, tool_call_id=call_id, tool_arguments=arguments)
        del self.usage

    @functools.cached_property
    def usage(self) -> Usage:  # type: ignore[override]
        return Usage()


def read_output(output: Any) -> Any:
    """What a native tool returned, with the SDK's rich outputs as text and media."""
    if type(output) is str:
        return output
    parts = output if isinstance(output, (list, tuple)) else [output]
    if any(map(_fields, parts)):
        return Result([*map(_read_part, parts)], value=output)
    # The SDK shows any other object through `str`, so a tool may count on its own `__str__`.
    unknown: list[Any] = []
    if not isinstance(output, (dict, list, Media, Result, Iterator)):
        to_json(output, fallback=unknown.append, bytes_mode="base64")
    return str(output) if unknown and unknown[0] is output else output


def _fields(part: Any) -> dict[str, Any] | None:
    if isinstance(part, _OUTPUTS):
        return part.model_dump()
    if isinstance(part, dict) and isinstance(kind := part.get("type"), str) and kind in _KEYS:
        return part if len(part) > 1 and part.keys() - {"type"} <= _KEYS[kind] else None
    return None


def _read_part(part: Any) -> str | Media:
    if (fields := _fields(part)) is None:
        return part if isinstance(part, (str, Media)) else to_json(part, fallback=str).decode()
    if str(fields.get("image_url")).startswith("data:"):
        return Media.of(fields["image_url"], None)
    if data := fields.get("file_data"):
        name = fields.get("filename")
        return Media.of(data, mimetypes.guess_type(name or "")[0], name)
    return next(
        (str(fields[key]) for key in ("text", "image_url", "file_url", "file_id") if fields.get(key)), ""
    )
