"""Agency Swarm, which runs on the OpenAI Agents SDK.

Deps are the agency's `user_context`. A function written for `RunContextWrapper[MasterContext]` gets the real
thing. An `Agent` changes the tools that it is given, so call `export` once for each agent.
"""

import inspect
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from toolcast import Approve, Context, DefinitionError, Host, OnProgress, Tool, ToolError, Tools
from toolcast_adapters._shared.extras import needs

with needs("agency-swarm"):
    from agency_swarm import BaseTool
    from agency_swarm.context import MasterContext
    from agents import FunctionTool

    from toolcast_adapters.openai_agents._adopt import from_function_tool, read_output, tool_context
    from toolcast_adapters.openai_agents._export import to_function_tools


def export(
    tools: Tools,
    *,
    strict: bool = True,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[FunctionTool]:
    """Tools for `Agent(tools=...)`, or for module-level names in a `tools_folder`.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Whether to use `OPENAI_STRICT`.
        deps: In place of the `user_context`.
        approve: Decides about approval, in place of an interruption.
        on_progress: Hears the tools' progress.
    """
    host = Host(deps=deps, approve=approve, on_progress=on_progress)
    return to_function_tools(
        tools, host, strict=strict, deps_of=lambda held: getattr(held, "user_context", held)
    )


def adopt(native: Any, *, name: str | None = None) -> Tool:
    """A `BaseTool` subclass or a `FunctionTool`. Its `user_context` is the deps, which must be a dict.

    Args:
        native: The class, or the tool.
        name: In place of its own name.
    """
    if isinstance(native, FunctionTool):
        return from_function_tool(native, name, context_of=_master)
    if not (isinstance(native, type) and issubclass(native, BaseTool)) or inspect.isabstract(native):
        raise DefinitionError(
            f"adopt takes a FunctionTool or a BaseTool subclass with `run`, not {native!r}."
        )
    return _from_base_tool(native, name or native.__name__)


def _from_base_tool(native: Any, name: str) -> Tool:
    def build(arguments: dict[str, Any], ctx: Context) -> Any:
        try:
            # Not `model_validate`: that returns what a validator returns, and many forget `return self`.
            instance = native(**arguments)
        except ValidationError as error:
            raise ToolError.invalid(name, error, schema) from error
        instance._context = tool_context(ctx, _master(ctx), name, to_json(arguments).decode())
        return instance

    async def run_async(arguments: dict[str, Any], ctx: Context) -> Any:
        return read_output(await build(arguments, ctx).run())

    def run(arguments: dict[str, Any], ctx: Context) -> Any:
        return read_output(build(arguments, ctx).run())

    schema = {
        key: value for key, value in native.model_json_schema().items() if key not in ("title", "description")
    }
    return Tool.from_schema(
        run_async if inspect.iscoroutinefunction(native.run) else run,
        name=name,
        description=inspect.cleandoc(native.__doc__ or ""),
        input_schema={"additionalProperties": False, **schema},
        max_concurrency=1 if getattr(native.ToolConfig, "one_call_at_a_time", False) else None,
    )


def _master(ctx: Context[Any]) -> Any:
    held = getattr(ctx.native, "context", None)
    if isinstance(held, MasterContext) and held.user_context is ctx.deps:
        return held
    master = MasterContext(thread_manager=None, agents={})
    if ctx.deps is not None:
        master.user_context = ctx.deps
    return master
