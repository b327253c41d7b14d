"""The SDK's `FunctionTool`, which Agency Swarm uses too, as a neutral tool."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, overload

from agents import FunctionTool, ModelBehaviorError, RunContextWrapper, Usage, default_tool_error_function
from agents.tool import set_function_tool_failure_error_function
from agents.tool_context import ToolContext
from pydantic_core import ValidationError, to_json

from toolcast import Call, Context, DefinitionError, Tool, ToolError, Toolset
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters._shared.round_trip import recall
from toolcast_adapters.openai_agents._outputs import FailureText, read_output
from toolcast_adapters.openai_agents._sync_invoker import run_here


@overload
def adopt(native: FunctionTool, *, name: str | None = None) -> Tool: ...
@overload
def adopt(native: Iterable[FunctionTool], *, name: str | None = None) -> Toolset: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """A `FunctionTool` as a tool, or a list of them as a toolset.

    Its approval rule, timeout and `is_enabled` come along. One with guardrails is refused.

    Args:
        native: The tool, or the list.
        name: In place of the tool's own name, or for the toolset.
    """
    adopt_one = functools.partial(from_function_tool, context_of=lambda ctx: ctx.deps)
    return adopt_all(native, adopt_one, name=name) if is_collection(native) else adopt_one(native, name)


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
    is_enabled: Any = native.is_enabled
    if (
        native.tool_input_guardrails
        or native.tool_output_guardrails
        or inspect.iscoroutinefunction(is_enabled)
    ):
        raise DefinitionError(
            f"Cannot adopt {native.name!r}: its guardrails or async is_enabled need an OpenAI agent, and would "
            "be lost. Take them off, and write them as toolset middleware, approval= or enabled=."
        )

    schema = native.params_json_schema
    defaults = _defaults(schema) if native.strict_json_schema else {}
    if defaults:
        schema = {**schema, "required": [key for key in schema["required"] if key not in defaults]}
    invoke = _with_flagged_failures(native, name or native.name).on_invoke_tool

    async def handler(arguments: dict[str, Any], ctx: Context) -> Any:
        text = to_json(defaults | arguments if defaults else arguments).decode()
        return read_output(await invoke(tool_context(ctx, context_of(ctx), native.name, text), text))

    # A sync tool stays sync, so that the core knows that a timeout cannot stop it.
    def sync_handler(arguments: dict[str, Any], ctx: Context) -> Any:
        return run_here(handler(arguments, ctx))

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
        verdict = (
            is_enabled(RunContextWrapper(context_of(Context(deps))), None)
            if callable(is_enabled)
            else is_enabled
        )
        return bool(verdict) and not inspect.isawaitable(verdict)

    return Tool.from_schema(
        sync_handler if _is_sync(native) else handler,
        name=name or native.name,
        description=native.description,
        input_schema=schema,
        approval=approval if callable(rule) else rule,
        enabled=None if is_enabled is True else enabled,
        timeout=native.timeout_seconds,
        deferred=native.defer_loading,
        max_concurrency=1 if getattr(native, "one_call_at_a_time", False) else None,
    )


def _with_flagged_failures(native: FunctionTool, name: str) -> FunctionTool:
    """A copy whose failures can be told from its results. `function_tool` makes plain text of both."""
    invoker, is_default = native.on_invoke_tool, native._use_default_failure_error_function
    own_message: Any = default_tool_error_function if is_default else native._failure_error_function
    # A copy of an Agency Swarm tool would lose whatever was wrapped around its invoker.
    bare = hasattr(invoker, "__agents_bind_function_tool__") or getattr(invoker, "__self__", None) is native
    if not bare or own_message is None:
        return native

    async def failure_message(ctx: RunContextWrapper[Any], error: Exception) -> Any:
        # By default, older releases show the model a whole validation error, with any secret in it.
        if (
            is_default
            and isinstance(error, ModelBehaviorError)
            and isinstance(error.__cause__, ValidationError)
        ):
            raise ToolError.invalid(name, error.__cause__, native.params_json_schema) from error
        message = own_message(ctx, error)
        message = await message if inspect.isawaitable(message) else message
        return FailureText(message) if isinstance(message, str) else message

    own: Any = copy.copy(native)
    own.__post_init__()  # Or Agency Swarm's invoker would still ask the original how to fail.
    return set_function_tool_failure_error_function(own, failure_message)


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
    return _OutsideRun(context, name, ctx.call_id or "call", arguments)


class _OutsideRun(ToolContext[Any]):
    """A context outside any run. An empty `Usage` costs as much as a small call, so it waits until it is read."""

    def __init__(self, context: Any, name: str, call_id: str, arguments: str) -> None:
        super().__init__(context, usage=None, tool_name=name, tool_call_id=call_id, tool_arguments=arguments)
        del self.usage

    @functools.cached_property
    def usage(self) -> Usage:  # type: ignore[override]
        return Usage()
