"""Anthropic's Messages API. All the results of a turn go back in one user message."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolcast import Media, Tool, Tools
from toolcast.dialects import ANTHROPIC_STRICT, PORTABLE, Dialect
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF
from toolcast_adapters._shared.provider import Api, Reply, Wire, choose_dialect, described
from toolcast_adapters._shared.responses import (
    Json,
    NotAResponse,
    Request,
    StopReasons,
    echo,
    get,
    has,
    listed,
)
from toolcast_adapters._shared.result_limits import Limits

_STOP_REASONS = StopReasons(
    complete=("tool_use", "end_turn"),
    # None is a stream that ended early.
    interrupted=(
        None,
        "max_tokens",
        "model_context_window_exceeded",
        "stop_sequence",
        "pause_turn",
        "server_timeout",
    ),
)
LIMITS = Limits(
    media_types=IMAGES_AND_PDF,
    media_in_errors=False,
    total_bytes=30_000_000,  # A request may have 32 MB.
    text_bytes=8_000_000,  # Half of what a request may have.
    image_bytes=7_500_000,  # 10 MB as base64.
    image_pixels=8000,
    images=100,
)


def export(
    tools: Tools, *, strict: bool | None = None, dialect: Dialect | None = None, media: bool = True
) -> Api:
    """`.definitions` is for `tools=`, with a tool search if any is deferred; `.run` takes the message.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Whether to use strict mode, which is off by default. A tool that would take the request over
            one of its limits goes out non-strict.
        dialect: For another server that speaks this API, such as `dialects.LOCAL`.
        media: Whether the model takes images and PDFs. If not, a line of text stands for each.
    """
    chosen = choose_dialect(dialect, strict=strict, strict_dialect=ANTHROPIC_STRICT, default=PORTABLE)
    limits = LIMITS if media else replace(LIMITS, media_types=())
    return Api(
        tools,
        chosen,
        Wire("Anthropic's Messages API", _define, _read, _write, limits, limits_for=_limits_for),
    )


def _limits_for(response: Any, limits: Limits) -> Limits:
    """Bedrock and Google Cloud, which mark their message ids, take smaller images and requests."""
    if str(get(response, "id")).startswith(("msg_bdrk_", "msg_vrtx_")):
        return replace(limits, image_bytes=5 * 2**20 // 4 * 3, total_bytes=18_000_000)  # Of 5 MiB and 20 MB.
    return limits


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
    blocks = _blocks(response)
    # A message from the history has only its role and content, and so no reason.
    reason = get(response, "stop_reason") if has(response, "stop_reason", "usage") else "tool_use"
    # What comes before a `fallback` block was written by a model that then declined to go on.
    handover = max((at for at, block in enumerate(blocks) if get(block, "type") == "fallback"), default=0)
    # With the resumption beta, the API wants no results for those calls.
    first = 0 if get(response, "incomplete_content") is None else handover
    for at, block in enumerate(blocks[first:], first):
        if get(block, "type") == "tool_use":
            yield Request(
                get(block, "id"),
                get(block, "name"),
                get(block, "input"),
                finished=at >= handover and _STOP_REASONS.allow(reason, is_whole=at < len(blocks) - 1),
                namespace=get(block, "toolset_name"),
                echo=echo(block, "toolset_name"),
            )


def _blocks(response: Any) -> list[Any]:
    role, content = get(response, "role"), get(response, "content")
    if role not in (None, "assistant") or get(response, "type") not in (None, "message"):
        raise NotAResponse
    if has(response, "tool_calls"):  # A message of OpenAI's or LangChain's.
        raise NotAResponse
    blocks = [] if role and isinstance(content, str) else listed(content)
    if not all(get(block, "type") for block in blocks):
        raise NotAResponse
    return blocks


def _write(replies: list[Reply]) -> list[Json]:
    return [{"role": "user", "content": [*map(_result, replies)]}]


def _result(reply: Reply) -> Json:
    request, result, had_media = reply
    content = [*map(_block, result.content)] if had_media and not result.is_error else result.text
    answer = {"type": "tool_result", "tool_use_id": request.id, **request.echo, "content": content}
    return {**answer, "is_error": True} if result.is_error else answer


def _block(block: str | Media) -> Json:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    source = {"type": "base64", "media_type": block.media_type, "data": block.base64}
    return {"type": "image" if block.media_type in IMAGES else "document", "source": source}
