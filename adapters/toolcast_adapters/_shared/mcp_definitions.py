"""A tool's entry in MCP's `tools/list`, as plain data. This needs no SDK."""

from typing import Any

from toolcast import Tool
from toolcast_adapters._shared.mcp_output import Output, for_old_clients, output_of
from toolcast_adapters._shared.mcp_wire import annotations_of


def definition_of(item: Tool) -> dict[str, Any]:
    """What `mcp.export` lists for this tool, by default."""
    return write_definition(item, output_of(item))


def write_definition(item: Tool, output: Output | None) -> dict[str, Any]:
    """The entry, without the fields that are empty."""
    fields = {
        "name": item.name,
        "description": item.description,
        "inputSchema": for_old_clients(item.input_schema),
        "outputSchema": output and output.schema,
        "annotations": annotations_of(item),
    }
    return {key: value for key, value in fields.items() if value}
