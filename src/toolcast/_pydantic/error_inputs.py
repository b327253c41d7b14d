"""Keeps pydantic's errors from copying large arguments many times over.

Each error from `validate_json` makes its own copy of the value that it is about. For a missing field that is the
whole object. A union makes one for each member that does not fit, at each level, even if another member does. So
80 kB could fill gigabytes. Where that may happen, one validator gives the values or else no more than `Invalid`,
and then another gives errors that share one parsed copy.
"""

import enum
from typing import Any, NoReturn

from pydantic_core import core_schema as cs
from pydantic_core import from_json, to_json

from toolcast._pydantic.core_schemas import Definitions, descend, fields_of, is_required
from toolcast._pydantic.union_dispatch import Members

# Limits on `parse.total_depth`. A recursive union looks at each value again from each level above it, and where it
# must try several members, it keeps their errors.
_MAX_TOTAL_DEPTH = 20_000_000
_MAX_WITH_OVERLAPPING_MEMBERS = 2_000_000


class Errors(enum.Enum):
    """The kind of errors that a validator gives."""

    WITH_COPIES = enum.auto()
    WITHOUT_DETAILS = enum.auto()
    WITH_SHARED_INPUT = enum.auto()


class Invalid(ValueError):
    """All that a validator with `Errors.WITHOUT_DETAILS` says about an object that it does not accept."""


def _invalid() -> NoReturn:
    """A default factory, since that is the only function that pydantic calls without copying the input for it."""
    raise Invalid


def root_for(errors: Errors, root: Any) -> Any:
    """The schema of a tool's arguments, made to give this kind of errors."""
    if errors is Errors.WITHOUT_DETAILS:
        # If `root` fails, pydantic tries `impossible`, which raises `Invalid` at once. So `root`'s errors are dropped.
        impossible = cs.typed_dict_schema({"": cs.typed_dict_field(cs.literal_schema([object()]))})
        stop_at_missing_fields(root)
        stop_at_missing_fields(impossible)
        return cs.union_schema([root, impossible], mode="left_to_right")
    if errors is Errors.WITH_SHARED_INPUT:
        # `validate_python` would leave JSON mode, and some types would then take other input.
        return cs.no_info_before_validator_function(from_json, root)
    return root


def input_for(errors: Errors, text: bytes) -> bytes:
    """What to give the validator of `root_for(errors, ...)`. One that parses the text itself gets it as a string."""
    return to_json(text) if errors is Errors.WITH_SHARED_INPUT else text


def stop_at_missing_fields(node: Any) -> None:
    """Make a class's schema raise `Invalid` as soon as it finds a field missing."""
    for field in fields_of(node).values():
        if is_required(field):
            field["schema"] = cs.with_default_schema(field["schema"], default_factory=_invalid)
            field["required"] = False


def max_total_depth(core: Any) -> int | None:
    """The limit for a recursive type, or None for any other."""
    if not (definitions := Definitions(core)).are_recursive():
        return None
    unions = (node for node in descend(core, definitions) if node.get("type") == "union")
    overlap = any(Members(union, definitions).are_recursive_and_overlap() for union in unions)
    return _MAX_WITH_OVERLAPPING_MEMBERS if overlap else _MAX_TOTAL_DEPTH


def nodes_that_may_fail(core: Any, definitions: Definitions) -> set[int]:
    """The ids of the nodes that can fail while the whole succeeds, as something above them then tries another way."""

    def goes_on(node: Any) -> bool:
        if node.get("type") == "union":
            return Members(node, definitions).have_rivals()
        return node.get("type") == "function-wrap" or "on_error" in node

    return set(map(id, descend([*filter(goes_on, descend(core, definitions))], definitions)))
