"""The Model Context Protocol, through the official SDK's low-level server.

MCP carries every kind of media, output schemas and progress. Approval is asked for by elicitation.
`Context.native` is the SDK's `ServerRequestContext`.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import jsonschema_rs

from toolcast import Approve, Call, Host, OnProgress, Result, Tool, Tools, Toolset, tool
from toolcast_adapters._extras import needs
from toolcast_adapters._mcp_wire import annotations_of, hints_of, write_block

with needs("mcp"):
    from mcp import types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.auth.provider import TokenVerifier
    from mcp.server.auth.settings import AuthSettings
    from mcp.server.mcpserver.tools import Tool as SdkTool
    from mcp.server.transport_security import TransportSecuritySettings
    from starlette.applications import Starlette

    from toolcast_adapters._mcp_client import connect

__all__ = ["adopt", "app", "connect", "export"]

_FIRST_STATELESS_REVISION = "2026-07-28"
_MAX_BODY_BYTES = 17 << 20  # Room for the largest arguments that a tool takes.
_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}
_LOCAL = ("127.0.0.1", "localhost", "[::1]")


def export(
    tools: Tools, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> Server[Any]:
    """An MCP server for these tools, named for the toolset.

    Args:
        tools: A toolset, or a list of tools and functions.
        deps: The tools' deps, or `per_call(fn)`.
        approve: Decides about approval, in place of asking the client's user.
        on_progress: Hears progress, as the client also does.
    """
    toolset = Toolset.of(tools)
    host = Host(deps=deps, approve=approve, on_progress=on_progress)
    outputs = {name: _Output(schema) for name, item in toolset.items() if (schema := item.output_schema)}
    listed = [(item, _definition(item, outputs.get(name))) for name, item in toolset.items()]

    async def list_tools(ctx: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[definition for item, definition in listed if host.offers(item, ctx)]
        )

    async def call_tool(
        ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        progress = ctx.session.report_progress if params.name in reporting else None
        context = host.context(params.name, str(ctx.request_id), ctx, None, progress)
        call = toolset.prepare(params.name, params.arguments, context)
        ask = None
        if isinstance(call, Call) and call.tool.approval and _can_elicit(ctx):
            if not isinstance(way := _asker(ctx, params), str):
                ask = way
            elif await host.must_ask(call):
                return _question(call, way)
        return _answer(await host.run(call, ask=ask), outputs.get(params.name))

    reporting = {name for name, item in toolset.items() if item.context_parameters}
    return Server(toolset.name, on_list_tools=list_tools, on_call_tool=call_tool)


def app(
    tools: Tools,
    *,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
    path: str = "/mcp",
    allowed_hosts: Sequence[str] = _LOCAL,
    token_verifier: TokenVerifier | None = None,
    auth: AuthSettings | None = None,
    stateless: bool = True,
    **settings: Any,
) -> Starlette:
    """The server as an ASGI app for streamable HTTP. It can be run alone, or mounted in another app.

    Args:
        tools: As for `export`, and so are `deps`, `approve` and `on_progress`.
        path: Where the endpoint is.
        allowed_hosts: The names that requests may be addressed to, on any port. Others get 421.
        token_verifier: The SDK's verifier. With one, a request without a valid bearer token gets 401.
        auth: The SDK's settings for scopes and OAuth metadata.
        stateless: Any process can serve any request. Clients before 2026-07-28 can then not be asked
            for approval.
        settings: Further keywords of the SDK's `streamable_http_app`.
    """
    from toolcast_adapters._mcp_http import self_starting

    if auth and not token_verifier and "auth_server_provider" not in settings:
        raise ValueError("auth= protects nothing without token_verifier=.")
    if token_verifier and not auth:  # The SDK reads no token without these settings.
        auth = AuthSettings.model_validate({"issuer_url": "http://localhost", "resource_server_url": None})
    hosts = [form for name in allowed_hosts for form in (name, f"{name}:*")]
    origins = [f"{scheme}://{name}" for name in hosts for scheme in ("http", "https")]
    defaults: dict[str, Any] = {
        "streamable_http_path": path,
        "stateless_http": stateless,
        "max_request_body_size": _MAX_BODY_BYTES,
        "transport_security": TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
    }
    server = export(tools, deps=deps, approve=approve, on_progress=on_progress)
    return self_starting(
        lambda: server.streamable_http_app(auth=auth, token_verifier=token_verifier, **defaults | settings)
    )


def adopt(native: SdkTool) -> Tool:
    """A tool of the SDK's `MCPServer`. For the tools of a running server, use `connect`."""
    return tool(native.fn, name=native.name, description=native.description, **hints_of(native.annotations))


