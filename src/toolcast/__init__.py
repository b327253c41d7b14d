"""Write a typed function once; use it as a native tool in any agent framework."""

from typing import TYPE_CHECKING

from toolcast._call.call import Approve, Call, Middleware
from toolcast._call.caller import Preprocess
from toolcast._call.messages import ToolError
from toolcast._call.outcome import Observer, Outcome
from toolcast._context import Context, Depends, Injected, OnProgress, per_call
from toolcast._decorator import tool
from toolcast._errors import DefinitionError
from toolcast._media import Audio, File, Image, Media
from toolcast._result import Result
from toolcast._tool import Tool
from toolcast._toolset import Tools, Toolset

if TYPE_CHECKING:
    from toolcast._host import Host
else:

    def __getattr__(name):
        # Only adapters need `Host`, and it imports the whole pipeline.
        if name != "Host":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from toolcast._host import Host

        return Host


__all__ = [
    "Approve",
    "Audio",
    "Call",
    "Context",
    "DefinitionError",
    "Depends",
    "File",
    "Host",
    "Image",
    "Injected",
    "Media",
    "Middleware",
    "Observer",
    "OnProgress",
    "Outcome",
    "Preprocess",
    "Result",
    "Tool",
    "ToolError",
    "Tools",
    "Toolset",
    "per_call",
    "tool",
]
