"""From a result to what a pydantic-ai tool returns."""

import dataclasses
from typing import Any

import pydantic_ai as ai
from pydantic_ai.messages import FileUrl, UploadedFile

from toolcast import Media, Result
from toolcast_adapters._shared.media_types import IMAGES_AND_PDF

_CARRIED = IMAGES_AND_PDF | {"audio/wav", "audio/mpeg", "audio/ogg", "audio/flac", "audio/aac", "audio/aiff"}
_FILES = (ai.BinaryContent, FileUrl, UploadedFile)


def output_of(result: Result) -> Any:
    """The text, the text and media, or the framework's own object that the function returned."""
    if result.is_error:
        raise ai.ToolFailed(result.text_only())
    if _is_own(native := result.native):
        return native
    output = [*map(_content, result.content_for(_CARRIED))] if result.has_media else result.text
    if isinstance(result.value, ai.ToolReturn):  # Its content was changed, but its metadata still counts.
        return dataclasses.replace(result.value, return_value=output, content=None)
    return output


def _is_own(native: Any) -> bool:
    if isinstance(native, (list, tuple)):
        return all(isinstance(part, (str, dict, *_FILES)) for part in native)
    return isinstance(native, (ai.ToolReturn, *_FILES))


def _content(block: str | Media) -> Any:
    return block if isinstance(block, str) else ai.BinaryContent(block.data, media_type=block.media_type)
