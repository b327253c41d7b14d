"""Another server's tool, as a neutral tool. A toolcast server's approval gate comes with it."""

import functools
import json
import logging
from collections.abc import Callable
from typing import Any

from mcp import types

from toolcast import Context, DefinitionError, Result, Tool, adapting
from toolcast_adapters._shared.mcp_results import read_result
from toolcast_adapters._shared.mcp_wire import (
    APPROVAL_KEY,
    APPROVED_KEY,
    hints_of,
    read_labels,
)
from toolcast_adapters.mcp._connection import Connection
from toolcast_adapters.mcp._remote_gate import RemoteGate


def remote_tool(connection: Connection, remote: types.Tool, name: str, *, gate_here: bool) -> Tool:
    """The tool `name`, which calls `remote`.

    With `gate_here`, a toolcast server's gate becomes this tool's `approval`, and the call then says that it was
    approved. No question of any server is answered in that way: those are for `elicitation_callback`.
    """
    gate = RemoteGate(connection, remote) if (remote.meta or {}).get(APPROVAL_KEY) else None

    async def handler(arguments: dict[str, Any], ctx: Context) -> Result:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            ctx.progress(progress, total, message)

        meta: Any = {APPROVED_KEY: gate.approval_of(ctx)} if gate and ctx.approved else None
        async with adapting.unstoppable():  # A server never says whether a cancellation stopped the work.
            answer = await connection.request(
                ctx.tool_name or name,
                lambda client: client.call_tool(remote.name, arguments, progress_callback=report, meta=meta),
            )
        return read_result(answer)

    options = options_of(remote)
    if gate and gate_here and not options["approval"]:
        options["approval"] = gate.needs_approval
    return from_listing(handler, remote, name, options)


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
