"""A tool's `outputSchema`, in a form that no MCP client raises on. This needs no SDK."""

import logging
from typing import Any

from toolcast import Tool
from toolcast.adapting import ObjectOutput as Output

__all__ = ["Output", "for_old_clients", "output_of"]
Json = dict[str, Any]


def output_of(item: Tool) -> Output | None:
    """A tool's output schema, inside an object if it is none itself: older clients take nothing else."""
    try:
        output = Output(schema) if (schema := item.output_schema) else None
    except ValueError as error:  # A client would raise on each result.
        logging.getLogger("toolcast").warning("Serving %s without its output schema: %s", item.name, error)
        return None
    if output:
        for_old_clients(output.schema)
    return output


def for_old_clients(schema: Json) -> Json:
    """Before 2026-07-28, `true` or `false` as a property's schema fails the whole list of tools."""
    properties = schema.get("properties")
    for name, value in properties.items() if isinstance(properties, dict) else ():
        if isinstance(value, bool):
            schema["properties"][name] = {} if value else {"not": {}}
    return schema
