"""Moved to `_shared/claude_wire.py`."""

from toolcast_adapters._shared.claude_wire import described

__all__ = ["described"]
