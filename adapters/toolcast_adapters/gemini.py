"""Gemini's generateContent API.

Append the model's own content unchanged before the results: it carries the thought signature. A result is
sent as text, because Gemini would read a `$ref` key in an object as a reference to media. Its numbers are
floats, so an integer above 2^53 is refused.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolcast import Media, Tool, Tools
from toolcast.dialects import GEMINI, Dialect
from toolcast_adapters._shared.provider import Api, Reply, Wire, described
from toolcast_adapters._shared.responses import Json, NotAResponse, Request, StopReasons, get, has
from toolcast_adapters._shared.result_limits import Limits

# Protocol buffers give the reasons as numbers. A stream's chunk has no reason, and holds whole calls.
_STOP_REASONS = StopReasons(
    complete=("STOP", 1, None, "FINISH_REASON_UNSPECIFIED", 0), interrupted=("MAX_TOKENS", 2, "CONTINUATION")
)
LIMITS = Limits(
    media_types={"image/png", "image/jpeg", "image/webp", "application/pdf"},
    total_bytes=19_000_000,  # Some of Gemini's endpoints take only 20 MiB in a request.
)


def export(tools: Tools, *, dialect: Dialect = GEMINI, media: bool = True) -> Api:
    """`.definitions` is for the config's `tools`; `.run` takes the response, or its content.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: Pass `GEMINI_OPENAPI` for an API that has only the `parameters` field.
        media: Whether the model takes images and PDFs in a result. If not, a line of text stands for each.
    """
    limits = LIMITS if media else replace(LIMITS, media_types=())
    wire = Wire(
        "Gemini's generateContent API", _define, _read, _write, limits, most_tools=512, rounds_numbers=True
    )
    return Api(tools, dialect, wire)


def _define(tools: list[Tool]) -> list[Json]:
    return [{"functionDeclarations": [*map(_declaration, tools)]}] if tools else []


def _declaration(item: Tool) -> Json:
    schema = item.input_schema
    if not (item.dialect and item.dialect.openapi):
        return {**described(item), "parametersJsonSchema": schema}
    return {**described(item), "parameters": schema} if schema["properties"] else described(item)


def _read(response: Any) -> Iterator[Request]:
    candidate = (get(response, "candidates") or [response])[0]
    content = get(candidate, "content") or candidate
    # A response to a blocked prompt has only feedback.
    if not (has(response, "candidates", "promptFeedback", "prompt_feedback") or _is_content(content)):
        raise NotAResponse
    reason = get(candidate, "finish_reason", "finishReason")
    said = [
        part for part in get(content, "parts") or () if get(part, "function_call", "functionCall", "text")
    ]
    for at, part in enumerate(said):
        call = get(part, "function_call", "functionCall")
        if get(call, "name"):  # Of a call that is streamed in pieces, only the first has a name.
            is_piece = get(call, "will_continue", "willContinue") or get(call, "partial_args", "partialArgs")
            finished = not is_piece and _STOP_REASONS.allow(reason, is_whole=at < len(said) - 1)
            yield Request(get(call, "id"), get(call, "name"), get(call, "args"), finished=finished)


def _is_content(content: Any) -> bool:
    if has(content, "finishReason", "finish_reason") and not has(content, "message", "parts"):
        return True  # A candidate that was stopped before it said anything.
    role = get(content, "role")
    return role == "model" if role else has(content, "parts")


def _write(replies: list[Reply]) -> list[Json]:
    return [{"role": "user", "parts": [{"functionResponse": _response(reply)} for reply in replies]}]


def _response(reply: Reply) -> Json:
    request, result, _ = reply
    response: Json = {
        "name": request.name,
        "response": {"error" if result.is_error else "output": result.text},
    }
    if media := [block for block in result.content if isinstance(block, Media)]:
        response["parts"] = [
            {"inlineData": {"mimeType": block.media_type, "data": block.base64}} for block in media
        ]
    return {"id": request.id, **response} if request.id else response
