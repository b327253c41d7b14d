"""Our tools as ADK's."""

import copy
from typing import Any, Self

from google.adk.models.llm_request import LlmRequest
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from toolcast import Approve, DefinitionError, OnProgress, Result, Tool, Tools
from toolcast.adapting import Host, Pause
from toolcast.dialects import Dialect
from toolcast_adapters._shared.approval_tickets import pause, resume
from toolcast_adapters._shared.metadata import metadata_of
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters.google_adk._run import deps_of, open_question, progress_listener, request_approval

# What both Gemini and Claude take in a function's response.
_MEDIA_TYPES = {"image/png", "image/jpeg", "image/webp", "application/pdf"}
_RESERVED_NAMES = {"adk_request_confirmation", "adk_request_credential", "adk_request_input"}


def export(
    tools: Tools,
    *,
    dialect: Dialect | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> list[BaseTool]:
    """Tools for `LlmAgent(tools=...)`.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: A dialect for the model's provider. By default the schemas are neutral.
        deps: In place of the state's `"temp:deps"`. A `per_call` function gets the `ToolContext`.
        approve: Decides about approval, in place of a confirmation request.
        on_progress: Hears progress, as the run's events also do.

    Raises:
        DefinitionError: If a tool has the name of one of ADK's requests to the client.
    """
    host = Host(tools, dialect=dialect, deps=deps, approve=approve, on_progress=on_progress)
    if taken := _RESERVED_NAMES.intersection(host.tools):
        raise DefinitionError(f"ADK keeps the name {min(taken)} for itself. Give the tool another.")
    return [ExportedTool(item, host) for item in host.tools.values()]


class ExportedTool(BaseTool):
    def __init__(self, item: Tool, host: Host) -> None:
        super().__init__(
            name=item.name,
            description=item.description,
            title=item.title,
            custom_metadata=metadata_of(item, with_tags=True) or None,
        )
        self._item, self._host = item, host
        remember(self, host.originals[item.name], host)

    def __deepcopy__(self, memo: object) -> Self:
        """A copy of an agent shares the deps, the limits and the open questions."""
        return copy.copy(self)

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._item.input_schema
        )

    async def process_llm_request(self, *, tool_context: ToolContext, llm_request: LlmRequest) -> None:
        if not self._host.offers(self._item, native=tool_context, deps=deps_of(tool_context)):
            return
        llm_request.append_tools([self])
        instructions = self._host.tools.instructions
        if instructions and instructions not in str(llm_request.config.system_instruction or ""):
            llm_request.append_instructions([instructions])

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        host, name = self._host, self._item.name
        about: dict[str, Any] = {
            "call_id": tool_context.function_call_id,
            "native": tool_context,
            "deps": deps_of(tool_context),
            "on_progress": progress_listener(tool_context, name),
        }
        # ADK enters the tool again after a no as well as after a yes.
        if (answer := tool_context.tool_confirmation) and (question := open_question(tool_context)):
            result = await resume(host, name, args, question, answer.confirmed, **about)
        else:
            try:
                result = await host.call(name, args, ask=pause if host.may_ask(self._item) else None, **about)
            except Pause as paused:
                return request_approval(tool_context, paused.call)
        if not result.is_error and host.returns_direct(name, args):
            tool_context.actions.skip_summarization = True
        return _response(result)

    def _detect_error_in_response(self, response: Any) -> str | None:
        """ADK marks the call's span as failed if this names an error."""
        return "TOOL_ERROR" if isinstance(response, dict) and "error" in response else None


def _response(result: Result) -> Any:
    parts = result.native if isinstance(result.native, (list, tuple)) else [result.native]
    if all(isinstance(part, types.Part) and (part.inline_data or part.file_data) for part in parts):
        return result.native
    blocks = result.content_for(_MEDIA_TYPES)
    text = "\n".join(block if isinstance(block, str) else f"[{block}]" for block in blocks)
    media = [
        types.Part.from_bytes(data=b.data, mime_type=b.media_type) for b in blocks if not isinstance(b, str)
    ]
    # ADK takes the parts out of the dict, and attaches them to the response.
    return {"error" if result.is_error else "result": text, **({"media": media} if media else {})}
