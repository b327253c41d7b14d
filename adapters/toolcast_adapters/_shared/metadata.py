"""A tool's `title`, `tags` and `meta`, for a framework whose tools have one free-form `metadata` dict."""

import copy
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from toolcast import Tool

_JSON: TypeAdapter[Any] = TypeAdapter(JsonValue, config={"defer_build": True})


def metadata_of(tool: Tool, *, with_tags: bool) -> dict[str, Any]:
    """The tool's `meta`, with its title and perhaps its tags beside that."""
    labels = {"title": tool.title, "tags": sorted(tool.tags) if with_tags else None}
    return {key: value for key, value in labels.items() if value} | copy.deepcopy(dict(tool.meta))


def read_metadata(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """`tool`'s options for a `metadata` dict. Values that are not JSON data mean nothing to other targets."""
    meta = {key: value for key, value in (metadata or {}).items() if is_json(value)}
    options: dict[str, Any] = {"meta": meta}
    if isinstance(meta.get("title"), str):
        options["title"] = meta.pop("title")
    if isinstance(meta.get("tags"), list) and all(isinstance(tag, str) for tag in meta["tags"]):
        options["tags"] = meta.pop("tags")
    return options


def is_json(value: Any) -> bool:
    try:
        _JSON.validate_python(value)
    except ValidationError:
        return False
    return True
