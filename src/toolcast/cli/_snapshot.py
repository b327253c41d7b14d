"""The snapshot: what a toolset offers, in a file that is made to be committed."""

import copy
import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError, model_validator
from pydantic_core import to_jsonable_python

from toolcast import Tool, Toolset
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.walk import Schema, show_path
from toolcast.adapting import HINTS
from toolcast.cli._errors import Mistake
from toolcast.cli._searched import searched_tools

FORMAT = "toolcast-snapshot"
VERSION = 1
LIMITS = "x-toolcast-limits"
NOT_RECORDED = "not recorded"  # In place of the limits, for a snapshot from toolcast 0.1.

When = Literal["never", "conditional", "always"]


class Limits(BaseModel, strict=True):
    """The limits on a decimal, a date or a URL, which JSON Schema cannot state for a string."""

    at: list[str | int]  # The keys that lead to the subschema.
    rules: dict[str, Any]  # By pydantic's names, such as `le` and `decimal_places`.


class Entry(BaseModel, strict=True):
    """One tool. A key that this release does not know is passed over."""

    name: str
    description: str
    approval: When
    enabled: When
    deferred: bool
    hints: dict[str, bool]
    context: list[str]
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None
    # A snapshot from toolcast 0.1 lacks the keys below.
    limits: list[Limits] | None = None
    searched: bool = False  # It is not listed, and is reached through `call_tool`.
    title: str | None = None
    tags: list[str] = []
    meta: dict[str, Any] = {}
    return_direct: bool = False
    max_result_chars: int | None = None
    providers: list[str] = []  # All that a call opens, with `overrides=` applied.
    middleware: list[str] = []
    bound: list[str] = []  # Only the names: a value may be a secret.

    def schema_with_limits(self) -> Schema:
        """The input schema, with `LIMITS` on each subschema that has some, or may have."""
        schema = copy.deepcopy(self.input_schema)
        if self.limits is None:
            for node in walk.descend(schema):
                if "format" in node or "pattern" in node:
                    node[LIMITS] = NOT_RECORDED
        for limits in self.limits or ():
            place: Any = schema
            for key in limits.at:
                place = place[key]
            place[LIMITS] = limits.rules
        return schema

    @model_validator(mode="after")
    def _limits_have_a_place(self) -> Self:
        try:
            if self.limits:
                self.schema_with_limits()
        except (LookupError, TypeError):
            raise ValueError("its limits point outside its input schema") from None
        return self


class Snapshot(BaseModel, strict=True):
    format: str = FORMAT
    format_version: int = VERSION
    name: str
    instructions: str | None = None
    tools: list[Entry]


def take(tools: Toolset) -> Snapshot:
    searched = searched_tools(tools)
    every = {**tools, **searched}
    entries = [_entry(name, every[name], name in searched) for name in sorted(every)]
    return Snapshot(name=tools.name, instructions=tools.instructions, tools=entries)


def _entry(name: str, item: Tool, searched: bool) -> Entry:
    dependencies = item._plan.dependencies
    return Entry(
        name=name,
        description=item.description,
        approval="conditional" if callable(item.approval) else "always" if item.approval else "never",
        enabled="conditional" if item.enabled else "always",
        deferred=item.deferred,
        hints={hint: value for hint in HINTS if (value := getattr(item, hint)) is not None},
        context=list(item.context_parameters),
        input_schema=item.input_schema,
        output_schema=item.output_schema,
        limits=[*_limits(markers.publish(_keeping_limits(item._reader.marked_schema())), [])],
        searched=searched,
        title=item.title,
        tags=sorted(item.tags),
        meta=to_jsonable_python(dict(item.meta)),
        return_direct=item.return_direct,
        max_result_chars=item.max_result_chars,
        providers=sorted(_name_of(step.fn) for step in dependencies.steps) if dependencies else [],
        middleware=[*map(_name_of, item.middleware)],
        bound=sorted(item._plan.bound),
    )


def _name_of(function: Any) -> str:
    """Without its module, whose name depends on how the file was loaded."""
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__qualname__", type(function).__qualname__)
    return name.replace(".<locals>", "")


def _keeping_limits(marked: Schema) -> Schema:
    """`publish` moves subschemas and removes their markers, so the limits go along under a key of their own."""
    schema = walk.map_children(marked, _keeping_limits)
    return schema | {LIMITS: to_jsonable_python(rules)} if (rules := marked.get(markers.WORDED)) else schema


def _limits(value: Any, at: list[str | int]) -> Iterator[Limits]:
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if key == LIMITS:
            yield Limits(at=at, rules=inner)
        elif isinstance(inner, (dict, list)):
            yield from _limits(inner, [*at, key])


def read(path: str) -> Snapshot:
    try:
        return parse(Path(path).read_bytes(), path)
    except OSError as error:
        raise Mistake(f"Cannot read {path}: {error.strerror}.") from None


def parse(data: bytes, source: str) -> Snapshot:
    """Read a snapshot in UTF-8, 16 or 32, with or without a byte-order mark."""
    advice = "Make one with `toolcast export TARGET`, without --to."
    try:
        raw = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Mistake(f"{source} is not valid JSON: {error}. {advice}") from None
    if not isinstance(raw, dict) or raw.get("format") != FORMAT:
        raise Mistake(f"{source} is not a toolcast snapshot. {advice}")
    version = raw.get("format_version")
    if type(version) is int and version > VERSION:
        raise Mistake(
            f"{source} has snapshot format version {version}, and this toolcast reads up to version {VERSION}. "
            "Upgrade toolcast."
        )
    if type(version) is not int or version < 1:
        raise Mistake(f"{source} is damaged: its format_version is {json.dumps(version)}.")
    try:
        snapshot = Snapshot.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        raise Mistake(f"{source} is damaged at {show_path(first['loc'])}: {first['msg']}.") from None
    if len({entry.name for entry in snapshot.tools}) < len(snapshot.tools):
        raise Mistake(f"{source} is damaged: two tools have the same name.")
    return snapshot
