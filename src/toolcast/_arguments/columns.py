"""Finds what repair would leave as it is in many rows, a column at a time, which is quicker than to walk them."""

import copy
import itertools
from collections.abc import Callable
from typing import Any

from toolcast._arguments.shapes import Shape
from toolcast._arguments.slips import YES, Reading
from toolcast._jsonschema.unions import Chosen

_LEVELS = (
    6  # Rows that do not fit are walked after all, so deep ones must not be checked again at each level.
)


class Columns:
    """Asks `mend` about the scalars, so it knows no rule of repair itself."""

    def __init__(self, mend: Callable[[Any, Shape], Reading]) -> None:
        self._mend = mend

    def shape_to_walk(self, rows: list[Any], shape: Shape) -> Shape | None:
        """None if all the rows fit as they are. Otherwise their shape, with nothing to do in the columns that fit."""
        if set(map(type, rows)) != {dict} or not (dict in shape.containers and shape.fields):
            return None if self._fit(rows, shape, _LEVELS) else shape
        fitting = self._fitting_columns(rows, shape, _LEVELS)
        if _are_all(fitting, rows, shape):
            return None
        rest = copy.copy(shape)
        rest.fields = shape.fields | dict.fromkeys(fitting, shape.already_checked)
        return rest

    def _fit(self, values: list[Any], shape: Shape, levels: int) -> bool:
        """Whether each value fits as it is. False may also mean that only a walk can tell."""
        types = set(map(type, values))
        for cls in types - shape.fitting_types:
            alike = values if len(types) == 1 else [value for value in values if type(value) is cls]
            if cls in (dict, list, Chosen):
                # Of a union, such as an optional model, only the first member of that type is tried.
                members = shape.members if shape.is_union else [shape]
                member = next((member for member in members if cls in member.containers), None)
                if not (levels and member and self._containers_fit(alike, member, levels - 1)):
                    return False
                continue
            for value in set(alike) if cls is str else alike:
                mended, fit = self._mend(value, shape)
                if mended is not value or fit is not YES:
                    return False
        return True

    def _containers_fit(self, values: list[Any], shape: Shape, levels: int) -> bool:
        if type(values[0]) is list:
            return len(shape.items) == 1 and self._fit([*itertools.chain(*values)], shape.items[0], levels)
        if shape.fields or shape.required or shape.listed_keys or "patternProperties" in shape.schema:
            return _are_all(self._fitting_columns(values, shape, levels), values, shape)
        entries = [*itertools.chain(*map(dict.values, values))]  # A mapping's values are all one column.
        return shape.other_fields is not None and self._fit(entries, shape.other_fields, levels)

    def _fitting_columns(self, rows: list[dict[str, Any]], shape: Shape, levels: int) -> dict[str, int]:
        """For each field whose values all fit, the number of rows that have it."""
        fitting = {}
        for key, field in shape.fields.items():
            if self._fit(column := [row[key] for row in rows if key in row], field, levels):
                fitting[key] = len(column)
        return fitting


def _are_all(columns: dict[str, int], rows: list[dict[str, Any]], shape: Shape) -> bool:
    """Whether each row has all the required keys, and none but those of these columns."""
    have_required = all(columns.get(key) == len(rows) for key in shape.required)
    return have_required and sum(columns.values()) == sum(map(len, rows)) and not shape.listed_keys
