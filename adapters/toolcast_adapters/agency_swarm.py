"""Agency Swarm, which runs on the OpenAI Agents SDK.

Deps are the agency's `user_context`. A function written for `RunContextWrapper[MasterContext]` gets the real
thing. An `Agent` changes the tools that it is given, so call `export` once for each agent.
"""

import inspect
from collections.abc import Sequence
from typing import Any, overload

from pydantic import ValidationError
from pydantic_core import to_json

from toolcast import Approve, Context, DefinitionError, OnProgress, Tool, ToolError, Tools, Toolset
from toolcast.dialects import Dialect
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters._shared.extras import needs

with needs("agency-swarm"):
    from agency_swarm import BaseTool
    from agency_swarm.context import MasterContext
    from agents import FunctionTool

    from toolcast_adapters.openai_agents._adopt import from_function_tool, tool_context
    from toolcast_adapters.openai_agents._export import function_tools
    from toolcast_adapters.openai_agents._outputs import read_output


def export(
    tools: Tools,
    *,
    strict: bool | None = None,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[FunctionTool]:
    """Tools for `Agent(tools=...)`, or for module-level names in a `tools_folder`.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Whether to use `OPENAI_STRICT`, which is the default.
        dialect: For a model on another server, such as `dialects.LOCAL`.
        deps: In place of the `user_context`.
        approve: Decides about approval, in place of an interruption.
        on_progress: Hears the tools' progress.
    """
    return function_tools(
        tools,
        _user_context,
        strict=strict,
        dialect=dialect,
        deps=deps,
        approve=approve,
        on_progress=on_progress,
    )


@overload
def adopt(native: FunctionTool | type[Any], *, name: str | None = None) -> Tool: ...
@overload
def adopt(native: Sequence[Any], *, name: str | None = None) -> Toolset: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """A `BaseTool` subclass or a `FunctionTool` as a tool, or a list of them as a toolset.

    The tool's `user_context` is the deps, which must be a dict.

    Args:
        native: The class, the tool or the list.
        name: In place of the tool's own name, or for the toolset.
    """
    if is_collection(native):
        return adopt_all(native, _adopt_one, name=name, name_of=_name_of)
    return _adopt_one(native, name)


def _user_context(context: Any) -> Any:
    return getattr(context, "user_context", context)


def _name_of(native: Any) -> object:
    return getattr(native, "__name__" if isinstance(native, type) else "name", None)


def _adopt_one(native: Any, name: str | None) -> Tool:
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
