"""A `Result` as Strands' `ToolResult`."""

import re
import uuid
from typing import Any

from strands.types.tools import ToolResult

from toolcast import Media, Result
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF, pdf_name


def tool_result(result: Result, call_id: str) -> ToolResult:
    content = [_block(block) for block in result.content_for(IMAGES_AND_PDF)]
    return {"toolUseId": call_id, "status": "error" if result.is_error else "success", "content": content}


def _block(block: str | Media) -> Any:
    if isinstance(block, str):
        return {"text": block}
    body = {"format": block.media_type.partition("/")[2], "source": {"bytes": block.data}}
    if block.media_type in IMAGES:
        return {"image": body}
    # Bedrock, the default provider, takes few characters in a name, and no name twice in a conversation.
    stem = re.sub(r"[^A-Za-z0-9]+", "-", pdf_name(block).removesuffix(".pdf"))[:100]
    return {"document": {**body, "name": f"{stem}-{uuid.uuid4().hex[:8]}"}}
