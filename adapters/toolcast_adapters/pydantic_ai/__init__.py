"""pydantic-ai, and pydantic-deep, which takes the same objects.

Deps are the run's `deps`. Errors are `ToolFailed`, which uses none of the retry budget. Approval is deferred
with `ApprovalRequired`. Progress is a `ToolProgress` event.
"""

from toolcast_adapters._shared.extras import needs

with needs("pydantic-ai"):
    from toolcast_adapters.pydantic_ai._adopt_toolsets import adopt
    from toolcast_adapters.pydantic_ai._export import export, toolset
    from toolcast_adapters.pydantic_ai._progress import ToolProgress

__all__ = ["ToolProgress", "adopt", "export", "toolset"]
