"""Amazon Bedrock's Converse API, as boto3 takes it: media are bytes, not base64."""

import re
from collections.abc import Iterator
from typing import Any

from toolcast import Media, Result, Tool, Tools, Toolset
from toolcast.dialects import ANTHROPIC_STRICT, PORTABLE
from toolcast_adapters._shared.media_types import IMAGES
from toolcast_adapters._shared.provider import Api, Json, Request, Wire, described, get

_FORMATS = {
    **{media_type: media_type.partition("/")[2] for media_type in IMAGES},
    "application/pdf": "pdf",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}
_MAX_BYTES = {"image": 3_750_000, "document": 4_500_000}
_UNFINISHED = ("max_tokens", "model_context_window_exceeded")  # The last call may lack arguments.
# No call of such a response may run.
_VOID = ("guardrail_intervened", "content_filtered", "malformed_model_output", "malformed_tool_use")


def export(tools: Tools, *, strict: bool = False) -> Api:
    """`.definitions` is for `toolConfig={"tools": ...}`; `.run` takes the response, or its message.

    `strict` follows Anthropic's rules and limits, and works only with models that offer it.
    """
    wire = Wire(("output", "content"), _define, _read, _write)
    return Api(Toolset.of(tools).in_dialect(ANTHROPIC_STRICT if strict else PORTABLE), wire)


def _define(tools: list[Tool]) -> list[Json]:
    return [
        {
            "toolSpec": {**described(item), "inputSchema": {"json": item.input_schema}}
            | ({"strict": True} if item.strict else {})
        }
        for item in tools
    ]


def _read(response: Any) -> Iterator[Request]:
    blocks = get(get(get(response, "output"), "message") or response, "content") or []
    stop = get(response, "stopReason")
    for block in blocks:
        if (use := get(block, "toolUse")) and get(use, "type") != "server_tool_use":
            cut = stop in _VOID or (stop in _UNFINISHED and block is blocks[-1])
            yield Request(get(use, "toolUseId"), get(use, "name"), get(use, "input"), cut)


def _write(answers: list[tuple[Request, Result]]) -> list[Json]:
    room = {"image": 20, "document": 5}  # In one message.
    return [{"role": "user", "content": [{"toolResult": _result(*answer, room)} for answer in answers]}]


def _result(request: Request, result: Result, room: dict[str, int]) -> Json:
    blocks = result.content_for(() if result.is_error else _FORMATS)
    content = [_block(block, f"{request.id}-{at}", room) for at, block in enumerate(blocks)]
    kinds = {kind for block in content for kind in block}
    if "document" in kinds and "text" not in kinds:  # A document must come with text.
        content.insert(0, {"text": result.text})
    answer = {"toolUseId": request.id, "content": content}
    return {**answer, "status": "error"} if result.is_error else answer  # Some models refuse any status.


def _block(block: str | Media, place: str, room: dict[str, int]) -> Json:
    if isinstance(block, str):
        return {"text": block}
    kind = "image" if block.media_type in IMAGES else "document"
    if len(block.data) > _MAX_BYTES[kind] or not room[kind]:
        return {"text": Result([block]).text_only()}
    room[kind] -= 1
    body = {"format": _FORMATS[block.media_type], "source": {"bytes": block.data}}
    # A document's name must be unique in the conversation, and made of letters, digits and hyphens.
    return {kind: body if kind == "image" else {**body, "name": re.sub(r"[^A-Za-z0-9]", "-", place)}}
