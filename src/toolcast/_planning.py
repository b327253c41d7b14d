"""From a tool to the `Plan` that the pipeline follows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

# These two are otherwise imported on first need. That could be in a worker thread while a process pool forks, which
# would hang the child, or when a tool has just run out of file descriptors.
import toolcast._frameworks.table
import toolcast._render.render  # noqa: F401
from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.signature_reader import SignatureReader
from toolcast._call import pipeline
from toolcast._call.call import Call
from toolcast._call.caller import Layers
from toolcast._call.plan import Plan
from toolcast._call.provider_graph import Dependencies, plan_dependencies
from toolcast._call.shared_arguments import ToolArguments
from toolcast._call.slots import Slots
from toolcast._context import Context
from toolcast._definition import Definition
from toolcast._introspect.callables import find_source, is_async
from toolcast._introspect.injection import dependency_in
from toolcast._result import Result

if TYPE_CHECKING:
    from toolcast._tool import Tool


class Forwarder(Protocol):
    """The tools behind `call_tool`."""

    tools: Mapping[str, Tool[..., Any]]

    def forward_inside(self, layers: Layers) -> Callable[[Values, Context[Any], bool], Call | Result]:
        """What turns the arguments of `call_tool` into the real tool's call, inside these layers."""


def make_plan(
    tool: Tool[..., Any],
    definition: Definition,
    reader: Reader,
    layers: Layers,
    slots: Slots | None,
    forwarder: Forwarder | None,
) -> Plan:
    """Raises DefinitionError for a provider that cannot be called. Only now are all the overrides known."""
    if layers.max_result_chars != tool.max_result_chars:
        layers = layers._replace(max_result_chars=tool.max_result_chars)
    runs_on_loop = is_async(tool.fn)
    dependencies = (
        _dependencies(tool, definition, layers) if definition.may_have_providers(tool.name) else None
    )
    needs_thread = not runs_on_loop or (dependencies and dependencies.has_sync_steps)
    return Plan(
        attempt=pipeline.attempt,
        attempt_sync=pipeline.attempt_sync,
        tool=tool,
        name=tool.name,
        fn=tool.fn,
        is_async=runs_on_loop,
        read=reader.read,
        dialect_reader=reader,
        reader=definition.reader,
        hidden=tuple(each for each in definition.hidden if not each.dependency),
        bound=frozenset(definition.bound),
        pinned={name: value for name, value in definition.bound.items() if not dependency_in(value, Any)},
        dependencies=dependencies,
        arrange=definition.arrange,
        returns=definition.returns(tool.name),
        enabled=tool.enabled,
        approval=tool.approval,
        timeout=tool.timeout,
        slots=slots or (definition.thread_slots if needs_thread and not tool.executor else None),
        executor=tool.executor,
        layers=layers,
        forward=forwarder.forward_inside(layers) if forwarder else None,
    )


def _dependencies(tool: Tool[..., Any], definition: Definition, layers: Layers) -> Dependencies | None:
    hidden = {each.name: each.dependency for each in definition.hidden if each.dependency}
    arguments = {
        name: found for name, value in definition.bound.items() if (found := dependency_in(value, Any))
    }
    of_route = definition.route_dependencies(tool.name)
    if not (hidden or arguments or of_route):
        return None
    fields = definition.reader.fields if isinstance(definition.reader, SignatureReader) else ()
    return plan_dependencies(
        tool.name,
        hidden,
        arguments,
        of_route,
        tool_arguments=ToolArguments(tool.fn, {field.wire: field.name for field in fields}, definition.bound),
        known=definition.providers,
        overrides=layers.overrides,
        apps=definition.route_apps,
        tool_may_await=is_async(tool.fn) or is_async(find_source(tool.fn).function),
    )
