"""What adapters share beside `Host`: sentences for the model, portable names, and results as objects."""

import contextlib
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any, NoReturn

from toolcast._arguments.schema_reader import validator_for
from toolcast._call.call import Call
from toolcast._call.failures import Pause
from toolcast._call.limits import GRACE_SECONDS
from toolcast._call.messages import ToolError, shorten
from toolcast._call.plan import Answer
from toolcast._host import Host
from toolcast._jsonschema.patterns import ecma_pattern
from toolcast._jsonschema.walk import Schema, map_children, unique, without_nullable
from toolcast._options import TOOL_NAME
from toolcast._render.budget import cut
from toolcast._render.render import render
from toolcast._result import Result
from toolcast._tool import Tool
from toolcast._toolset import TOOLSET_NAME

__all__ = [
    "Answer",
    "Host",
    "ObjectOutput",
    "Pause",
    "call_it_alone",
    "cannot_pause",
    "connection_closed",
    "connection_lost",
    "cut",
    "cut_off",
    "ecma_pattern",
    "misfit",
    "newly_gated",
    "portable_name",
    "portable_names",
    "portable_toolset_name",
    "result_of",
    "unstoppable",
    "with_note",
]


def cut_off(name: object) -> Result:
    """The result for a call in a response that the model did not get to finish."""
    return Result(f"The response was cut off, so the call to {shorten(str(name), 80)} did not run.", True)


def misfit(result: Result) -> Result:
    """A result that breaks its tool's output schema, as an error that still shows all of it."""
    return Result(
        [*result.content, "The tool did run, but this result does not fit its output schema."], True
    )


async def call_it_alone(call: Call) -> NoReturn:
    """The `ask` of `Host.run`, for a framework that cannot safely pause for one call of several."""
    raise ToolError(
        f"{call.tool.name} did not run: it needs approval, which cannot be asked for beside other calls. "
        "Call it again on its own."
    )


def newly_gated(name: str) -> ToolError:
    """For a tool whose own check asks for approval after the gate has let the call through."""
    return ToolError(f"{name} has just come to need approval; it did not run. Call it again.")


def cannot_pause(name: str) -> ToolError:
    """For a tool that pauses its run in a way that only its own framework knows."""
    return ToolError(f"{name} stopped to wait for approval or a result, which it cannot get here.")


def connection_closed(name: str) -> ToolError:
    """For a call to a remote tool that was never sent."""
    return ToolError(f"The connection to the server of {name} is closed; it did not run.")


def connection_lost(name: str) -> ToolError:
    """For a call to a remote tool that was sent and got no answer."""
    return ToolError(f"The connection to the server of {name} was lost or timed out; the outcome is unknown.")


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


def with_note(tool: Tool, note: str) -> Tool:
    """A copy of a tool whose `notes` also say what a target does to it."""
    return tool._with_note(note)


def portable_name(name: str) -> str:
    """The nearest name that a tool may have: `files.read` becomes `files_read`."""
    return _fit(name, TOOL_NAME)


def portable_toolset_name(name: str) -> str:
    """The nearest name that a toolset may have."""
    return _fit(name, TOOLSET_NAME)


def portable_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct `portable_name` for each name, whatever their order. One that is portable stays as it is."""
    given = sorted(set(names))
    mapped = {name: name for name in given if TOOL_NAME.fullmatch(name)}
    taken = set(mapped)
    for name in (name for name in given if name not in mapped):
        stem = portable_name(name)
        while not TOOL_NAME.fullmatch(free := unique(stem, taken)):
            stem = stem[:-1]
        mapped[name] = free
        taken.add(free)
    return mapped


def _fit(name: str, rule: re.Pattern[str]) -> str:
    safe = "".join(c if rule.fullmatch(f"_{c}") else "_" for c in name)
    longest = rule.match(safe) or rule.match(f"_{safe}")
    assert longest  # Both rules let a name start with `_`.
    return longest[0]


class ObjectOutput:
    """An output schema for a target that takes only objects. Any other result goes under `result`.

    Attributes:
        schema: The schema to publish.

    Raises:
        ValueError: If the schema is invalid, or has a remote reference, which is never fetched.
    """

    def __init__(self, schema: Schema) -> None:
        schema = without_nullable(schema)  # Whoever reads it may know only JSON Schema.
        self._wrapped = schema.get("type") != "object"
        self.schema = _wrap(schema) if self._wrapped else schema
        self._validator = validator_for(self.schema)

    def content(self, data: Any) -> Any:
        """The object for a result's JSON data, or None if that does not fit."""
        content = {"result": data} if self._wrapped else data
        return content if self._validator.is_valid(content) else None


def _wrap(schema: Schema) -> Schema:
    outer: Schema = {}
    if "$id" not in schema:
        schema = _rebase(schema)
        outer = {key: schema.pop(key) for key in ("$schema", "$defs") if key in schema}
    return {"type": "object", "properties": {"result": schema}, "required": ["result"], **outer}


def _rebase(schema: Schema) -> Schema:
    """Points references to where `_wrap` puts their targets."""
    if "$id" in schema:  # With an id, references inside it keep their meaning anywhere.
        return schema
    moved = map_children(schema, _rebase)
    ref = schema.get("$ref")
    if isinstance(ref, str) and f"{ref}/".startswith("#/") and not ref.startswith("#/$defs/"):
        moved["$ref"] = f"#/properties/result{ref[1:]}"
    return moved
