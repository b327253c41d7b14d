"""A validator that lets pydantic-core itself decode JSON inside a string, such as "5" for an int.

That is by far the commonest slip, and a model that makes it tends to make it on every row. This validator takes
only the cases in which there is nothing to decide. All the others are left to `repair`.
"""

from typing import Any

from pydantic_core import core_schema as cs

from toolcast._schema import walk
from toolcast._schema.compile import Compiled
from toolcast._schema.tighten import Tightened


def or_quoted(node: Any) -> Any:
    return cs.union_schema([node, cs.json_schema(node)], mode="left_to_right")


def has_no_choices(compiled: Compiled) -> bool:
    """Whether a string in this type can be meant for only one place, and nothing in it is strict."""
    nodes = (
        node for part in (compiled.marked, *compiled.definitions.values()) for node in walk.descend(part)
    )
    return not any(
        walk.CHOICE in node or walk.STRICT in node or node.get(walk.TAGGED, "") is None for node in nodes
    )


class Quoted(Tightened):
    """A tightened core schema whose numbers and booleans may be quoted."""

    def _tighten(self, node: Any, kind: str | None, loose: bool) -> Any:
        node = super()._tighten(node, kind, loose)
        is_scalar = kind in ("int", "float", "bool") and node.get("strict") and not node.get("allow_inf_nan")
        return or_quoted(node) if is_scalar else node
