"""A validator that lets pydantic-core itself decode JSON inside a string, such as "5" for an int.

That is by far the commonest slip, and a model that makes it tends to make it on every row. This validator takes
only the cases in which there is nothing to decide. All the others are left to `repair`.
"""

from typing import Any

from pydantic_core import core_schema as cs

from toolcast._pydantic.strict import Tightened


def or_quoted(node: Any) -> Any:
    return cs.union_schema([node, cs.json_schema(node)], mode="left_to_right")


class Quoted(Tightened):
    """A tightened core schema whose numbers and booleans may be quoted.

    Attributes:
        is_unsafe: Whether the type is strict somewhere, or gives a string another meaning where it fits no number.
    """

    is_unsafe = False

    def _union(self, original: Any, node: Any, choices: dict[str, Any]) -> Any:
        self.is_unsafe = True
        return super()._union(original, node, choices)

    def _tighten(self, node: Any, kind: str | None, loose: bool) -> Any:
        strict = node.get("strict") or node.get("config", {}).get("strict")
        if strict or node.get("on_error", "raise") != "raise" or callable(node.get("discriminator")):
            self.is_unsafe = True
        node = super()._tighten(node, kind, loose)
        is_scalar = kind in ("int", "float", "bool") and node.get("strict") and not node.get("allow_inf_nan")
        return or_quoted(node) if is_scalar else node
