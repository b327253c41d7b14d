"""Strands Agents' context, its injected agent, and its result blocks."""

import copy
import threading
from collections.abc import Mapping, MutableMapping
from typing import Any

from toolcast._context import Context
from toolcast._frameworks.contexts import StandIn
from toolcast._frameworks.names import is_instance
from toolcast._frameworks.results import Content
from toolcast._media import Media


class _AgentState:
    """`agent.state` outside Strands. It is the deps' `state`, if they have such a dict."""

    def __init__(self, deps: Any) -> None:
        kept = deps.get("state") if isinstance(deps, Mapping) else getattr(deps, "state", None)
        self._kept = kept if isinstance(kept, MutableMapping) else None

    def get(self, key: str | None = None) -> Any:
        return dict(self._kept or {}) if key is None else (self._kept or {}).get(key)

    def set(self, key: str, value: Any) -> None:
        if self._kept is None:
            raise TypeError(
                "Outside Strands there is no agent. Give the deps a dict named `state` to keep this in."
            )
        self._kept[key] = value

    def delete(self, key: str) -> None:
        (self._kept or {}).pop(key, None)


def agent(context: Context[Any]) -> Any:
    """The running agent. Elsewhere, the one in the deps, or else a stand-in."""
    native, deps = context.native, context.deps
    if is_instance(native, "strands", "ToolContext") and native.agent is not None:
        return native.agent
    held = deps.get("agent") if isinstance(deps, Mapping) else getattr(deps, "agent", deps)
    return held if is_instance(held, "strands", "Agent") else StandIn("Agent", state=_AgentState(deps))


def tool_context(context: Context[Any]) -> Any:
    native, deps = context.native, context.deps
    if not is_instance(native, "strands", "ToolContext"):
        return StandIn(
            "ToolContext",
            tool_use={"toolUseId": context.call_id, "name": context.tool_name},
            agent=agent(context),
            invocation_state={**(deps if isinstance(deps, Mapping) else {}), "deps": deps},
            cancel_signal=threading.Event(),
        )
    if native.invocation_state.get("deps") is not deps:
        native = copy.copy(native)
        native.invocation_state = {**native.invocation_state, "deps": deps}
    return native


def tool_result(result: Any) -> Content:
    """A `ToolResultBlock`, or the `ToolResult` dict with the same fields."""
    fields = result if isinstance(result, Mapping) else vars(result)
    parts = [_part(kind, body) for block in fields["content"] for kind, body in block.items()]
    return Content(parts, fields["status"] == "error")


def strands_result(value: dict[Any, Any]) -> Content | None:
    """Reads a dict that is exactly a `ToolResult`. With no `toolUseId`, or with more keys, a dict is plain data."""
    if value.keys() != {"toolUseId", "status", "content"} or value["status"] not in ("success", "error"):
        return None
    blocks = value["content"]
    is_content = isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)
    return tool_result(value) if is_content else None


def _part(kind: str, body: Any) -> Any:
    if kind in ("text", "json"):
        return body
    if kind not in ("image", "document") or "bytes" not in body.get("source", ()):
        return {kind: body}  # Such as a file in S3, which is never fetched.
    import mimetypes

    extension = body.get("format", "")
    known = {"md": "text/markdown", "webp": "image/webp"}.get(extension)  # Not in every Python's table.
    media_type = known or mimetypes.guess_type(f"file.{extension}")[0]
    return Media.of(body["source"]["bytes"], media_type, body.get("name"))
