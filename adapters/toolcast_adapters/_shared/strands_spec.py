"""A tool in the JSON that Strands takes, made without importing Strands."""

from typing import Any

from toolcast import Tool
from toolcast_adapters._shared.mcp_wire import annotations_of

_SAYS_ITS_TYPE = {"type", "$ref", "anyOf", "oneOf", "allOf", "not"}


def spec_of(item: Tool) -> dict[str, Any]:
    """Its `ToolSpec`. Bedrock refuses an empty description, so Strands' own tools fall back on the name too."""
    spec = {
        "name": item.name,
        "description": item.description or item.name,
        "inputSchema": {"json": _with_types_kept(item.input_schema)},
    }
    return {**spec, "annotations": hints} if (hints := annotations_of(item)) else spec


def _with_types_kept(schema: dict[str, Any]) -> dict[str, Any]:
    """Strands calls a property with no `type` a string. Inside an `anyOf`, which means the same, it is safe."""
    if "properties" not in schema:
        return schema
    return {**schema, "properties": {name: _property(each) for name, each in schema["properties"].items()}}


def _property(schema: dict[str, Any] | bool) -> dict[str, Any]:
    if isinstance(schema, bool):
        return {"anyOf": [{}]} if schema else {"not": {}}
    if _SAYS_ITS_TYPE.intersection(schema):
        return _with_types_kept(schema)
    outer: dict[str, Any] = {key: schema[key] for key in ("description", "default") if key in schema}
    return {"anyOf": [{key: value for key, value in schema.items() if key not in outer}], **outer}


def spec_as_sent(item: Tool) -> dict[str, Any]:
    """What Strands makes of `spec_of` for the model."""
    spec = spec_of(item)
    return {**spec, "inputSchema": {"json": _filled_in(spec["inputSchema"]["json"], is_root=True)}}


def _filled_in(schema: dict[str, Any], is_root: bool = False) -> dict[str, Any]:
    properties = {}
    for name, each in schema.get("properties", {}).items():
        is_object = each.get("type") == "object" and "properties" in each
        properties[name] = each = _filled_in(each) if is_object else dict(each)
        if "$ref" not in each and (is_root or not is_object):
            each.setdefault("description", f"Property {name}")
    return {**schema, "properties": properties, "required": schema.get("required", [])}
