"""OpenAI's Chat Completions API. Its tool messages hold only text, and have no error flag."""

from collections.abc import Iterator
from typing import Any

from toolcast import Tool, Tools
from toolcast.dialects import OPENAI_STRICT, Dialect
from toolcast_adapters._shared.provider import Api, Reply, Wire, choose_dialect, described
from toolcast_adapters._shared.responses import (
    Json,
    NotAResponse,
    Request,
    StopReasons,
    get,
    has,
    listed,
)
from toolcast_adapters._shared.result_limits import Limits

_STOP_REASONS = StopReasons(
    complete=("tool_calls", "stop", "function_call", "eos", "eos_token"),  # The last two are other servers'.
    interrupted=(None, "length", "model_length", "content_filter"),  # None is a stream that ended early.
)
LIMITS = Limits(total_bytes=48_000_000, result_chars=10 * 2**20)


def export(tools: Tools, *, strict: bool | None = None, dialect: Dialect | None = None) -> Api:
    """`.definitions` is for `tools=`; `.run` takes the completion, or its message.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Whether to use strict mode, which is on by default.
        dialect: For another server that speaks this API, such as `dialects.LOCAL`.
    """
    chosen = choose_dialect(dialect, strict=strict, strict_dialect=OPENAI_STRICT, default=OPENAI_STRICT)
    wire = Wire("OpenAI's Chat Completions API", _define, _read, _write, LIMITS, most_tools=128)
    return Api(tools, chosen, wire)


def _define(tools: list[Tool]) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {**described(item), "parameters": item.input_schema, "strict": item.strict},
        }
        for item in tools
    ]


def _read(response: Any) -> Iterator[Request]:
    choices = listed(get(response, "choices")) if has(response, "choices") else [response]
    if not choices and get(response, "object") == "chat.completion.chunk":
        raise NotAResponse
    for choice in choices[:1]:
        message = get(choice, "message") or choice
        if has(choice, "type") or not _is_message(message):  # Other APIs' objects have a type.
            raise NotAResponse
        reason = "tool_calls" if message is response else get(choice, "finish_reason")
        for call in listed(get(message, "tool_calls") or []):
            yield _request(call, reason)


def _is_message(message: Any) -> bool:
    content = get(message, "content")
    if isinstance(content, list) and any(get(part, "type") in (None, "tool_use") for part in content):
        return False  # Bedrock's, or Anthropic's.
    role = get(message, "role")
    return role == "assistant" if role else has(message, "tool_calls")


def _request(call: Any, reason: object) -> Request:
    if (function := get(call, "function", "custom")) is None:
        raise NotAResponse
    arguments = get(function, "arguments", "input")
    finished = _STOP_REASONS.allow_text(reason, arguments)
    namespace = "custom" if get(call, "type") == "custom" else None  # Ours are all functions.
    return Request(get(call, "id"), get(function, "name"), arguments, finished=finished, namespace=namespace)


def _write(replies: list[Reply]) -> list[Json]:
    return [
        {"role": "tool", "tool_call_id": request.id, "content": result.text} for request, result, _ in replies
    ]
