"""Our tools as LlamaIndex's."""

import copy
import dataclasses
from contextvars import ContextVar
from typing import Any, Self

from llama_index.core.tools import FunctionTool, ToolMetadata, ToolOutput
from pydantic import BaseModel
from workflows import Context
from workflows.runtime.types.results import WaitingForEvent

from toolcast import Approve, DefinitionError, OnProgress, Tool, Tools
from toolcast.adapting import Host
from toolcast.dialects import Dialect
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters.llama_index._approval import call_with_approval
from toolcast_adapters.llama_index._outputs import tool_output
from toolcast_adapters.llama_index._run import about_call, broken_arguments

_CONTEXT_KEY = "toolcast context"  # No parameter can have this name.
_JUST_CALLED: ContextVar[tuple[FunctionTool | None, bool]] = ContextVar("just_called", default=(None, False))


def export(
    tools: Tools,
    *,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[FunctionTool]:
    """Tools for `FunctionAgent`, `ReActAgent` and `AgentWorkflow`.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: A dialect for the model's provider. By default the schemas are neutral.
        deps: In place of the run's deps. A `per_call` function gets the workflow's `Context`.
        approve: Decides about approval, in place of an `InputRequiredEvent`.
        on_progress: Hears progress, as the run's event stream also does.

    Raises:
        DefinitionError: If a tool is named `handoff`.
    """
    settings = {"deps": deps, "approve": approve, "on_progress": on_progress}
    host = Host(tools, dialect=dialect, passthrough=(WaitingForEvent,), **settings)
    if "handoff" in host.tools:
        raise DefinitionError("LlamaIndex keeps the name handoff for itself. Give the tool another.")
    return [ExportedTool(item, host) for item in host.tools.values()]


class _WholeSchema(ToolMetadata):
    def get_parameters_dict(self) -> dict[str, Any]:
        """LlamaIndex's own keeps only five keywords of the root."""
        assert self.fn_schema is not None
        return self.fn_schema.model_json_schema()


def _metadata(item: Tool) -> ToolMetadata:
    class Arguments(BaseModel, extra="allow", defer_build=True):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
            return item.input_schema

    return _WholeSchema(item.description, item.name, Arguments, item.return_direct)


class ExportedTool(FunctionTool):
    def __init__(self, item: Tool, host: Host) -> None:
        async def text(**arguments: Any) -> str:  # For `.fn` and `.async_fn`.
            return (await self.acall(**arguments)).content

        super().__init__(async_fn=text, metadata=_metadata(item))
        self.requires_context, self.ctx_param_name = True, _CONTEXT_KEY
        self._item, self._host = item, host
        remember(self, host.originals[item.name], host)

    def __deepcopy__(self, memo: object) -> Self:
        """A copy of an agent shares the deps, the limits and the open questions."""
        return copy.copy(self)

    @property
    def metadata(self) -> ToolMetadata:
        """An agent reads `return_direct` just after a call. True for a failed call would lose other results."""
        tool, ends_run = _JUST_CALLED.get()
        return dataclasses.replace(self._metadata, return_direct=ends_run) if tool is self else self._metadata

    def __call__(self, /, **arguments: Any) -> ToolOutput:  # type: ignore[override]
        return self.call(**arguments)

    def call(self, /, **arguments: Any) -> ToolOutput:  # type: ignore[override]
        return Host.wait(self.acall(**arguments))

    async def acall(self, /, **arguments: Any) -> ToolOutput:  # type: ignore[override]
        host, name = self._host, self._item.name
        context = arguments.pop(_CONTEXT_KEY) if isinstance(arguments.get(_CONTEXT_KEY), Context) else None
        about = await about_call(context, name)
        sent = (
            context and await broken_arguments(context, about["call_id"])
        ) or arguments | self.partial_params
        if context and host.may_ask(self._item):
            result = await call_with_approval(host, name, sent, about)
        else:
            result = await host.call(name, sent, **about)
        if context:
            _JUST_CALLED.set((self, not result.is_error and host.returns_direct(name, sent)))
        return tool_output(result, name, arguments)
