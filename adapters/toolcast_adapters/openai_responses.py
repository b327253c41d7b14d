"""OpenAI's Responses API. Its outputs hold images and PDFs, and have no error flag."""

from collections.abc import Iterator
from typing import Any

from toolcast import Media, Result, Tool, Tools, Toolset
from toolcast.dialects import OPENAI_STRICT, PORTABLE
from toolcast_adapters._media_types import IMAGES, IMAGES_AND_PDF
from toolcast_adapters._provider import Api, Json, Request, Wire, described, get


def export(tools: Tools, *, strict: bool = True) -> Api:
    """`.definitions` is for `tools=`, with a tool search if any is deferred; `.run` takes the response."""
    return Api(
        Toolset.of(tools).in_dialect(OPENAI_STRICT if strict else PORTABLE), Wire(_define, _read, _write)
    )


def _define(tools: list[Tool]) -> list[Json]:
    definitions = [
        {"type": "function", **described(item), "parameters": item.input_schema, "strict": item.strict}
        | ({"defer_loading": True} if item.deferred else {})
        for item in tools
    ]
    return [*definitions, {"type": "tool_search"}] if any(item.deferred for item in tools) else definitions


def _read(response: Any) -> Iterator[Request]:
    for item in response if isinstance(response, list) else get(response, "output") or ():
        if get(item, "type") == "function_call":
            yield Request(get(item, "call_id"), get(item, "name"), get(item, "arguments"))


def _write(answers: list[tuple[Request, Result]]) -> list[Json]:
    return [
        {
            "type": "function_call_output",
            "call_id": request.id,
            "output": [*map(_part, result.content_for(IMAGES_AND_PDF))] if result.has_media else result.text,
        }
        for request, result in answers
    ]


def _part(block: str | Media) -> Json:
    if isinstance(block, str):
        return {"type": "input_text", "text": block}
    if block.media_type in IMAGES:
        return {"type": "input_image", "image_url": block.data_url}
    return {"type": "input_file", "file_data": block.data_url, "filename": block.name or "file.pdf"}
