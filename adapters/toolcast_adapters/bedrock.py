"""Amazon Bedrock's Converse API, as boto3 takes it: media are bytes, not base64."""

from collections.abc import Iterator
from typing import Any

from toolcast import Media, Result, Tool, Tools, Toolset
from toolcast.dialects import ANTHROPIC_STRICT, PORTABLE
from toolcast_adapters._media_types import IMAGES, IMAGES_AND_PDF
from toolcast_adapters._provider import CUT_OFF, Api, Json, Request, Wire, described, get


def export(tools: Tools, *, strict: bool = False) -> Api:
    """`.definitions` is for `toolConfig={"tools": ...}`; `.run` takes the response, or its message.

    `strict` follows Anthropic's rules and limits, and works only with models that offer it.
    """
    return Api(
        Toolset.of(tools).in_dialect(ANTHROPIC_STRICT if strict else PORTABLE), Wire(_define, _read, _write)
    )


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
    unfinished = get(response, "stopReason") in ("max_tokens", "model_context_window_exceeded")
    for block in blocks:
        if (use := get(block, "toolUse")) and get(use, "type") != "server_tool_use":
            cut = unfinished and block is blocks[-1]
            yield Request(get(use, "toolUseId"), get(use, "name"), CUT_OFF if cut else get(use, "input"))


def _write(answers: list[tuple[Request, Result]]) -> list[Json]:
    return [{"role": "user", "content": [{"toolResult": _result(*answer)} for answer in answers]}]


def _result(request: Request, result: Result) -> Json:
    blocks = result.content_for(() if result.is_error else IMAGES_AND_PDF)
    answer = {
        "toolUseId": request.id,
        "content": [_block(block, f"{request.id}-{at}") for at, block in enumerate(blocks)],
    }
    return {**answer, "status": "error"} if result.is_error else answer  # Some models refuse any status.


def _block(block: str | Media, place: str) -> Json:
    if isinstance(block, str):
        return {"text": block}
    body = {"format": block.media_type.partition("/")[2], "source": {"bytes": block.data}}
    if block.media_type in IMAGES:
        return {"image": body}
    # A document's name must be unique in the conversation, and made of letters, digits and hyphens.
    return {"document": {**body, "name": "".join(c if c.isalnum() else "-" for c in place)}}
