"""What FastMCP's `Context` says about a request."""

from collections.abc import Mapping
from typing import Any

from fastmcp import Context
from mcp.server import ServerRequestContext


def request_of(context: Context) -> ServerRequestContext[Any] | None:
    """The SDK's request. None where the application has called the server itself."""
    return context.request_context._srctx if context.request_context else None


def deps_of(context: Context) -> Any:
    state = context.lifespan_context
    if isinstance(state, Mapping):
        return state.get("deps", state or None)  # Without a lifespan, it is an empty dict.
    return state
