"""Counts what providers put limits on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._rules import Dialect

if TYPE_CHECKING:
    from toolcast._tool import Tool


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
