"""OpenAI's Responses API. Its outputs hold images and PDFs, and have no error flag."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolcast import Media, Tool, Tools, Toolset
from toolcast.dialects import OPENAI_STRICT, Dialect
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF, pdf_name
from toolcast_adapters._shared.provider import Api, Reply, Wire, choose_dialect, described
from toolcast_adapters._shared.responses import (
    Json,
    NotAResponse,
    Request,
    StopReasons,
    echo,
    get,
    listed,
)
from toolcast_adapters._shared.result_limits import Limits

_AUDIO = frozenset({"audio/wav", "audio/x-wav", "audio/mpeg", "audio/mp3"})
_STOP_REASONS = StopReasons(
    complete=("completed", None),  # A list of items alone has no status.
    interrupted=(
        "in_progress",
        "incomplete",
    ),
)
LIMITS = Limits(
    total_bytes=48_000_000,
    result_chars=10 * 2**20,
    image_bytes=15_700_000,  # Its data URL may have 20 MiB.
    file_bytes=25_000_000,  # 32 MiB, likewise.
    images=500,
)


def export(
    tools: Tools,
    *,
    strict: bool | None = None,
    dialect: Dialect | None = None,
    media: bool = True,
    audio: bool = False,
    namespace: str | None = None,
) -> Api:
    """`.definitions` is for `tools=`, with a tool search if any is deferred; `.run` takes the response.

    Args:
        tools: A toolset, or a list of tools and functions.
        strict: Whether to use strict mode, which is on by default.
        dialect: For another server that speaks this API, such as `dialects.LOCAL`.
        media: Whether the model takes images and PDFs. If not, a line of text stands for each.
        audio: Whether the model takes WAV and MP3. Only some do.
        namespace: Puts the tools in a namespace of this name, which the toolset's instructions describe.
    """
    toolset = Toolset.of(tools)
    chosen = choose_dialect(dialect, strict=strict, strict_dialect=OPENAI_STRICT, default=OPENAI_STRICT)
    limits = replace(LIMITS, media_types={*(IMAGES_AND_PDF if media else ()), *(_AUDIO if audio else ())})
    define = functools.partial(_define, namespace=namespace, instructions=toolset.instructions)
    read = functools.partial(_read, namespace=namespace)
    return Api(toolset, chosen, Wire("OpenAI's Responses API", define, read, _write, limits))


def _define(tools: list[Tool], *, namespace: str | None, instructions: str | None) -> list[Json]:
    definitions = [
        {"type": "function", **described(item), "parameters": item.input_schema, "strict": item.strict}
        | ({"defer_loading": True} if item.deferred else {})
        for item in tools
    ]
    if namespace and definitions:
        description = instructions or namespace
        definitions = [
            {"type": "namespace", "name": namespace, "description": description, "tools": definitions}
        ]
    return [*definitions, {"type": "tool_search"}] if any(item.deferred for item in tools) else definitions


def _read(response: Any, *, namespace: str | None) -> Iterator[Request]:
    reason = get(response, "status")
    for item in response if isinstance(response, list) else listed(get(response, "output")):
        kind = get(item, "type")
        if kind == "function_call":
            yield _request(item, reason, namespace)
        elif not _is_output_item(kind, item):
            raise NotAResponse


def _is_output_item(kind: Any, item: Any) -> bool:
    """A stream's events have a type such as `response.created`, and Anthropic's blocks have their own."""
    if not isinstance(kind, str):
        return get(item, "role") == "assistant" and not get(item, "tool_calls")
    return "." not in kind and kind not in ("text", "tool_use")


def _request(item: Any, reason: object, our_namespace: str | None) -> Request:
    name, arguments, namespace = get(item, "name"), get(item, "arguments"), get(item, "namespace") or None
    # A deferred tool that is in no namespace is called with its own name as one.
    is_ours = namespace in ((our_namespace,) if our_namespace else (None, name))
    finished = get(item, "status") in (None, "completed") and (_STOP_REASONS.allow_text(reason, arguments))
    return Request(
        get(item, "call_id"),
        name,
        arguments,
        finished=finished,
        namespace=None if is_ours else namespace or "functions",
        echo=echo(item, "caller", "namespace"),
    )


def _write(replies: list[Reply]) -> list[Json]:
    return [
        {
            "type": "function_call_output",
            "call_id": request.id,
            "output": [*map(_part, result.content)] if had_media else result.text,
            **request.echo,
        }
        for request, result, had_media in replies
    ]


def _part(block: str | Media) -> Json:
    if isinstance(block, str):
        return {"type": "input_text", "text": block}
    if block.media_type in IMAGES:
        return {"type": "input_image", "image_url": block.data_url}
    if block.media_type in _AUDIO:
        return {"type": "input_audio", "audio_url": block.data_url}
    return {"type": "input_file", "file_data": block.data_url, "filename": pdf_name(block)}
