"""OpenAI's Chat Completions API. Its tool messages hold only text, and have no error flag."""

from collections.abc import Iterator
from typing import Any

from toolcast import Result, Tool, Tools, Toolset
from toolcast.dialects import OPENAI_STRICT, PORTABLE
from toolcast_adapters._provider import Api, Json, Request, Wire, described, get


def export(tools: Tools, *, strict: bool = True) -> Api:
    """`.definitions` is for `tools=`; `.run` takes the completion, or its message."""
    return Api(
        Toolset.of(tools).in_dialect(OPENAI_STRICT if strict else PORTABLE), Wire(_define, _read, _write)
    )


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
    for call in get(get(choice, "message") or choice, "tool_calls") or ():
        function = get(call, "function", "custom")
        yield Request(get(call, "id"), get(function, "name"), get(function, "arguments", "input"))


def _write(answers: list[tuple[Request, Result]]) -> list[Json]:
    return [
        {"role": "tool", "tool_call_id": request.id, "content": result.text_only()}
        for request, result in answers
    ]
