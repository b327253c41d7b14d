"""MCP's JSON for tools and results, in both directions. Claude's SDK speaks it too."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from pydantic.alias_generators import to_camel

from toolcast import Audio, Image, Media, Tool
from toolcast.adapting import HINTS

APPROVAL_KEY = "toolcast/approval"
"""In a tool's `_meta`: its server asks before it runs: "always", "sometimes" or, for `call_tool`, "forwarded"."""
APPROVED_KEY = "toolcast/approved"
"""In a call's `_meta`: the client's user has approved this call. The value's `id` is good for one run."""
NEEDS_APPROVAL = "toolcast/needsApproval"
"""A method that takes the parameters of `tools/call`, runs nothing, and answers whether to ask, and what to show.

A server with only our tools, or a proxy, has no such method. There it is the sole argument of a call, with the real
arguments as its value. The result is an error, since nothing ran, and its text is the answer.
"""
SHUTDOWN_GRACE = 10.0

_RETURN_DIRECT_KEY = "toolcast/returnDirect"
_HINTS = {hint: to_camel(f"{hint}_hint") for hint in HINTS}


def annotations_of(tool: Tool) -> dict[str, bool]:
    return {wire: value for name, wire in _HINTS.items() if (value := getattr(tool, name)) is not None}


def hints_of(annotations: Any) -> dict[str, Any]:
    """`tool`'s options for an SDK's `ToolAnnotations`."""
    given = annotations.model_dump(by_alias=True) if hasattr(annotations, "model_dump") else annotations or {}
    return {name: given.get(wire) for name, wire in _HINTS.items()}


def labels_meta(tool: Tool) -> dict[str, Any]:
    """A tool's `_meta`: its own `meta`, and the options that MCP has no field for."""
    meta = dict(tool.meta or {})
    if tool.tags:  # Where FastMCP's clients and proxies look for them.
        meta["fastmcp"] = {**meta.get("fastmcp", {}), "tags": sorted(tool.tags)}
    if tool.return_direct:
        meta[_RETURN_DIRECT_KEY] = True
    return meta


def read_labels(title: str | None, meta: Mapping[str, Any] | None) -> dict[str, Any]:
    """`tool`'s options for a title and a `_meta`. The inverse of `labels_meta`."""
    rest = {key: value for key, value in (meta or {}).items() if key != APPROVAL_KEY}
    options: dict[str, Any] = {"title": title, "return_direct": rest.pop(_RETURN_DIRECT_KEY, None) is True}
    if isinstance(section := rest.get("fastmcp"), Mapping) and isinstance(section.get("tags"), list):
        options["tags"] = [tag for tag in section["tags"] if isinstance(tag, str)]
        del rest["fastmcp"]
        if others := {key: value for key, value in section.items() if key != "tags"}:
            rest["fastmcp"] = others
    return {name: value for name, value in {**options, "meta": rest}.items() if value}


def write_block(block: str | Media) -> dict[str, Any]:
    if isinstance(block, str):
        return {"text": block, "type": "text"}
    if isinstance(block, (Image, Audio)):
        return {"type": block.kind, "data": block.base64, "mimeType": block.media_type}
    uri = f"attachment:///{quote(block.name or 'file', safe='')}"
    return {"type": "resource", "resource": {"uri": uri, "mimeType": block.media_type, "blob": block.base64}}


def read_blocks(blocks: Iterable[Mapping[str, Any]]) -> list[str | Media]:
    return [_read_block(block) for block in blocks]


def _read_block(block: Mapping[str, Any]) -> str | Media:
    inner = block.get("resource") or block.get("source")  # `source` is the Messages API's spelling.
    body = inner if isinstance(inner, Mapping) else block
    if "text" in body:
        return str(body["text"])
    if "data" in body or "blob" in body:
        name = unquote(str(body.get("uri", "")).rpartition("/")[2]) or None
        data = body.get("data", body.get("blob"))
        with contextlib.suppress(ValueError, TypeError):  # One bad block must not cost the whole result.
            return Media.of(_padded(data), body.get("mimeType") or body.get("media_type"), name)
    link = [str(body[key]) for key in ("name", "uri", "url", "description") if body.get(key)]
    return "\n".join(link) or f"[Left out: a block of type {block.get('type')!r}.]"


def _padded(data: Any) -> Any:
    """Some servers send base64 without its padding, or in the alphabet for URLs. Extra padding is ignored."""
    if not isinstance(data, str) or data.startswith("data:"):
        return data
    return data.replace("-", "+").replace("_", "/") + "=="
