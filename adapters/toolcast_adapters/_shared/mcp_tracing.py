"""Keeps the MCP SDK's tracing off the path of a call while nothing records it."""

from collections.abc import Awaitable
from typing import Any

from mcp.server import ServerRequestContext
from mcp.server.context import CallNext, HandlerResult, ServerMiddleware
from opentelemetry import trace


def skip_idle_tracing(layer: ServerMiddleware[Any]) -> ServerMiddleware[Any]:
    """The SDK's span costs more than our whole call, even when no tracer is set up to record it."""
    if type(layer).__name__ != "OpenTelemetryMiddleware":
        return layer

    def traced(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> Awaitable[HandlerResult]:
        idle = isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
        return call_next(ctx) if idle and "traceparent" not in (ctx.meta or ()) else layer(ctx, call_next)

    return traced  # type: ignore[return-value]
