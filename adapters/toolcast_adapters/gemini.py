"""Gemini's generateContent API.

Append the model's own content unchanged before the results: it carries the thought signature. A result is
sent as text, because Gemini would read a `$ref` key in an object as a reference to media. Its numbers are
floats, so an integer above 2^53 is refused.
"""

from collections.abc import Iterator
from typing import Any

from toolcast import Media, Result, Tool, Tools, Toolset
from toolcast.dialects import GEMINI, Dialect
from toolcast_adapters._shared.provider import Api, Json, Request, Wire, described, get

_CARRIED = {"image/png", "image/jpeg", "image/webp", "application/pdf"}
# A response to a blocked prompt has only feedback.
_FIELDS = ("candidates", "promptFeedback", "prompt_feedback", "content", "parts")
# With any other reason, no call of the response may run. Protocol buffers give the reasons as numbers.
_FINISHED = (None, "FINISH_REASON_UNSPECIFIED", "STOP", 0, 1)
_UNFINISHED = ("MAX_TOKENS", "CONTINUATION", 2)  # The last call may lack arguments.


def export(tools: Tools, *, dialect: Dialect = GEMINI) -> Api:
    """`.definitions` is for the config's `tools`; `.run` takes the response, or its content.

    Pass `GEMINI_OPENAPI` for an API that has only the `parameters` field.
    """
    wire = Wire(_FIELDS, _define, _read, _write, rounds_numbers=True)
    return Api(Toolset.of(tools).in_dialect(dialect), wire)


def _define(tools: list[Tool]) -> list[Json]:
    return [{"functionDeclarations": [*map(_declaration, tools)]}] if tools else []


def _declaration(item: Tool) -> Json:
    schema = item.input_schema
    if not (item.dialect and item.dialect.openapi):
        return {**described(item), "parametersJsonSchema": schema}
    return {**described(item), "parameters": schema} if schema["properties"] else described(item)


def _read(response: Any) -> Iterator[Request]:
    candidate = (get(response, "candidates") or [response])[0]
    parts = get(get(candidate, "content") or candidate, "parts") or ()
    said = [part for part in parts if get(part, "function_call", "functionCall", "text")]
    stop = get(candidate, "finish_reason", "finishReason")
    for part in said:
        if call := get(part, "function_call", "functionCall"):
            stopped = part is said[-1] if stop in _UNFINISHED else stop not in _FINISHED
            piece = get(call, "will_continue", "willContinue") or get(call, "partial_args", "partialArgs")
            yield Request(get(call, "id"), get(call, "name"), get(call, "args"), stopped or bool(piece))


def _write(answers: list[tuple[Request, Result]]) -> list[Json]:
    return [{"role": "user", "parts": [{"functionResponse": _response(*answer)} for answer in answers]}]


def _response(request: Request, result: Result) -> Json:
    blocks = result.content_for(_CARRIED)
    text = "\n".join(block if isinstance(block, str) else f"[{block}]" for block in blocks)
    response: Json = {"name": request.name, "response": {"error" if result.is_error else "output": text}}
    if media := [block for block in blocks if isinstance(block, Media)]:
        response["parts"] = [
            {"inlineData": {"mimeType": block.media_type, "data": block.base64}} for block in media
        ]
    return {"id": request.id, **response} if request.id else response
