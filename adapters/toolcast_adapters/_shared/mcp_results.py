"""Between a `Result` and MCP's `CallToolResult`. The `mcp` and `fastmcp` adapters share this."""

import json
from typing import Any, get_args

from mcp import types
from pydantic_core import to_json

from toolcast import Result, Tool
from toolcast.adapting import result_of
from toolcast_adapters._shared.mcp_output import SHORTENED, Output
from toolcast_adapters._shared.mcp_wire import read_blocks, write_block

Json = dict[str, Any]

_BLOCK_OR_TEXT = (*get_args(types.ContentBlock), str)


class _Received:
    """Structured content from another server, whose text need not mirror it. It holds for that text only."""

    text: str


class _ReceivedObject(_Received, dict[str, Any]):
    pass


class _ReceivedArray(_Received, list[Any]):
    pass


def read_result(answer: Any) -> Result:
    """A `CallToolResult`, or FastMCP's `ToolResult`. Its structured content is the `value`."""
    blocks = read_blocks(map(as_json, answer.content))
    data = answer.structured_content
    if data is not None and not any(isinstance(block, str) and block.strip() for block in blocks):
        blocks.insert(0, json.dumps(data, ensure_ascii=False, separators=(",", ":")))
    result = Result(blocks, answer.is_error, data)
    if isinstance(data, (dict, list)):
        result.value = _ReceivedObject(data) if isinstance(data, dict) else _ReceivedArray(data)
        result.value.text = result.text
    return result


def write_result(result: Result, item: Tool | None, output: Output | None) -> Json:
    """A `CallToolResult` as plain data, which the SDK would otherwise validate twice."""
    answer = {
        "content": [*map(write_block, result.content)],
        "isError": bool(result.is_error),  # Middleware may have assigned anything.
        "resultType": "complete",
    }
    data = None  # Structured content that came beside the text, and was not made from it.
    if result.native is not None and (native := _as_sdk_result(result.native)):
        if isinstance(native, types.InputRequiredResult):
            return as_json(native)
        rest = native.model_copy(update={"structured_content": None})
        try:  # Written like any other value, so that a lone surrogate cannot break the reply.
            written = result_of({"rest": as_json(rest), "data": native.structured_content}).structured
        except Exception:
            return _as_error(answer, "The tool did run, but the rest of its result could not be sent.")
        answer, data = answer | written["rest"], written["data"]
    elif isinstance(result.value, _Received) and result.value.text == result.text:
        data = result.value.copy()  # type: ignore[attr-defined]
    budget = item and item.max_result_chars
    if budget and data is not None and len(to_json(data).decode()) > budget:
        data = None  # Some clients show the model this in place of the text.

    if output is None or result.is_error:
        return {**answer, "structuredContent": data} if isinstance(data, dict) else answer
    return _with_declared_content(answer, result, data, output)


def _with_declared_content(answer: Json, result: Result, data: Any, output: Output) -> Json:
    content = None
    if not result.is_cut:
        # Read from the text, so that what middleware takes out of one is gone from both.
        content = output.content(result.structured if data is None else data)
    if content is None and output.may_shorten:
        content = {SHORTENED: result.text}
    if content is not None:
        return {**answer, "structuredContent": content}
    # A client would raise on it, and the model would never learn that the tool ran.
    return _as_error(answer, "The tool did run, but this result does not fit its output schema.")


def _as_error(answer: Json, note: str) -> Json:
    return {**answer, "content": [*answer["content"], write_block(note)], "isError": True}


def _as_sdk_result(value: Any) -> types.CallToolResult | types.InputRequiredResult | None:
    """The SDK's or FastMCP's own result. None for another framework's, and for media that we carry as it is."""
    if isinstance(value, (types.CallToolResult, types.InputRequiredResult)):
        return value
    if hasattr(value, "to_mcp_result"):  # FastMCP's `ToolResult`.
        return getattr(value, "input_required", None) or types.CallToolResult(
            content=value.content,
            structured_content=value.structured_content,
            is_error=value.is_error,
            _meta=value.meta,
        )
    items = value if isinstance(value, (list, tuple)) else [value]
    if not all(isinstance(item, _BLOCK_OR_TEXT) for item in items):
        return None
    content = [types.TextContent(text=item) if isinstance(item, str) else item for item in items]
    return types.CallToolResult(content=content)


def as_json(model: Any) -> Json:
    dumped: Json = model.model_dump(by_alias=True, mode="json", exclude_none=True)
    return dumped
