"""Results with `outputSchema` and `structuredContent`, in a form that clients of every revision accept."""

import json
from typing import Any

from mcp import types

from toolcast import Result
from toolcast.adapting import ObjectOutput, misfit
from toolcast_adapters._shared.mcp_wire import read_blocks, write_block

Json = dict[str, Any]


class _Received:
    """Structured content from another server, whose text need not mirror it. It holds for that text only."""

    text: str


class _ReceivedObject(_Received, dict[str, Any]):
    pass


class _ReceivedArray(_Received, list[Any]):
    pass


def read_result(answer: types.CallToolResult) -> Result:
    """Another server's answer. Its structured content is the `value`."""
    blocks = read_blocks(block.model_dump(by_alias=True, exclude_none=True) for block in answer.content)
    data = answer.structured_content
    if data is not None and not any(isinstance(block, str) and block.strip() for block in blocks):
        blocks.insert(0, json.dumps(data, ensure_ascii=False, separators=(",", ":")))
    result = Result(blocks, answer.is_error, data)
    if isinstance(data, (dict, list)):
        result.value = _ReceivedObject(data) if isinstance(data, dict) else _ReceivedArray(data)
        result.value.text = result.text
    return result


def write_result(result: Result, output: ObjectOutput | None) -> Json:
    """A `CallToolResult` as plain data, which the SDK would otherwise validate twice."""
    content = [*map(write_block, result.content)]
    answer = {"content": content, "isError": result.is_error, "resultType": "complete"}
    if result.is_error:
        return answer
    # Otherwise the data is read from the text, so that what middleware takes out of one is gone from both.
    received = isinstance(result.value, _Received) and result.value.text == result.text
    if output is None:
        if received and isinstance(result.value, dict):
            answer["structuredContent"] = dict(result.value)
    elif (data := output.content(result.value.copy() if received else result.structured)) is not None:
        answer["structuredContent"] = data
    else:  # A client would raise on it, and the model would never learn that the tool ran.
        return write_result(misfit(result), None)
    return answer
