"""Gets a call's arguments as the model sent them.

Strands turns broken JSON into `{}`, so a cut-off `wipe({"path": "/tm` would run with its defaults. It has no
hook for that which a tool can reach, so importing this module wraps the function that does it. Every other
tool still gets an empty dict.
"""

import json
from typing import Any

from strands.event_loop import streaming
from strands.types.tools import ToolUse

_end_block = streaming.handle_content_block_stop


class _Unparsed(dict[str, Any]):
    """The `{}` that stands for broken JSON."""

    text: str


def _end_block_and_mark(state: dict[str, Any]) -> dict[str, Any]:
    text, first_new = (state["current_tool_use"] or {}).get("input") or "", len(state["content"])
    state = _end_block(state)
    for block in state["content"][first_new:]:
        if "toolUse" in block and block["toolUse"]["input"] == {} and _is_broken(text):
            block["toolUse"]["input"] = marked = _Unparsed()
            marked.text = text
    return state


def _is_broken(text: str) -> bool:
    try:
        json.loads(text.strip() or "{}")
    except ValueError:
        return True
    return False


streaming.handle_content_block_stop = _end_block_and_mark


def arguments_of(tool_use: ToolUse) -> Any:
    """A dict, or the JSON text of whatever else the model sent."""
    sent = tool_use.get("input", {})
    return getattr(sent, "text", sent) if isinstance(sent, dict) else json.dumps(sent)


def deps_of(invocation_state: dict[str, Any], tool_use: ToolUse) -> Any:
    """In `agent.tool.name(...)` the state is the arguments, which another tool may have taken from the model."""
    deps, sent = invocation_state.get("deps"), tool_use.get("input")
    return None if isinstance(sent, dict) and sent.get("deps") is deps else deps
