"""A `Result` as LlamaIndex's `ToolOutput`."""

import base64
from typing import Any

from llama_index.core.base.llms.types import BaseContentBlock, DocumentBlock, ImageBlock, TextBlock
from llama_index.core.tools import ToolOutput

from toolcast import Media, Result
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF, pdf_name


def tool_output(result: Result, name: str, arguments: dict[str, Any]) -> ToolOutput:
    if isinstance(result.native, ToolOutput):
        return result.native
    blocks: list[Any] = list(result.native) if isinstance(result.native, (list, tuple)) else [result.native]
    if not all(isinstance(block, BaseContentBlock) for block in blocks):
        blocks = [_block(block) for block in result.content_for(IMAGES_AND_PDF)]
    # `raw_output` is saved with the context, so it is not the function's value, which may hold more.
    return ToolOutput(
        name, blocks=blocks, raw_input=arguments, raw_output=result.text, is_error=bool(result.is_error)
    )


def _block(block: str | Media) -> BaseContentBlock:
    if isinstance(block, str):
        return TextBlock(text=block)
    data = base64.b64encode(block.data)  # Given raw bytes, LlamaIndex guesses whether they are base64.
    if block.media_type in IMAGES:
        return ImageBlock(image=data, image_mimetype=block.media_type)
    return DocumentBlock(data=data, document_mimetype=block.media_type, title=pdf_name(block))
