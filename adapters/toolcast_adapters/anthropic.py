"""Anthropic's Messages API. All the results of a turn go back in one user message."""

from collections.abc import Iterator
from typing import Any

from toolcast import Media, Result, Tool, Tools, Toolset
from toolcast.dialects import ANTHROPIC_STRICT, PORTABLE
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF
from toolcast_adapters._shared.provider import Api, Json, Request, Wire, described, echo, get

_UNFINISHED = ("max_tokens", "model_context_window_exceeded")  # The last call may lack arguments.
_VOID = ("refusal", "schema_enforcement_failed")  # No call of such a response may run.


def export(tools: Tools, *, strict: bool = False) -> Api:
    """`.definitions` is for `tools=`, with a tool search if any is deferred; `.run` takes the message.

    With `strict`, a tool that would take the request over one of Anthropic's limits goes out non-strict.
    """
    wire = Wire(("content",), _define, _read, _write)
    return Api(Toolset.of(tools).in_dialect(ANTHROPIC_STRICT if strict else PORTABLE), wire)


def _define(tools: list[Tool]) -> list[Json]:
    definitions = [
        {**described(item), "input_schema": item.input_schema}
        | ({"strict": True} if item.strict else {})
        | ({"defer_loading": True} if item.deferred else {})
        for item in tools
    ]
    search = {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"}
    return [*definitions, search] if any(item.deferred for item in tools) else definitions


def _read(response: Any) -> Iterator[Request]:
    blocks = get(response, "content") or []
    stop = get(response, "stop_reason")
    for block in blocks:
        if get(block, "type") == "tool_use":
            cut = stop in _VOID or (stop in _UNFINISHED and block is blocks[-1])
            same = echo(block, "toolset_name")
            yield Request(get(block, "id"), get(block, "name"), get(block, "input"), cut, same)


def _write(answers: list[tuple[Request, Result]]) -> list[Json]:
    return [{"role": "user", "content": [_result(request, result) for request, result in answers]}]


def _result(request: Request, result: Result) -> Json:
    answer = {"type": "tool_result", "tool_use_id": request.id, **request.echo}
    if result.is_error:  # An error may hold only text.
        return {**answer, "content": result.text_only(), "is_error": True}
    return {
        **answer,
        "content": [*map(_block, result.content_for(IMAGES_AND_PDF))] if result.has_media else result.text,
    }


def _block(block: str | Media) -> Json:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    source = {"type": "base64", "media_type": block.media_type, "data": block.base64}
    return {"type": "image" if block.media_type in IMAGES else "document", "source": source}
