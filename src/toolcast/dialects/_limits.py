"""Counts what providers put limits on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, Self, TypeVar

from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._rules import Dialect


def measure(schema: Schema) -> Counter[str]:
    names: list[str] = []
    enums: list[list[Any]] = []
    required = unions = 0
    for node in walk.descend(schema):
        names += node.get("properties", ())
        required += len(node.get("required", ()))
        unions += "anyOf" in node
        if "enum" in node:
            enums.append(node["enum"])
    lengths = [(len(listed), len("".join(map(str, listed)))) for listed in enums]
    return Counter(
        {
            "strict tools": 1,
            "properties": len(names),
            "optional parameters": len(names) - required,
            "union parameters": unions,
            "enum values": sum(map(len, enums)),
            "characters": len("".join([*names, *schema.get("$defs", ())]))
            + sum(length for _, length in lengths),
            "characters of a long enum": max([length for count, length in lengths if count > 250], default=0),
            "levels": _levels(schema, Document(schema), {}),
        }
    )


def _levels(node: Schema, document: Document, known: dict[str, int]) -> int:
    """How deep objects nest. A cycle counts once."""
    if ref := node.get("$ref"):
        if ref not in known:
            known[ref] = 0
            known[ref] = _levels(document.target(ref), document, known)
        return known[ref]
    if node.get("type") not in (None, "object", "array"):
        return 0
    children = [
        *node.get("properties", {}).values(),
        *node.get("anyOf", ()),
        *filter(None, [node.get("items")]),
    ]
    return ("properties" in node) + max((_levels(child, document, known) for child in children), default=0)


class OverLimit(str):
    """The note on a tool that goes out non-strict. `reason` is the limit that it broke."""

    reason: str


def excess(counts: Counter[str], dialect: Dialect) -> OverLimit | None:
    """A note on the first limit that is broken."""
    for what, most in dialect.limits.items():
        if counts[what] > most:
            scope = "in one request" if dialect.limits_span_request else "in one tool"
            reason = f"{what} come to {counts[what]:,} {scope}; the limit is {most:,}"
            note = OverLimit(f"(root): sent non-strict: {reason}")
            note.reason = reason
            return note
    return None


class _Tool(Protocol):
    dialect: Dialect | None

    @property
    def input_schema(self) -> Schema: ...

    def _in_dialect(self, dialect: Dialect, note: str | None = None) -> Self: ...


T = TypeVar("T", bound=_Tool)


def fit_together(tools: Iterable[T], dialect: Dialect) -> Iterator[T]:
    """Tools in a dialect, as long as they fit in one request; each of the rest in its fallback."""
    used: Counter[str] = Counter()
    for tool in tools:
        rewritten = tool._in_dialect(dialect)
        if dialect.limits_span_request and dialect.fallback and rewritten.dialect == dialect:
            total = used + measure(rewritten.input_schema)
            if note := excess(total, dialect):
                rewritten = tool._in_dialect(dialect.fallback, note)
            else:
                used = total
        yield rewritten
