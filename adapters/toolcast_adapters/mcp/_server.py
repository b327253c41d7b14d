"""A toolset as the SDK's low-level server."""

import hashlib
import json
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import HandlerResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from toolcast import Approve, Call, Host, OnProgress, Tool, Tools, Toolset
from toolcast.adapting import ObjectOutput
from toolcast_adapters._shared.mcp_output import for_old_clients, output_of
from toolcast_adapters._shared.mcp_tracing import skip_idle_tracing
from toolcast_adapters._shared.mcp_wire import annotations_of
from toolcast_adapters.mcp._results import write_result

_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}


def export(
    tools: Tools, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> Server[Any]:
    """An MCP server for these tools, named for the toolset.

    Args:
        tools: A toolset, or a list of tools and functions.
        deps: The tools' deps, or `per_call(fn)`, whose `fn` gets the `ServerRequestContext`.
        approve: Decides about approval, in place of asking the client's user.
        on_progress: Hears progress, as the client also does.
    """
    toolset = Toolset.of(tools)
    host = Host(deps=deps, approve=approve, on_progress=on_progress)
    outputs = {name: output_of(item) for name, item in toolset.items()}
    plain = {name for name, item in toolset.items() if not host.wants_context(item)}
    listed = {name: _definition(item, outputs[name]) for name, item in toolset.items()}

    async def list_tools(ctx: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[listed[name] for name in listed if host.offers(toolset[name], ctx)]
        )

    async def call_tool(ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> HandlerResult:
        context = None
        if params.name not in plain:
            context = host.context(params.name, str(ctx.request_id), ctx, None, ctx.session.report_progress)
        call = toolset.prepare(params.name, params.arguments, context)
        ask: Approve | None = None
        if isinstance(call, Call) and call.tool.approval and _can_elicit(ctx):
            if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
                ask = _elicit
            else:
                key = _subject(toolset.name, params)
                ask = _recall(params, key)
                if ask is None and await host.must_ask(call):
                    return _question(call, key)
        return write_result(await host.run(call, ask=ask), outputs.get(params.name))

    # Without this look-up, the SDK would list every tool for each call over HTTP.
    schemas = {name: definition.input_schema for name, definition in listed.items()}
    server = Server(toolset.name, on_list_tools=list_tools, get_tool_input_schema=schemas.get)
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, _allow_logging)
    server.middleware[:] = map(skip_idle_tracing, server.middleware)
    return server


def _definition(item: Tool, output: ObjectOutput | None) -> types.Tool:
    return types.Tool.model_validate(
        {
            "name": item.name,
            "description": item.description or None,
            "inputSchema": for_old_clients(item.input_schema),
            "outputSchema": output and output.schema,
            "annotations": annotations_of(item) or None,
        }
    )


async def _allow_logging(ctx: ServerRequestContext[Any], params: Any) -> types.EmptyResult:
    """Declares that a tool may log through MCP's `Context`. An old client gets every level: no state is kept."""
    return types.EmptyResult()


def _can_elicit(ctx: ServerRequestContext[Any]) -> bool:
    ability = getattr(ctx.session.client_capabilities, "elicitation", None)
    has_forms = ability is not None and (ability.form is not None or ability.url is None)
    return has_forms and (ctx.protocol_version in MODERN_PROTOCOL_VERSIONS or ctx.session.can_send_request)


async def _elicit(call: Call) -> bool:
    """Before 2026-07-28, the server asks in the middle of the call."""
    ctx: ServerRequestContext[Any] = call.context.native
    return _accepts(await ctx.session.elicit_form(f"Allow {call}?", _NO_FIELDS, ctx.request_id))


def _question(call: Call, key: str) -> types.InputRequiredResult:
    """From 2026-07-28, the question is the result, and the client calls again with the answer."""
    form = types.ElicitRequestFormParams(message=f"Allow {call}?", requested_schema=_NO_FIELDS)
    return types.InputRequiredResult(
        input_requests={key: types.ElicitRequest(params=form)}, request_state=key
    )


def _subject(server: str, params: types.CallToolRequestParams) -> str:
    """A key that ties an answer to one tool and one set of arguments, with no state on the server."""
    subject = json.dumps([server, params.name, params.arguments or {}], sort_keys=True)
    return f"approve-{hashlib.sha256(subject.encode()).hexdigest()}"


def _recall(params: types.CallToolRequestParams, key: str) -> Approve | None:
    """The answer that came with this request, if it is about this very call."""
    answer = (params.input_responses or {}).get(key)

    async def recall(call: Call) -> bool:
        return _accepts(answer)

    return recall if answer is not None and params.request_state == key else None


def _accepts(answer: object) -> bool:
    if not isinstance(answer, types.ElicitResult) or answer.action != "accept":
        return False
    # The form has no fields, but a client that adds its own "confirm: false" has not said yes.
    return all(value is not False for value in (answer.content or {}).values())
