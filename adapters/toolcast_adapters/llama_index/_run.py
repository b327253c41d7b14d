"""What a tool reads from a running workflow and adds to it: deps, the call, and progress."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from llama_index.core.base.llms.types import ToolCallBlock
from workflows import Context
from workflows.events import Event
from workflows.runtime.types.results import StepWorkerStateContextVar

_DEPS: ContextVar[Any] = ContextVar("toolcast_deps", default=None)


class ToolProgress(Event):
    """In `handler.stream_events()`: a tool's report of how far it is."""

    tool: str
    call_id: str | None
    done: float
    total: float | None
    message: str | None


@contextmanager
def using_deps(deps: Any) -> Iterator[None]:
    """Gives deps to each run that starts inside: `with using_deps(shop): handler = agent.run(...)`.

    The workflow's store is saved with its context, and copied when it is edited. These deps are neither.
    """
    token = _DEPS.set(deps)
    try:
        yield
    finally:
        _DEPS.reset(token)


async def about_call(context: Context | None, name: str) -> dict[str, Any]:
    """The keywords for `Host.call`. Outside an agent, such as in `predict_and_call`, there is no context."""
    if context is None:
        return {"deps": _DEPS.get()}
    step = StepWorkerStateContextVar.get(None)  # LlamaIndex does not give a tool the id of its call.
    call_id = getattr(step.event, "tool_id", None) if step else None

    async def report(done: float, total: float | None, message: str | None) -> None:
        event = ToolProgress(tool=name, call_id=call_id, done=done, total=total, message=message)
        context.write_event_to_stream(event)

    deps = await context.store.get("deps", _DEPS.get())
    return {"call_id": call_id, "native": context, "deps": deps, "on_progress": report if step else None}


async def broken_arguments(context: Context, call_id: str | None) -> str | None:
    """The model's text, if it is no JSON object. LlamaIndex completes cut-off JSON, and makes `{}` of the rest."""
    messages = await context.store.get("scratchpad", None) or []
    for block in messages[-1].blocks if messages else ():
        is_this_call = isinstance(block, ToolCallBlock) and block.tool_call_id == call_id
        if is_this_call and isinstance(block.tool_kwargs, str) and not _is_object(block.tool_kwargs):
            return block.tool_kwargs
    return None


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text.strip() or "{}"), dict)
    except ValueError:
        return False
