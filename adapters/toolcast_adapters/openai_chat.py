"""OpenAI's Chat Completions API. Its tool messages hold only text, and have no error flag."""

from collections.abc import Iterator
from typing import Any

from toolcast import Result, Tool, Tools, Toolset
from toolcast.dialects import OPENAI_STRICT, PORTABLE
from toolcast_adapters._shared.provider import Api, Json, Request, Wire, described, get, is_whole


def export(tools: Tools, *, strict: bool = True) -> Api:
    """`.definitions` is for `tools=`; `.run` takes the completion, or its message."""
    wire = Wire(("choices", "message", "tool_calls", "role"), _define, _read, _write)
    return Api(Toolset.of(tools).in_dialect(OPENAI_STRICT if strict else PORTABLE), wire)


def _define(tools: list[Tool]) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {**described(item), "parameters": item.input_schema, "strict": item.strict},
        }
        for item in tools
    ]


def _read(response: Any) -> Iterator[Request]:
    choice = (get(response, "choices") or [response])[0]
    if get(choice, "delta") is not None:
        raise TypeError("run takes a whole completion, not a chunk. Collect the stream first.")
    calls = get(get(choice, "message") or choice, "tool_calls") or []
    unfinished = get(choice, "finish_reason") in ("length", "content_filter")
    for call in calls:
        function = get(call, "function", "custom")
        arguments = get(function, "arguments", "input")
        cut = unfinished and call is calls[-1] and not is_whole(arguments)
        yield Request(get(call, "id"), get(function, "name"), arguments, cut)


def _write(answers: list[tuple[Request, Result]]) -> list[Json]:
    return [
        {"role": "tool", "tool_call_id": request.id, "content": result.text_only()}
        for request, result in answers
    ]