class _Output:
    """A tool's output schema, inside an object if it is none itself: older clients take nothing else."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self.wrapped = schema.get("type") != "object"
        if self.wrapped:
            definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
            schema = {
                "type": "object",
                "properties": {"result": schema},
                "required": ["result"],
                **definitions,
            }
        self.schema = schema
        self._validator: Any = None

    def fits(self, content: Any) -> bool:
        if self._validator is None:
            self._validator = jsonschema_rs.validator_for(
                self.schema, validate_formats=False, retriever=_no_fetch
            )
        return bool(self._validator.is_valid(content))


def _no_fetch(uri: str) -> Any:
    return {}


def _definition(item: Tool, output: _Output | None) -> types.Tool:
    schema = item.input_schema
    # Before 2026-07-28, `true` and `false` are not valid as a property's schema.
    schema["properties"] = {
        k: {True: {}, False: {"not": {}}}[v] if isinstance(v, bool) else v
        for k, v in schema["properties"].items()
    }
    return types.Tool.model_validate(
        {
            "name": item.name,
            "description": item.description or None,
            "inputSchema": schema,
            "outputSchema": output and output.schema,
            "annotations": annotations_of(item) or None,
        }
    )


def _answer(result: Result, output: _Output | None) -> types.CallToolResult:
    answer: dict[str, Any] = {"content": [*map(write_block, result.content)], "isError": result.is_error}
    if output and not result.is_error:
        structured = {"result": result.structured} if output.wrapped else result.structured
        if output.fits(structured):
            answer["structuredContent"] = structured
        else:  # A client would raise on it, and the model would never learn that the tool ran.
            answer["content"].append(
                write_block("The tool did run, but this result does not fit its output schema.")
            )
            answer["isError"] = True
    return types.CallToolResult.model_validate(answer)


def _can_elicit(ctx: ServerRequestContext[Any]) -> bool:
    ability = getattr(ctx.session.client_capabilities, "elicitation", None)
    has_forms = ability is not None and (ability.form is not None or ability.url is None)
    return has_forms and (ctx.protocol_version >= _FIRST_STATELESS_REVISION or ctx.session.can_send_request)


def _asker(ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Approve | str:
    """A way to get the user's answer now or, if the client must first be sent a question, that question's key."""

    async def elicit(call: Call) -> bool:
        return _accepts(await ctx.session.elicit_form(f"Allow {call}?", _NO_FIELDS, ctx.request_id))

    async def recall(call: Call) -> bool:
        return _accepts(answers[key])

    if ctx.protocol_version < _FIRST_STATELESS_REVISION:
        return elicit
    # The key ties an answer to one tool and one set of arguments, with no state on the server.
    subject = json.dumps([params.name, params.arguments or {}], sort_keys=True)
    key = f"approve-{hashlib.sha256(subject.encode()).hexdigest()}"
    answers = params.input_responses or {}
    return recall if key in answers and params.request_state == key else key


def _question(call: Call, key: str) -> types.InputRequiredResult:
    form = types.ElicitRequestFormParams(message=f"Allow {call}?", requested_schema=_NO_FIELDS)
    return types.InputRequiredResult(
        input_requests={key: types.ElicitRequest(params=form)}, request_state=key
    )


def _accepts(answer: object) -> bool:
    accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    return accepted and all(value is not False for value in (getattr(answer, "content", None) or {}).values())
