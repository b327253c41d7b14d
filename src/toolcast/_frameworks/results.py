"""Reads frameworks' own result and media objects: the text, the media and the error flag, and nothing else.

Metadata, artifacts and graph state are for the application, so no reader here touches them.
"""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from toolcast._frameworks.names import is_instance
from toolcast._media import Audio, File, Image, Media

_FORMATS_THAT_MODELS_READ = ("PNG", "JPEG", "GIF", "WEBP")
_PNG_MODES = ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")


class Content(NamedTuple):
    """What the model gets of a framework's result.

    Attributes:
        parts: Text, media, other objects of the framework, and values that are still to be written as JSON.
        is_error: Whether the object says that the call failed.
    """

    parts: Sequence[Any]
    is_error: bool = False


def nothing(value: Any) -> Content:
    return Content([])


def linked(kind: str, address: str, name: str | None = None) -> str | Media:
    """Media from a data URL. Any other address is passed on as text, and never fetched."""
    if address.startswith("data:"):
        return Media.of(address, None, name)
    return f"[{kind} {name}: {address}]" if name else f"[{kind}: {address}]"


def pil_image(image: Any) -> Content:
    file_format = image.format if image.format in _FORMATS_THAT_MODELS_READ else "PNG"
    if image.mode not in (("L", "RGB") if file_format == "JPEG" else _PNG_MODES):
        image, file_format = image.convert("RGBA" if "A" in image.mode.upper() else "RGB"), "PNG"
    file = io.BytesIO()
    image.save(file, file_format)
    return Content([Image(file.getvalue(), f"image/{file_format.lower()}")])


def starlette_response(response: Any) -> Content:
    """As with an `HTTPException`, the body of a 4xx is for the caller, and that of a 5xx is not."""
    status = response.status_code
    if response.background is not None or hasattr(response, "body_iterator"):
        raise TypeError("Only a web server can run a response's stream or its background task.")
    if status >= 500:
        return Content([f"It failed with HTTP status {status}."], True)
    if 300 <= status < 400 and "location" in response.headers:
        return Content([linked("redirect", response.headers["location"])])
    if hasattr(response, "path"):
        file = File.from_path(response.path, response.media_type)
        return Content([Media.of(file.data, file.media_type, response.filename or file.name)], status >= 400)
    body: str | Media
    try:
        body = str(response.body, response.charset)
    except UnicodeDecodeError:
        body = Media.of(bytes(response.body), response.media_type)
    return Content([body or f"HTTP status {status}."], status >= 400)


# MCP and FastMCP. Version 1 of the SDK spells attributes as the protocol does, and version 2 as Python does.


def _either(value: Any, python_name: str, protocol_name: str) -> Any:
    return getattr(value, python_name if hasattr(value, python_name) else protocol_name, None)


def mcp_result(result: Any) -> Content:
    parts = list(result.content)
    structured = _either(result, "structured_content", "structuredContent")
    if structured is not None and not any(block.type == "text" for block in parts):
        parts.append(structured)
    return Content(parts, bool(_either(result, "is_error", "isError")))


def input_required(result: Any) -> Content:
    return Content(["The tool needs an answer from the user first, and can ask for it only over MCP."], True)


def text_block(block: Any) -> Content:
    return Content([block.text])


def mcp_media_block(block: Any) -> Content:
    return Content([Media.of(block.data, _either(block, "mime_type", "mimeType"))])


def mcp_resource(block: Any) -> Content:
    resource = block.resource
    if hasattr(resource, "text"):
        return Content([resource.text])
    name = unquote(str(resource.uri).rpartition("/")[2]) or None
    return Content([Media.of(resource.blob, _either(resource, "mime_type", "mimeType"), name)])


def mcp_link(link: Any) -> Content:
    return Content(["\n".join(str(line) for line in (link.name, link.uri, link.description) if line)])


def mcp_image(image: Any) -> Content:
    return Content([image.to_image_content()])


def mcp_audio(audio: Any) -> Content:
    return Content([audio.to_audio_content()])


def fastmcp_file(file: Any) -> Content:
    return Content([file.to_resource_content()])


