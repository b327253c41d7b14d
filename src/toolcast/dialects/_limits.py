"""Counts what providers put limits on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from toolcast._schema import walk
from toolcast._schema.walk import Document, Schema
from toolcast.dialects._rules import Dialect

if TYPE_CHECKING:
    from toolcast._tool import Tool

_LONG_ENUM = "characters of a long enum"


def measure(schema: Schema) -> Counter[str]:
    counts = Counter({"strict tools": 1, "characters": sum(map(len, schema.get("$defs", ())))})
    for node in walk.descend(schema):
        if properties := node.get("properties"):
            counts["properties"] += len(properties)
            counts["characters"] += sum(map(len, properties))
            counts["optional parameters"] += len(properties) - len(node.get("required", ()))
        if "anyOf" in node:
            counts["union parameters"] += 1
        if listed := node.get("enum"):
            length = sum(len(str(value)) for value in listed)
            counts["enum values"] += len(listed)
            counts["characters"] += length
            counts[_LONG_ENUM] = max(counts[_LONG_ENUM], length * (len(listed) > 250))
    counts["levels"] = _levels(schema, Document(schema), {})
    return counts


def _levels(node: Schema, document: Document, known: dict[str, int]) -> int:
    """How deep objects nest. A cycle counts once."""
    if ref := node.get("$ref"):
        if ref not in known:
            known[ref] = 0
            known[ref] = _levels(document.target(ref), document, known)
        return known[ref]
    children = [
        *node.get("properties", {}).values(),
        *node.get("anyOf", ()),
        *filter(None, [node.get("items")]),
    ]
    return ("properties" in node) + max((_levels(child, document, known) for child in children), default=0)


def excess(counts: Counter[str], dialect: Dialect) -> str | None:
    """A note on the first limit that is broken."""
    for what, most in dialect.limits.items():
        if counts[what] > most:
            scope = "in one request" if dialect.limits_span_request else "in one tool"
            return f"(root): sent non-strict: {what} come to {counts[what]:,} {scope}; the limit is {most:,}"
    return None


def fit_together(tools: Iterable[Tool[..., Any]], dialect: Dialect) -> Iterator[Tool[..., Any]]:
    """Tools in a dialect, as long as they fit in one request; each of the rest in its fallback."""
    used: Counter[str] = Counter()
    for tool in tools:
        spoken = tool.in_dialect(dialect)
        if dialect.limits_span_request and dialect.fallback and spoken.dialect == dialect:
            total = used + measure(spoken.input_schema)
            if note := excess(total, dialect):
                spoken = tool._in_dialect(dialect.fallback, note)
            else:
                used = total
        yield spoken
