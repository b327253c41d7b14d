"""Amazon Bedrock's Converse API, as boto3 takes it: media are bytes, not base64."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolcast import Media, Result, Tool, Tools
from toolcast.dialects import ANTHROPIC_STRICT, PORTABLE
from toolcast_adapters._shared.media_types import IMAGES
from toolcast_adapters._shared.provider import Api, Reply, Wire, described
from toolcast_adapters._shared.responses import Json, NotAResponse, Request, StopReasons, get, has, listed
from toolcast_adapters._shared.result_limits import Limits

_FORMATS = {
    **{media_type: media_type.partition("/")[2] for media_type in IMAGES},
    "application/pdf": "pdf",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}
_STOP_REASONS = StopReasons(
    complete=("tool_use", "end_turn"),
    # None is a stream that ended early.
    interrupted=(None, "max_tokens", "model_context_window_exceeded", "stop_sequence"),
)
LIMITS = Limits(
    media_types=_FORMATS,
    media_in_errors=False,
    total_bytes=18_000_000,  # A request may have 20 MB.
    text_bytes=8_000_000,  # Half of what Claude takes in a request.
    image_bytes=3_750_000,
    file_bytes=4_500_000,
    image_pixels=8000,
    images=20,
    files=5,
)


def export(tools: Tools, *, strict: bool = False, media: bool = True, status: bool = True) -> Api:
    """`.definitions` is for `toolConfig={"tools": ...}`; `.run` takes the response, or its message.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Follows Anthropic's rules and limits, and works only with models that offer it.
        media: Whether the model takes images and documents in a result. If not, a line of text stands for each.
        status: Whether the model takes `status` on an error. If not, the text starts with `Error: `.
    """
    write = functools.partial(_write, status=status)
    limits = LIMITS if media else replace(LIMITS, media_types=())
    wire = Wire("Bedrock's Converse API", _define, _read, write, limits)
    return Api(tools, ANTHROPIC_STRICT if strict else PORTABLE, wire)


def _define(tools: list[Tool]) -> list[Json]:
    return [
        {
            "toolSpec": {**described(item), "inputSchema": {"json": item.input_schema}}
            | ({"strict": True} if item.strict else {})
        }
        for item in tools
    ]


def _read(response: Any) -> Iterator[Request]:
    message = get(get(response, "output"), "message") or response
    blocks = listed(get(message, "content"))
    # Other APIs give their blocks a `type`.
    if get(message, "role") not in (None, "assistant") or any(has(block, "type") for block in blocks):
        raise NotAResponse
    # A message alone has no reason.
    reason = get(response, "stopReason") if has(response, "stopReason", "output") else "tool_use"
    for at, block in enumerate(blocks):
        if (use := get(block, "toolUse")) and get(use, "type") != "server_tool_use":
            finished = _STOP_REASONS.allow(reason, is_whole=at < len(blocks) - 1)
            yield Request(get(use, "toolUseId"), get(use, "name"), get(use, "input"), finished=finished)


def _write(replies: list[Reply], *, status: bool) -> list[Json]:
    content = [{"toolResult": _result(request, result, status=status)} for request, result, _ in replies]
    return [{"role": "user", "content": content}]


def _result(request: Request, result: Result, *, status: bool) -> Json:
    if result.is_error and status:
        return {"toolUseId": request.id, "content": [{"text": result.text}], "status": "error"}
    if result.is_error:
        return {"toolUseId": request.id, "content": [{"text": f"Error: {result.text}"}]}
    content = [_block(block, f"{request.id}-{at}") for at, block in enumerate(result.content)]
    kinds = {kind for block in content for kind in block}
    if "document" in kinds and "text" not in kinds:  # A document must come with text.
        content.insert(0, {"text": result.text})
    return {"toolUseId": request.id, "content": content}


def _block(block: str | Media, place: str) -> Json:
    if isinstance(block, str):
        return {"text": block}
    body = {"format": _FORMATS[block.media_type], "source": {"bytes": block.data}}
    if block.media_type in IMAGES:
        return {"image": body}
    # A document's name must be unique in the conversation, and made of letters, digits and hyphens.
    return {"document": {**body, "name": re.sub(r"[^A-Za-z0-9]", "-", place)}}
