"""Tools as FastMCP's `Tool`."""

import contextlib
import copy
import functools
from typing import Any

from fastmcp import Context
from fastmcp.server.dependencies import get_context
from fastmcp.tools import Tool as FastMcpTool
from fastmcp.tools import ToolResult
from fastmcp.tools.base import InputRequiredToolResult
from mcp import types
from pydantic import PrivateAttr

from toolcast import Approve, OnProgress, Result, Tool, Tools
from toolcast.adapting import Host
from toolcast_adapters._shared.mcp_approval import Approvals, ClaimAnswer
from toolcast_adapters._shared.mcp_definitions import write_definition
from toolcast_adapters._shared.mcp_output import Output, output_of
from toolcast_adapters._shared.mcp_results import write_result
from toolcast_adapters._shared.mcp_wire import SHUTDOWN_GRACE
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters.fastmcp._context import deps_of, request_of
from toolcast_adapters.fastmcp._stopping import finish_if_stopping

_LONGEST_QUESTION_SECONDS = 24 * 3600  # The server's own `request_state_security` sets the real limit.


def export(
    tools: Tools,
    *,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
    claim_answer: ClaimAnswer | None = None,
) -> list[FastMcpTool]:
    """FastMCP's tools, for `FastMCP(tools=...)` or `add_tool`.

    Args:
        tools: A toolset, or a list of tools and functions.
        deps: The tools' deps, or `per_call(fn)`, whose `fn` gets FastMCP's `Context`.
        approve: Decides about approval, in place of asking the client's user.
        on_progress: Hears progress, as the client also does.
        claim_answer: As for `mcp.export`: for processes that share the server's `request_state_security`.
    """
    host = Host(tools, deps=deps, approve=approve, on_progress=on_progress)
    approvals = Approvals(host, ttl=_LONGEST_QUESTION_SECONDS, claim_answer=claim_answer)
    return [_export_one(item, host, approvals) for item in host.tools.values()]


def _export_one(item: Tool, host: Host, approvals: Approvals) -> FastMcpTool:
    output = output_of(item)
    listed = write_definition(item, output, may_ask=host.may_ask(item))
    native = (_HidingTool if item.enabled else _ExportedTool)(
        name=item.name,
        title=item.title,
        description=listed.get("description"),
        parameters=listed["inputSchema"],
        output_schema=copy.deepcopy(listed.get("outputSchema")),
        annotations=types.ToolAnnotations.model_validate(hints)
        if (hints := listed.get("annotations"))
        else None,
        tags=set(item.tags),
        meta=listed.get("_meta"),
        # FastMCP's way to hide a tool from one request.
        auth=(lambda auth: _is_listed(item, host, get_context())) if item.enabled else None,
    )
    native._item, native._output, native._host, native._approvals = item, output, host, approvals
    remember(native, item, host)
    return native


def _is_listed(item: Tool, host: Host, context: Context) -> bool:
    request = request_of(context)
    if request is None or request.method != "tools/list":
        return True  # A call goes on to the host, which refuses it in the sight of observers.
    return host.offers(item, native=context, deps=deps_of(context))


class _ExportedTool(FastMcpTool):
    _item: Tool = PrivateAttr()
    _output: Output | None = PrivateAttr()
    _host: Host = PrivateAttr()
    _approvals: Approvals = PrivateAttr()

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        context = get_context()
        item, request, deps = self._item, request_of(context), deps_of(context)
        result: Result | types.InputRequiredResult
        if request is None:  # The application has called `server.call_tool`, so there is no client to ask.
            result = await self._host.call(item.name, arguments, native=context, deps=deps)
        else:
            call = functools.partial(
                self._approvals.call, request, item.name, arguments, native=context, deps=deps
            )
            result = await finish_if_stopping(call, context, request, SHUTDOWN_GRACE)
        if isinstance(result, types.InputRequiredResult):
            return InputRequiredToolResult(result)
        answer = write_result(result, item, self._output)
        if answer["resultType"] == "input_required":  # The function's own question.
            return InputRequiredToolResult(types.InputRequiredResult.model_validate(answer))
        if self._output and self._output.is_wrapped and "result" in answer.get("structuredContent", ()):
            answer["_meta"] = {"fastmcp": {"wrap_result": True}}  # So that FastMCP's client unwraps `.data`.
        return ToolResult.from_mcp_result(types.CallToolResult.model_validate(answer))


class _HidingTool(_ExportedTool):
    """On stdio FastMCP skips `auth`. There a disabled tool's `meta` bears the mark that `server.disable` sets."""

    def __getattribute__(self, name: str) -> Any:
        if name == "meta":
            with contextlib.suppress(RuntimeError):  # Outside a request there is no context.
                context = get_context()
                if context.transport == "stdio" and not _is_listed(self._item, self._host, context):
                    return {"fastmcp": {"_internal": {"visibility": False}}}
        return super().__getattribute__(name)
