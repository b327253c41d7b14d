"""What each call of one tool needs, worked out once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from toolcast._introspect.callables import is_async

if TYPE_CHECKING:
    from toolcast._tool import Tool


class Plan:
    __slots__ = ("arrange", "enabled", "fn", "hidden", "is_async", "name", "needs_context", "plain", "read")

    def __init__(self, tool: Tool[..., Any]) -> None:
        self.name, self.fn, self.enabled = tool.name, tool.fn, tool.enabled
        self.read = tool._reader.read
        self.hidden, self.arrange = tool._definition.hidden, tool._definition.arrange
        self.is_async = is_async(tool.fn)
        self.needs_context = bool(self.hidden or tool.enabled)
        self.plain = tool._is_plain
