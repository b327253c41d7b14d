"""Our tools as Agent Framework's."""

from collections.abc import Mapping
from typing import Any

from agent_framework import (
    Content,
    FunctionInvocationContext,
    FunctionTool,
    MiddlewareFailure,
    MiddlewareTermination,
)
from agent_framework.exceptions import UserInputRequiredException

from toolcast import Approve, OnProgress, Result, Tool, Tools
from toolcast.adapting import Host, Pause
from toolcast.dialects import Dialect
from toolcast_adapters._shared.approval_tickets import pause, resume
from toolcast_adapters._shared.media_types import IMAGES_AND_PDF
from toolcast_adapters._shared.metadata import metadata_of
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters.agent_framework._approval import approval_request, question_in
from toolcast_adapters.agent_framework._current_call import current_call

_REQUEST = "toolcast_request"  # In a context's metadata, from a pause until `invoke` raises it.
ENDS_RUN = "toolcast_ends_run"  # In a context's metadata, once a `return_direct` tool has succeeded.
_CONTROL_FLOW = (MiddlewareFailure, MiddlewareTermination, UserInputRequiredException)


def export(
    tools: Tools,
    *,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[FunctionTool]:
    """Tools for `Agent(tools=...)`.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: A dialect for the model's provider. By default the schemas are neutral.
        deps: In place of the run's own. A `per_call` function gets the `FunctionInvocationContext`.
        approve: Decides about approval, in place of an approval request.
        on_progress: Hears progress.
    """
    host = Host(
        tools, dialect=dialect, deps=deps, approve=approve, on_progress=on_progress, passthrough=_CONTROL_FLOW
    )
    return [ExportedTool(item, host) for item in host.tools.values()]


class ExportedTool(FunctionTool):
    """It leaves the framework's `invoke` in charge of tracing, limits and security checks, but not of validation."""

    # A deep copy of an agent's options must not copy the deps, or the state of limits and open questions.
    _SHALLOW_COPY_FIELDS = {"func", "_item", "_host", "_toolcast_export", "_toolcast_attributes"}  # noqa: RUF012

    def __init__(self, item: Tool, host: Host) -> None:
        super().__init__(
            name=item.name,
            description=item.description,
            input_model=item.input_schema,
            additional_properties=metadata_of(item, with_tags=True) or None,
            func=self._run,
        )
        self._item, self._host = item, host
        self._cached_parameters = item.input_schema  # Otherwise it would sort the parameters by name.
        remember(self, host.originals[item.name], host)

    async def invoke(
        self,
        *,
        context: FunctionInvocationContext | None = None,
        tool_call_id: str | None = None,
        **rest: Any,
    ) -> Any:
        context = context or FunctionInvocationContext(self, {})
        context.metadata.setdefault("call_id", tool_call_id)
        result = await super().invoke(context=context, tool_call_id=tool_call_id, **rest)
        # Raised any sooner, it would be logged as a failure.
        if request := context.metadata.pop(_REQUEST, None):
            raise UserInputRequiredException([request])
        return result

    def _prepare_arguments(self, arguments: Any) -> dict[str, Any]:
        return self._arguments_as_mapping(arguments) or {}

    async def _invoke_function(self, call_kwargs: Mapping[str, Any]) -> Any:
        return await self(call_kwargs["context"])  # Not as keywords, since an argument may be named `self`.

    async def _run(self, context: FunctionInvocationContext) -> list[Content]:
        host, name, sent = self._host, self._item.name, current_call(context)
        call_id = context.metadata.get("call_id")
        about: dict[str, Any] = {"call_id": call_id, "native": context, "deps": context.kwargs.get("deps")}
        # The framework also "approves" the calls that merely waited beside another tool's question.
        if sent.approval and (question := question_in(sent.approval)):
            result = await resume(
                host, name, sent.arguments, question, sent.approval.approved is True, **about
            )
        else:
            can_ask = sent.occurrence_id and host.may_ask(self._item)
            try:
                result = await host.call(name, sent.arguments, ask=pause if can_ask else None, **about)
            except Pause as paused:
                context.metadata[_REQUEST] = approval_request(paused.call, self.name, str(call_id), sent)
                return []
        context.metadata[ENDS_RUN] = not result.is_error and host.returns_direct(name, sent.arguments)
        return _contents(result)


def _contents(result: Result) -> list[Content]:
    """An error is text too: after three exceptions in a row, the framework gives the model no more tools."""
    natives = list(result.native) if isinstance(result.native, (list, tuple)) else [result.native]
    if all(isinstance(native, Content) for native in natives):
        return natives
    return [
        Content.from_text(block)
        if isinstance(block, str)
        else Content.from_data(
            block.data,
            block.media_type,
            additional_properties={"filename": block.name} if block.name else None,
        )
        for block in result.content_for(IMAGES_AND_PDF)
    ]
