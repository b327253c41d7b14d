"""Another server's tool, as a neutral tool. A toolcast server's approval gate comes with it."""

import functools
import json
import logging
import secrets
from collections.abc import Callable
from typing import Any

from mcp import Client, MCPError, types
from pydantic import BaseModel, Field

from toolcast import Call, Context, DefinitionError, Result, Tool, adapting
from toolcast_adapters._shared.mcp_results import read_result
from toolcast_adapters._shared.mcp_wire import (
    APPROVAL_KEY,
    APPROVED_KEY,
    NEEDS_APPROVAL_METHOD,
    hints_of,
    read_labels,
)
from toolcast_adapters.mcp._connection import Connection


class _Verdict(BaseModel):
    needs_approval: bool = Field(True, alias="needsApproval")


def remote_tool(connection: Connection, remote: types.Tool, name: str, *, gate_here: bool) -> Tool:
    """The tool `name`, which calls `remote`.

    With `gate_here`, a toolcast server's gate becomes this tool's `approval`, and the call then says that it was
    approved. No question of any server is answered in that way: those are for `elicitation_callback`.
    """
    gate = (remote.meta or {}).get(APPROVAL_KEY)

    async def handler(arguments: dict[str, Any], ctx: Context) -> Result:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            ctx.progress(progress, total, message)

        meta: Any = {APPROVED_KEY: secrets.token_hex(16)} if gate and ctx.approved else None
        async with adapting.unstoppable():  # A server never says whether a cancellation stopped the work.
            answer = await connection.request(
                ctx.tool_name or name,
                lambda client: client.call_tool(remote.name, arguments, progress_callback=report, meta=meta),
            )
        return read_result(answer)

    async def server_would_ask(call: Call) -> bool:
        send = functools.partial(_needs_approval, remote.name, dict(call.arguments))
        return await connection.request(call.tool.name, send)

    options = options_of(remote)
    if gate and gate_here and not options["approval"]:
        options["approval"] = True if gate == "always" else server_would_ask
    return from_listing(handler, remote, name, options)


async def _needs_approval(name: str, arguments: dict[str, Any], client: Client) -> bool:
    request = types.Request[dict[str, Any], str](
        method=NEEDS_APPROVAL_METHOD, params={"name": name, "arguments": arguments}
    )
    try:
        answer = await client.session.send_request(request, _Verdict)
    except MCPError as error:
        if error.code == types.METHOD_NOT_FOUND:  # Behind a proxy or in FastMCP. Asking is the safe side.
            return True
        raise
    return answer.needs_approval


def options_of(native: Any) -> dict[str, Any]:
    """The hints and labels of an SDK's or FastMCP's tool, and its demand to be approved, as `tool`'s options."""
    meta = dict(native.meta or {})
    is_gated = meta.pop("anthropic/requiresUserInteraction", None) is True
    title = native.title or getattr(native.annotations, "title", None)
    return {"approval": is_gated, **hints_of(native.annotations), **read_labels(title, meta)}


def from_listing(handler: Callable[..., Any], listed: types.Tool, name: str, options: dict[str, Any]) -> Tool:
    """A tool with the schemas of `listed`, even if they are not valid."""
    make = functools.partial(
        Tool.from_schema, handler, name=name, output_schema=listed.output_schema, **options
    )
    description, schema = listed.description or "", listed.input_schema
    try:
        return make(description=description, input_schema=schema)
    except DefinitionError as error:
        logging.getLogger("toolcast").warning(
            "Only its server will check the arguments of %s. %s", name, error
        )
    # The model can still read the schema, and the server knows what it meant.
    keys = schema["properties"] if isinstance(schema.get("properties"), dict) else ()
    return make(
        description=f"{description}\n\nSchema of the arguments: {json.dumps(schema, ensure_ascii=False)}".strip(),
        input_schema={
            "type": "object",
            "properties": {key: {} for key in keys},
            "additionalProperties": True,
        },
    )
