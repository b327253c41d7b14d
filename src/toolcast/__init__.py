"""Write a typed function once; use it as a native tool in any agent framework."""

from toolcast._call.call import Approve, Call, Middleware
from toolcast._context import Context, Injected, OnProgress, per_call
from toolcast._decorator import tool
from toolcast._errors import DefinitionError, ToolError
from toolcast._host import Host
from toolcast._media import Audio, File, Image, Media
from toolcast._result import Result
from toolcast._tool import Tool
from toolcast._toolset import Tools, Toolset

__all__ = [
    "Approve",
    "Audio",
    "Call",
    "Context",
    "DefinitionError",
    "File",
    "Host",
    "Image",
    "Injected",
    "Media",
    "Middleware",
    "OnProgress",
    "Result",
    "Tool",
    "ToolError",
    "Tools",
    "Toolset",
    "per_call",
    "tool",
]
