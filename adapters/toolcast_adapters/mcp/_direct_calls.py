"""Sends our own results over HTTP as they are. The SDK would validate and dump each of them once more."""

from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.types.methods import validate_client_request
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from toolcast_adapters._shared.mcp_results import as_json


def answer_calls_directly(server: Server[Any]) -> None:
    """Add the innermost middleware. It is only for a server to which no user can add another.

    An old client's call still goes the SDK's way, which also leaves out what that revision does not know.
    """
    entry: Any = server.get_request_handler("tools/call")
    about_server = {types.SERVER_INFO_META_KEY: server.server_info_stamp}

    async def answer(ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
        is_call = ctx.method == "tools/call" and ctx.request_id is not None
        if not (is_call and ctx.protocol_version in MODERN_PROTOCOL_VERSIONS):
            return await call_next(ctx)
        validate_client_request(ctx.method, ctx.protocol_version, ctx.params)
        result = await entry.handler(ctx, entry.params_type.model_validate(ctx.params, by_name=False))
        if not isinstance(result, dict):
            result = as_json(result)
        return {**result, "_meta": about_server | result.get("_meta", {})}

    server.middleware.append(answer)
