"""All that the author of an adapter needs. `Host` does the work; see "Writing a target" in the docs."""

import contextlib
import copy
from collections.abc import AsyncIterator
from typing import Any

from toolcast._call.call import Call
from toolcast._call.caller import Answer
from toolcast._call.failures import Pause
from toolcast._call.limits import GRACE_SECONDS
from toolcast._context import Context
from toolcast._host import Host
from toolcast._jsonschema.patterns import ecma_pattern
from toolcast._options import HINTS
from toolcast._render.budget import cut
from toolcast._render.render import render
from toolcast._result import Result
from toolcast._tool import Tool
from toolcast.adapting._names import portable_name, portable_names, portable_toolset_name

__all__ = [
    "HINTS",
    "Answer",
    "Host",
    "Pause",
    "cut",
    "ecma_pattern",
    "handler_arguments",
    "portable_name",
    "portable_names",
    "portable_toolset_name",
    "real_fingerprint",
    "result_of",
    "show_as",
    "unstoppable",
    "with_note",
]


@contextlib.asynccontextmanager
async def unstoppable() -> AsyncIterator[None]:
    """Goes around work that may outlive its cancellation, so that a timeout says the outcome is unknown."""
    import anyio

    try:
        yield
    except anyio.get_cancelled_exc_class():
        with anyio.CancelScope(shield=True):  # A tool that ends within the grace counts as stopped.
            await anyio.sleep(2 * GRACE_SECONDS)
        raise


def result_of(value: Any) -> Result:
    """What the model would read if a tool with no return hint returned this value."""
    return render(value)


def handler_arguments(call: Call) -> dict[str, Any]:
    """What the handler of a schema-first tool will get. Unlike `call.arguments`, it has no defaults filled in."""
    return copy.deepcopy(call._values) | call._plan.pinned


def show_as(call: Call, shown: dict[str, Any], fingerprint: str | None = None) -> None:
    """In the `approval` predicate of a tool that stands for another: have the approver see that one's view.

    Only the real tool knows which of its arguments are secret, and what its validators make of the others.
    Its `fingerprint` is kept over the pause, for the handler to read with `real_fingerprint`.
    """
    call.context._shown, call.context._real_fingerprint = shown, fingerprint


def real_fingerprint(context: Context[Any]) -> str | None:
    """In the handler of such a tool: the fingerprint of the real call that the approver was shown."""
    return context._real_fingerprint


def with_note(tool: Tool, note: str) -> Tool:
    """A copy of a tool whose `notes` also say what a target does to it."""
    return tool._with_note(note)
