"""Mends the arguments that have exactly one reading, guided by the schema. It never guesses."""

import math
import re
from decimal import Decimal
from typing import Any

from toolcast._schema import walk
from toolcast._schema.parse import Rounded, is_exact, parse, refusal
from toolcast._schema.walk import Chosen, Document, Path, Schema

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)([T ]00:00(:00(\.0+)?)?)?")
_UNREADABLE = object()
INEXACT = "this number has more digits than a JSON number keeps; send it as a string"


def repair(value: Any, document: Document) -> Any:
    """A mended copy of parsed arguments. What cannot be mended is left for the validator to refuse."""
    return _Repair(document).mend(value, document.root, ())[0]


class _Repair:
    def __init__(self, document: Document) -> None:
        self._document = document
        # Without this, look-alike members of a recursive union would cost exponential time.
        self._tried: dict[tuple[int, int], tuple[Any, tuple[Any, bool]]] = {}

    def mend(self, value: Any, schema: Schema, path: Path) -> tuple[Any, bool]:
        """The value, itself if nothing changed, and whether it now has the schema's shape."""
        kinds = self._document.kinds(schema)
        schema = self._document.resolve(schema)
        if type(value) is Chosen:
            return self._chosen(value, schema, path), True
        if walk.STRICT in schema:
            return value, walk.kind_of(value) in kinds
        if "type" not in schema and (alternatives := walk.members(schema)):
            return self._union(value, alternatives, path)
        if walk.kind_of(value) not in kinds:
            value = self._convert(value, schema, kinds)
            if walk.kind_of(value) not in kinds:
                return value, False
        if type(value) is dict:
            return self._object(value, schema, path)
        if type(value) is list:
            mended = [
                self.mend(item, walk.item_schema(schema, at), (*path, at)) for at, item in enumerate(value)
            ]
            changed = any(new is not old for (new, _), old in zip(mended, value, strict=True))
            return [new for new, _ in mended] if changed else value, all(fits for _, fits in mended)
        if type(value) is Rounded and kinds is walk.KINDS and value.is_integer():
            raise refusal(INEXACT, path)
        if (
            type(value) is str
            and schema.get("format") in ("date", "date-time")
            and (day := _DAY.fullmatch(value))
        ):
            if schema["format"] == "date" and day[2]:
                return day[1], True
            if schema["format"] == "date-time" and not day[2] and not self._document.foreign:
                return f"{value}T00:00:00", True
        listed = walk.options(schema)
        return value, listed is None or value is None or any(
            walk.same_json(value, option) for option in listed
        )

    def _convert(self, value: Any, schema: Schema, kinds: frozenset[str]) -> Any:
        if walk.DECIMAL in schema:
            exact = type(value) is int or (type(value) is float and is_exact(value, digits=15))
            return format(Decimal(repr(value)), "f") if exact else value
        read = _unquote(value) if type(value) is str else value
        whole = type(read) is float and math.isfinite(read) and read.is_integer()
        if whole and "number" not in kinds and is_exact(read):
            read = int(read)
        return read if read is not _UNREADABLE and walk.kind_of(read) in kinds else value

    def _object(self, value: dict[str, Any], schema: Schema, path: Path) -> tuple[Any, bool]:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        closed = schema.get("additionalProperties") is False
        mended, fits, changed = {}, True, False
        for key, item in value.items():
            field = walk.property_schema(schema, key)
            optional = key in properties and key not in required and walk.STRICT not in field
            if item is None and optional and "null" not in self._document.kinds(field):
                changed = True
                continue
            mended[key], item_fits = self.mend(item, field, (*path, key))
            fits &= item_fits and (key in properties or not closed)
            changed |= mended[key] is not item
        return mended if changed else value, fits and all(key in mended for key in required)

    def _union(self, value: Any, alternatives: list[Schema], path: Path) -> tuple[Any, bool]:
        readings = []
        for member in alternatives:
            key = id(value), id(member)
            if type(value) not in (dict, list):
                reading = self.mend(value, member, path)
            elif key in self._tried:
                reading = self._tried[key][1]
            else:
                reading = self.mend(value, member, path)
                self._tried[key] = value, reading
            if reading[1] and reading[0] is value:
                return reading
            readings.append(reading)
        fitting = [new for new, fits in readings if fits]
        if fitting:
            agreed = all(walk.same_json(new, fitting[0]) for new in fitting)
            return fitting[0] if agreed else value, agreed
        # Nothing fits. If only one member can be meant, mend what can be, so that only real faults are named.
        meant = [
            new
            for (new, _), member in zip(readings, alternatives, strict=True)
            if walk.kind_of(new) in self._document.kinds(member)
            and (type(new) is not dict or self._document.tags_fit(new, member))
        ]
        return meant[0] if len(meant) == 1 else value, False

    def _chosen(self, chosen: Chosen, schema: Schema, path: Path) -> Chosen:
        member = self._document.member_at(schema, chosen.position)
        return Chosen(chosen.position, self.mend(chosen.value, member, path)[0])


def _unquote(text: str) -> Any:
    """The JSON value inside a string."""
    try:
        return parse(
            text.lower() if text in ("True", "False") else text
        )  # Python's `True` has one reading too.
    except ValueError:
        return _UNREADABLE
