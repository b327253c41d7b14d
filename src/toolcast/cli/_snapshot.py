"""The snapshot: what a toolset offers, in a file that is made to be committed."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from toolcast import Tool, Toolset
from toolcast._jsonschema.walk import show_path
from toolcast.cli._errors import Mistake

FORMAT = "toolcast-snapshot"
VERSION = 1
HINTS = ("read_only", "destructive", "idempotent", "open_world")

When = Literal["never", "conditional", "always"]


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


class Snapshot(BaseModel, strict=True):
    format: str = FORMAT
    format_version: int = VERSION
    name: str
    tools: list[Entry]


def take(tools: Toolset) -> Snapshot:
    return Snapshot(name=tools.name, tools=[_entry(tools[name]) for name in sorted(tools)])


def _entry(item: Tool) -> Entry:
    return Entry(
        name=item.name,
        description=item.description,
        approval="conditional" if callable(item.approval) else "always" if item.approval else "never",
        enabled="conditional" if item.enabled else "always",
        deferred=item.deferred,
        hints={hint: value for hint in HINTS if (value := getattr(item, hint)) is not None},
        context=list(item.context_parameters),
        input_schema=item.input_schema,
        output_schema=item.output_schema,
    )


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
