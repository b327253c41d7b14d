"""From a result to what a LangChain tool returns."""

import copy
import dataclasses
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.types import Command

from toolcast import Media, Result
from toolcast.adapting import result_of
from toolcast_adapters._shared.known_provider import within_limits
from toolcast_adapters._shared.media_types import IMAGES_AND_PDF, pdf_name
from toolcast_adapters.langchain._current_call import CurrentCall
from toolcast_adapters.langchain._responses import provider_of, takes_only_text


def output_of(result: Result, name: str, current: CurrentCall, response: AIMessage | None) -> Any:
    """A `ToolMessage`, the framework's own object that the function returned, or bare content without a call id."""
    only_text = bool(response and result.has_media and takes_only_text(response))
    if response:
        result = within_limits(result, provider_of(response))
    own, is_unchanged = result.value, result.native is not None
    if current.id is not None and current.adopted and current.adopted[0] is result.value:
        own = current.adopted[1].model_copy(update={"name": name})
        original = result_of(own)
        is_unchanged = (original.content, original.is_error) == (result.content, result.is_error)
    if _is_own(own) and is_unchanged and not only_text:
        return list(own) if isinstance(own, tuple) else own

    content: Any = result.text_only()
    if result.has_media and not only_text:
        content = [*map(_block, result.content_for(IMAGES_AND_PDF))]
    changes = {"content": content, "status": "error" if result.is_error else "success"}
    if _is_own(own):  # What the model reads has changed, but the artifact and the state still count.
        return _with_changes(own, current.id, changes)
    return content if current.id is None else ToolMessage(tool_call_id=current.id, name=name, **changes)


def _is_own(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return bool(value) and all(isinstance(part, (Command, ToolMessage)) for part in value)
    return isinstance(value, (Command, ToolMessage))


def _with_changes(value: Any, call_id: str | None, changes: dict[str, Any]) -> Any:
    """A copy of a message, a `Command` or its update, in which this call's own message is changed."""
    if isinstance(value, ToolMessage):
        return value.model_copy(update=changes) if call_id in (None, value.tool_call_id) else value
    if isinstance(value, Command):
        return dataclasses.replace(value, update=_with_changes(value.update, call_id, changes))
    if type(value) in (list, tuple):
        return type(value)(_with_changes(part, call_id, changes) for part in value)
    if type(value) is dict:
        if "content" in value and value.get("tool_call_id", ...) == call_id:
            return value | changes
        return {key: _with_changes(part, call_id, changes) for key, part in value.items()}
    if hasattr(value, "messages"):  # An update that is a state object.
        value = copy.copy(value)
        value.messages = _with_changes(value.messages, call_id, changes)
    return value


def _block(block: str | Media) -> dict[str, Any]:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    kind = "image" if block.media_type.startswith("image/") else "file"
    named = {"filename": pdf_name(block)} if kind == "file" else {}
    return {"type": kind, "base64": block.base64, "mime_type": block.media_type, **named}
