"""A FastMCP server that stops cancels its running calls, and then closes its lifespan under them."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import anyio
from fastmcp import Context
from mcp.server import ServerRequestContext
from sse_starlette.sse import AppStatus

T = TypeVar("T")


async def finish_if_stopping(
    work: Callable[[], Awaitable[T]],
    context: Context,
    request: ServerRequestContext[Any],
    grace: float,
) -> T:
    """`await work()`. A client or a deadline cancels it at once, and a server that is stopping after `grace`."""
    is_stdio, deadline = context.transport == "stdio", anyio.current_effective_deadline()
    shielded = anyio.CancelScope(shield=True)

    def is_stopping() -> bool:
        if anyio.current_time() >= deadline or request.session._request_outbound.cancel_requested.is_set():
            return False
        return is_stdio or AppStatus.should_exit

    async def pass_on_cancellation() -> None:
        try:
            await anyio.sleep_forever()
        finally:
            shielded.deadline = anyio.current_time() + (grace if is_stopping() else 0)

    failure = None
    async with anyio.create_task_group() as watcher:
        watcher.start_soon(pass_on_cancellation)
        with shielded:
            try:
                result = await work()
            except Exception as error:  # Raised below, or the task group would wrap it.
                failure = error
        watcher.cancel_scope.cancel()
    if failure:
        raise failure
    if shielded.cancelled_caught:
        await anyio.lowlevel.checkpoint()  # The cancellation from outside is still in force.
    return result
