"""One line of the report."""

import json
from typing import Any, NamedTuple


class Change(NamedTuple):
    """One difference between the old tools and the new.

    Attributes:
        path: Where it is, such as `place_order.lines[].sku`.
        text: What changed there.
        breaking: Whether it fails the command.
        beyond_schema: It breaks even if the new schema accepts all that the old one did.
    """

    path: str
    text: str
    breaking: bool
    beyond_schema: bool = False


def changed(what: str, old: object, new: object) -> str:
    return f"{what} changed from {'none' if old is None else old} to {'none' if new is None else new}"


def same(one: Any, other: Any) -> bool:
    """Equality as JSON has it. Python's `==` takes `true` for 1."""
    return bool(one == other) and json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
