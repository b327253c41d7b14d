"""Progress, as an event on the run's stream."""

import dataclasses
from typing import Any

import pydantic_ai as ai
from pydantic_ai.messages import CustomEvent


@dataclasses.dataclass(kw_only=True)
class ToolProgress(CustomEvent, name="toolcast.progress"):
    """A tool's progress report, on the run's event stream."""

    done: float
    total: float | None = None
    message: str | None = None


async def emit(ctx: ai.RunContext[Any], done: float, total: float | None, message: str | None) -> None:
    event = ToolProgress(done=done, total=total, message=message)
    try:
        await ctx.emit(event)
    except ai.UserError:
        # A tool that a capability contributed may emit only that capability's events. Progress is for the
        # application, wherever the tool came from.
        await dataclasses.replace(ctx, capabilities={}).emit(event)