# pydantic-ai


def tool_return(result: Any) -> Content:
    more = [result.content] if isinstance(result.content, str) else result.content or []
    return Content([*([] if result.return_value is None else [result.return_value]), *more])


def binary_content(binary: Any) -> Content:
    return Content([Media.of(binary.data, binary.media_type)])


def file_url(file: Any) -> Content:
    return Content([linked(file.kind.removesuffix("-url"), file.url)])


def uploaded_file(file: Any) -> Content:
    return Content([linked("file", file.file_id)])


def text_content(text: Any) -> Content:
    return Content([text.content])


# OpenAI Agents


def output_image(image: Any) -> Content:
    return Content([linked("image", image.image_url or image.file_id)])


def output_file(file: Any) -> Content:
    if file.file_data is None:
        return Content([linked("file", file.file_url or file.file_id, file.filename)])
    import mimetypes

    return Content([Media.of(file.file_data, mimetypes.guess_type(file.filename or "")[0], file.filename)])


# LangChain and LangGraph


def tool_message(message: Any) -> Content:
    return _message(message.content, message.status)


def command(result: Any) -> Content:
    """The tool message in a `Command`'s update. It is the last one, since a handoff passes the history on too."""
    update = result.update
    if isinstance(update, Mapping):
        channels = list(update.values())
    elif isinstance(update, (list, tuple)):  # Messages, or pairs of a channel and its value.
        channels = [item[-1] if isinstance(item, tuple) else item for item in update]
    else:
        channels = [getattr(update, "messages", None)]
    for channel in reversed(channels):
        for message in reversed(channel if isinstance(channel, (list, tuple)) else [channel]):
            if is_instance(message, "langchain_core", "ToolMessage"):
                return tool_message(message)
            if isinstance(message, dict) and "tool_call_id" in message and "content" in message:
                return _message(message["content"], message.get("status"))
    return Content([])


def _message(content: Any, status: str | None) -> Content:
    return Content(
        list(map(_message_block, content)) if isinstance(content, list) else [content], status == "error"
    )


def _message_block(block: Any) -> Any:
    """One of LangChain's content blocks, which it also takes in OpenAI's and Anthropic's spelling."""
    if not isinstance(block, dict):
        return block
    kind = block.get("type")
    if kind in ("text", "text-plain") and "text" in block:
        return block["text"]
    if kind not in ("image", "image_url", "audio", "video", "file", "document"):
        return block
    body = block.get("source") or block.get(kind) or block
    if isinstance(body, str):
        body = {"url": body}
    name = body.get("filename") or (block.get("extras") or {}).get("filename")
    if text := body.get("text") or (body.get("type") == "text" and body.get("data")):
        return text
    if data := body.get("base64") or body.get("data") or body.get("file_data"):
        return Media.of(data, body.get("mime_type") or body.get("media_type"), name)
    address = body.get("url") or body.get("file_id") or body.get("id")
    return linked(kind.removesuffix("_url"), address, name) if address else block


# Google ADK, Agent Framework and smolagents


def genai_part(part: Any) -> Content:
    if (blob := part.inline_data) is not None:
        return Content([Media.of(blob.data, blob.mime_type, blob.display_name)])
    if (file := part.file_data) is not None:
        return Content([linked("file", file.file_uri, file.display_name)])
    return Content([part.model_dump(mode="json", exclude_none=True) if part.text is None else part.text])


def agent_framework_content(item: Any) -> Content:
    if item.type in ("data", "uri"):
        return Content([linked("file", item.uri, item.additional_properties.get("filename"))])
    if item.type == "error":
        return Content([item.message or "The tool failed."], True)
    if item.type == "function_result":
        return Content(item.items or [], item.exception is not None)
    if item.type == "text":
        return Content([item.text])
    return Content([item.to_dict(exclude={"additional_properties"})])


def agent_image(image: Any) -> Content:
    return pil_image(image.to_raw())


def agent_audio(audio: Any) -> Content:
    if "://" in (path := str(audio.to_string())):
        return Content([linked("audio", path)])
    return Content([Audio.from_path(path)])
