"""A tool written for the SDK's `MCPServer`, as a neutral tool."""

import functools
import inspect
from typing import Any

from mcp import types
from mcp.server import mcpserver
from mcp.server.mcpserver.tools import Tool as SdkTool

from toolcast import DefinitionError, Tool, tool
from toolcast.adapting import portable_name
from toolcast_adapters._shared.mcp_wire import hints_of, read_blocks
from toolcast_adapters.mcp._results import read_result

_CONTENT = types.ContentBlock | mcpserver.Image | mcpserver.Audio


def adopt(native: SdkTool, *, name: str | None = None) -> Tool:
    """A tool of the SDK's `MCPServer`. For the tools of a whole server, use `connect`.

    Args:
        native: The tool.
        name: In place of its own name, which is otherwise made portable.

    Raises:
        DefinitionError: If the tool relies on the server to ask the client for input.
    """
    if not isinstance(native, SdkTool):
        raise DefinitionError(
            f"mcp.adopt takes an mcp.server.mcpserver.tools.Tool, not a {type(native).__qualname__}. "
            "For the tools of any server, use mcp.connect."
        )
    fn, signature = native.fn, inspect.signature(native.fn)
    if native.resolved_params or "InputRequiredResult" in str(signature.return_annotation):
        raise DefinitionError(
            f"Cannot adopt the tool {native.name!r}: it uses Resolve or InputRequiredResult, which only its own "
            "server can run. Use mcp.connect(server) instead."
        )

    def run_sync(*args: Any, **kwargs: Any) -> Any:
        return _neutral(fn(*args, **kwargs))

    async def run(*args: Any, **kwargs: Any) -> Any:
        return _neutral(await fn(*args, **kwargs))

    wrapper: Any = functools.wraps(fn)(run if native.is_async else run_sync)
    if native.output_schema is None or "CallToolResult" in str(signature.return_annotation):
        wrapper.__signature__ = signature.replace(return_annotation=signature.empty)
    description = None if native.description == fn.__doc__ else native.description
    return tool(
        wrapper, name=name or portable_name(native.name), description=description, **options_of(native)
    )


def _neutral(value: Any) -> Any:
    """What the function returned, with the SDK's kinds of content turned into ours."""
    if isinstance(value, types.CallToolResult):
        return read_result(value)
    items = value if isinstance(value, (list, tuple)) else [value]
    if not any(isinstance(item, _CONTENT) for item in items):
        return value
    blocks = [*map(_block, items)]
    return "\n".join(blocks) if all(isinstance(block, str) for block in blocks) else blocks


def _block(item: Any) -> Any:
    if isinstance(item, (mcpserver.Image, mcpserver.Audio)):
        item = item.to_image_content() if isinstance(item, mcpserver.Image) else item.to_audio_content()
    if isinstance(item, types.ContentBlock):
        return read_blocks([item.model_dump(by_alias=True, exclude_none=True)])[0]
    return item


def options_of(native: SdkTool | types.Tool) -> dict[str, Any]:
    """The tool's hints, and its demand to be approved, as `tool`'s options."""
    gated = (native.meta or {}).get("anthropic/requiresUserInteraction") is True
    return {"approval": gated, **hints_of(native.annotations)}
