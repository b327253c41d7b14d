"""pydantic-ai's toolsets as a `Toolset`. What a wrapper does to the tools inside it becomes their options."""

import dataclasses
import inspect
import logging
from collections.abc import Iterable
from typing import Any, NamedTuple, overload

import pydantic_ai as ai
from pydantic_ai.toolsets import DeferredLoadingToolset, SetMetadataToolset

from toolcast import Call, Context, DefinitionError, Tool, Toolset, tool
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters._shared.metadata import read_metadata
from toolcast_adapters._shared.round_trip import export_of
from toolcast_adapters.pydantic_ai._adopt import adopt_tool, run_context, validated


@overload
def adopt(native: ai.Tool[Any], *, name: str | None = None) -> Tool: ...
@overload
def adopt(native: ai.AbstractToolset[Any] | Iterable[Any], *, name: str | None = None) -> Toolset: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """A pydantic-ai `Tool` as a tool. A toolset, or a list of tools and toolsets, as a toolset.

    Approval, validators and timeouts come along. A `prepare` hook cannot, so a tool with one is refused.

    Args:
        native: The tool, the toolset or the list.
        name: In place of the tool's or the toolset's own name.
    """
    if not (is_collection(native) or isinstance(native, ai.AbstractToolset)):
        return adopt_tool(native, name)
    if is_collection(native):
        native = list(native.values() if isinstance(native, dict) else native)
        if not any(isinstance(each, ai.AbstractToolset) for each in native):
            return adopt_all(native, adopt_tool, name=name)
    contents = _Contents()
    members = contents.members_of(native)
    return adopt_all(
        members,
        _adopt_member,
        name=name or (contents.ids[0] if len(contents.ids) == 1 else None),
        instructions="\n\n".join(contents.instructions),
    )


class _Member(NamedTuple):
    """A tool, under the name that its toolsets give it.

    Attributes:
        around: Each toolset around it, from the inside out, with the name that the tool has there.
    """

    name: str
    native: ai.Tool[Any]
    around: tuple[tuple[Any, str], ...]


class _Contents:
    """Finds the tools, ids and instructions in toolsets."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.instructions: list[str] = []

    def members_of(self, source: Any) -> list[_Member]:
        if isinstance(source, list):
            return [member for each in source for member in self.members_of(each)]
        if not isinstance(source, ai.AbstractToolset):
            return [_Member(getattr(source, "name", ""), source, ())]
        if _behaves_like(source, ai.CombinedToolset):
            return self.members_of(list(source.toolsets))  # type: ignore[attr-defined]
        if _behaves_like(source, ai.FunctionToolset):
            return self._functions(source)
        if any(_behaves_like(source, wrapper) for wrapper in _WRAPPERS):
            inner = self.members_of(source.wrapped)  # type: ignore[attr-defined]
            return [
                _Member(_outer_name(source, name), native, (*around, (source, name)))
                for name, native, around in inner
            ]
        raise DefinitionError(
            f"Cannot adopt a {type(source).__name__}: it needs a pydantic-ai run to list or to call its tools. "
            "Adopt the FunctionToolset inside it, or use mcp.connect for an MCP server."
        )

    def _functions(self, source: Any) -> list[_Member]:
        self.ids += [source.id] if source.id else []
        for instruction in source._instructions:  # The public way to read them needs a run.
            text = getattr(instruction, "instruction", instruction)
            if isinstance(text := getattr(text, "content", text), str):
                self.instructions.append(text)
            else:
                logging.getLogger("toolcast").warning(
                    "Left out an instruction of %s, because it is a function that needs a run", source.label
                )
        return [_Member(name, native, ((source, name),)) for name, native in source.tools.items()]


_WRAPPERS = (
    ai.WrapperToolset,
    ai.PrefixedToolset,
    ai.RenamedToolset,
    ai.FilteredToolset,
    ai.ApprovalRequiredToolset,
    DeferredLoadingToolset,
    SetMetadataToolset,
)


def _behaves_like(source: Any, known: type) -> bool:
    """A subclass that lists or calls its tools in its own way may guard them, and no guard may be lost."""
    methods = ("get_tools", "call_tool", "for_run", "for_run_step", "__aenter__")
    return isinstance(source, known) and all(getattr(type(source), m) is getattr(known, m) for m in methods)


def _outer_name(wrapper: Any, name: str) -> str:
    if isinstance(wrapper, ai.PrefixedToolset):
        return f"{wrapper.prefix}_{name}"
    if isinstance(wrapper, ai.RenamedToolset):
        return next((new for new, old in wrapper.name_map.items() if old == name), name)
    return name


def _adopt_member(member: _Member, name: str) -> Tool:
    item = adopt_tool(member.native, name)
    for toolset, inner_name in member.around:
        if isinstance(toolset, ai.FunctionToolset) and toolset.timeout and item.timeout is None:
            item = tool(item, timeout=toolset.timeout)
        elif isinstance(toolset, DeferredLoadingToolset):
            is_named = toolset.tool_names is None or inner_name in toolset.tool_names
            item = tool(item, deferred=item.deferred or is_named)
        elif isinstance(toolset, SetMetadataToolset):
            labels = read_metadata(toolset.metadata)
            labels["meta"] = {**item.meta, **labels["meta"]}
            item = tool(item, **labels)
        elif isinstance(toolset, (ai.FilteredToolset, ai.ApprovalRequiredToolset)):
            definition = dataclasses.replace(member.native.tool_def, name=inner_name)
            if isinstance(toolset, ai.FilteredToolset):
                item = _filtered(item, toolset.filter_func, definition)
            else:
                item = _gated(item, toolset.approval_required_func, definition, member.native)
    return item


def _filtered(item: Tool, keeps: Any, definition: ai.ToolDefinition) -> Tool:
    if inspect.iscoroutinefunction(keeps):
        raise DefinitionError(f"Cannot adopt {item.name!r}: its toolset's filter is async. Use enabled=.")

    def enabled(deps: Any) -> Any:
        is_enabled_inside = item.enabled is None or item.enabled(deps)
        return is_enabled_inside and keeps(run_context(Context(deps), definition.name), definition)

    return tool(item, enabled=enabled)


def _gated(item: Tool, requires: Any, definition: ai.ToolDefinition, native: ai.Tool[Any]) -> Tool:
    async def approval(call: Call) -> Any:
        arguments = dict(call.arguments)
        values = arguments if export_of(native) else validated(native, item.name, arguments)
        if requires(run_context(call.context, definition.name), definition, values):
            return True
        verdict = item.approval(call) if callable(item.approval) else item.approval
        return await verdict if inspect.isawaitable(verdict) else verdict

    return tool(item, approval=approval)
