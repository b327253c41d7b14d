"""MCP's JSON for tools and results, in both directions. Claude's SDK speaks it too."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from toolcast import Audio, Image, Media, Tool

_HINTS = {
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
    "open_world": "openWorldHint",
}


def annotations_of(tool: Tool) -> dict[str, bool]:
    return {wire: value for name, wire in _HINTS.items() if (value := getattr(tool, name)) is not None}


def hints_of(annotations: Any) -> dict[str, Any]:
    """`tool`'s options for an SDK's `ToolAnnotations`."""
    given = annotations.model_dump(by_alias=True) if hasattr(annotations, "model_dump") else annotations or {}
    return {name: given.get(wire) for name, wire in _HINTS.items()}


def write_block(block: str | Media) -> dict[str, Any]:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    if isinstance(block, (Image, Audio)):
        return {"type": block.kind, "data": block.base64, "mimeType": block.media_type}
    uri = f"attachment:///{quote(block.name or 'file', safe='')}"
    return {"type": "resource", "resource": {"uri": uri, "mimeType": block.media_type, "blob": block.base64}}


def read_blocks(blocks: Iterable[Mapping[str, Any]]) -> list[str | Media]:
    return [_read_block(block) for block in blocks]


def _read_block(block: Mapping[str, Any]) -> str | Media:
    body = block.get("resource") or block.get("source") or block  # `source` is the Messages API's spelling.
    if "text" in body:
        return str(body["text"])
    if "data" in body or "blob" in body:
        name = unquote(str(body.get("uri", "")).rpartition("/")[2]) or None
        return Media.of(
            body.get("data", body.get("blob")), body.get("mimeType") or body.get("media_type"), name
        )
    link = [str(body[key]) for key in ("name", "uri", "url", "description") if body.get(key)]
    return "\n".join(link) or f"[Left out: a block of type {block.get('type')!r}.]"
