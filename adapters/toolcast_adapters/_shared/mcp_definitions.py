"""A tool's entry in MCP's `tools/list`, as plain data. This needs no SDK."""

import copy
from typing import Any

from toolcast import Tool, Toolset
from toolcast_adapters._shared.mcp_output import Output, for_old_clients, output_of
from toolcast_adapters._shared.mcp_wire import APPROVAL_KEY, annotations_of, labels_meta


def definition_of(item: Tool) -> dict[str, Any]:
    """What `mcp.export` lists for this tool, when it has no `approve=`."""
    return copy.deepcopy(write_definition(item, output_of(item), may_ask=bool(item.approval)))


def write_definition(item: Tool, output: Output | None, *, may_ask: bool) -> dict[str, Any]:
    """The entry, without the fields that are empty."""
    meta = labels_meta(item)
    if may_ask:
        # Whether `call_tool` asks depends on the tool that it is to call.
        when = "always" if item.approval is True else "sometimes"
        meta[APPROVAL_KEY] = "forwarded" if Toolset([item]).searched else when
    fields = {
        "name": item.name,
        "title": item.title,
        "description": item.description,
        "inputSchema": for_old_clients(item.input_schema),
        "outputSchema": output and output.schema,
        "annotations": annotations_of(item),
        "_meta": meta,
    }
    # CrewAI silently drops a tool that has no description, but takes an empty one.
    return {key: value for key, value in fields.items() if value or key == "description"}
