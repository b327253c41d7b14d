"""OpenAI's Responses API. Its outputs hold images and PDFs, and have no error flag."""

import functools
from collections.abc import Iterator
from typing import Any

from toolcast import Media, Result, Tool, Tools, Toolset
from toolcast.dialects import OPENAI_STRICT, PORTABLE
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF, pdf_name
from toolcast_adapters._shared.provider import Api, Json, Request, Wire, described, echo, get, is_whole

_AUDIO = {"audio/wav", "audio/x-wav", "audio/mpeg", "audio/mp3"}


def export(tools: Tools, *, strict: bool = True, audio: bool = False) -> Api:
    """`.definitions` is for `tools=`, with a tool search if any is deferred; `.run` takes the response.

    With `audio`, WAV and MP3 results are sent too. Only some models take them.
    """
    write = functools.partial(_write, IMAGES_AND_PDF | _AUDIO if audio else IMAGES_AND_PDF)
    wire = Wire(("output",), _define, _read, write, takes_list=True)
    return Api(Toolset.of(tools).in_dialect(OPENAI_STRICT if strict else PORTABLE), wire)


def _define(tools: list[Tool]) -> list[Json]:
    definitions = [
        {"type": "function", **described(item), "parameters": item.input_schema, "strict": item.strict}
        | ({"defer_loading": True} if item.deferred else {})
        for item in tools
    ]
    return [*definitions, {"type": "tool_search"}] if any(item.deferred for item in tools) else definitions


def _read(response: Any) -> Iterator[Request]:
    unfinished = get(response, "status") not in (None, "completed")
    for item in response if isinstance(response, list) else get(response, "output") or ():
        if get(item, "type") == "function_call":
            arguments = get(item, "arguments")
            cut = get(item, "status") in ("incomplete", "in_progress") or (
                unfinished and not is_whole(arguments)
            )
            same = echo(item, "caller", "namespace")
            yield Request(get(item, "call_id"), get(item, "name"), arguments, cut, same)


def _write(carried: frozenset[str], answers: list[tuple[Request, Result]]) -> list[Json]:
    return [
        {
            "type": "function_call_output",
            "call_id": request.id,
            "output": [*map(_part, result.content_for(carried))] if result.has_media else result.text,
            **request.echo,
        }
        for request, result in answers
    ]


def _part(block: str | Media) -> Json:
    if isinstance(block, str):
        return {"type": "input_text", "text": block}
    if block.media_type in IMAGES:
        return {"type": "input_image", "image_url": block.data_url}
    if block.media_type in _AUDIO:
        return {"type": "input_audio", "audio_url": block.data_url}
    return {"type": "input_file", "file_data": block.data_url, "filename": pdf_name(block)}
