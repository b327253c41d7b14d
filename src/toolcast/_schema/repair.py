"""Mends the arguments that have exactly one reading, guided by the schema. It never guesses."""

import itertools
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from toolcast._schema import walk
from toolcast._schema.parse import MAX_PROBLEMS, Problem, Refused, RoundedInteger, is_exact, parse
from toolcast._schema.walk import Chosen, Document, Path, Schema

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)([T ]00:00(:00(\.0+)?)?)?")
_JSON_START = re.compile(r"\s*(?:[-\d{\[\"\ufeff]|true|false|null|True|False)")
_TYPES = {"null": type(None), "boolean": bool, "integer": int, "number": float, "string": str}
_NEEDS_A_LOOK = ("enum", "const", "format", "anyOf", "oneOf")
# Stands for a number that lost digits where they matter. Written out again, it could pass for exact.
_INEXACT = object()

Reading = tuple[Any, bool]  # A value, itself if nothing changed, and whether it now has the schema's shape.


def repair(value: Any, document: Document) -> Any:
    """A mended copy of parsed arguments. What cannot be mended is left for the validator to refuse."""
    mender = _Mender(document)
    value = mender.mend(value, document.root)[0]
    if mender.met_inexact and (paths := list(itertools.islice(_inexact_paths(value, ()), MAX_PROBLEMS))):
        text = "this number has more digits than a JSON number keeps; send it as a string"
        raise Refused([Problem(path, text) for path in paths])
    return value


class _Mender:
    def __init__(self, document: Document) -> None:
        self.met_inexact = False
        self._document = document
        self._settled: dict[int, set[type]] = {}
        # Without this, look-alike members of a recursive union would cost exponential time.
        self._tried: dict[tuple[int, int], tuple[Any, Reading]] = {}

    def mend(self, value: Any, schema: Schema) -> Reading:
        if type(value) in self._settled.get(id(schema), ()):
            return value, True
        given, kinds = schema, self._document.kinds(schema)
        schema = self._document.resolve(schema)
        if type(value) is Chosen:
            member = self._document.member_at(schema, value.position)
            return Chosen(value.position, self.mend(value.value, member)[0]), True
        if isinstance(value, float) and self._is_inexact(value, schema, kinds):
            self.met_inexact = True
            return _INEXACT, False
        if walk.STRICT in schema:
            return value, walk.kind_of(value) in kinds
        if "type" not in schema and (alternatives := walk.members(schema)):
            return self._union(value, alternatives)
        if type(value) is dict and walk.NAMES in schema:  # pydantic takes a named tuple by its names too.
            return self._object(value, named_fields(schema))
        if walk.kind_of(value) not in kinds:
            value = _convert(value, schema, kinds)
            if walk.kind_of(value) not in kinds:
                return value, False
        if type(value) is dict:
            return self._object(value, schema)
        if type(value) is list:
            return self._array(value, schema)
        if given and len(kinds) < 3 and schema.keys().isdisjoint(_NEEDS_A_LOOK):
            self._settled[id(given)] = {cls for kind, cls in _TYPES.items() if kind in kinds}
        elif type(value) is str and schema.get("format") in ("date", "date-time"):
            return self._day(value, schema["format"]), True
        listed = walk.options(schema)
        return value, listed is None or value is None or any(walk.same_json(value, o) for o in listed)

    def _is_inexact(self, number: float, schema: Schema, kinds: frozenset[str]) -> bool:
        if kinds is walk.KINDS or not math.isfinite(number):
            return type(number) is RoundedInteger
        if "number" in kinds:
            # Others advertise a Decimal as "a number or a string".
            is_decimal = self._document.foreign and kinds - {"null"} == {"integer", "number", "string"}
            return is_decimal and not is_exact(number, 15)
        if "integer" in kinds and number.is_integer():
            return not is_exact(number)
        return any(walk.DECIMAL in part for part in (schema, *walk.members(schema))) and not is_exact(
            number, 15
        )

    def _day(self, text: str, form: str) -> str:
        """A day where a moment is wanted means its midnight, and the other way round."""
        if (day := _DAY.fullmatch(text)) is None or self._document.foreign:
            return text
        if form == "date":
            return day[1] if day[2] else text
        return text if day[2] else f"{text}T00:00:00"

    def _array(self, value: list[Any], schema: Schema) -> Reading:
        if walk.NAMES in schema and None in value:  # A named tuple's fields may have defaults.
            value = [self._or_default(item, walk.item_schema(schema, at)) for at, item in enumerate(value)]
        fixed = len(schema.get("prefixItems") or ()) or isinstance(schema.get("items"), list) * len(value)
        rest = walk.item_schema(schema, fixed)
        mended, fits, changed = [], True, False
        for at, item in enumerate(value):
            new, item_fits = self.mend(item, walk.item_schema(schema, at) if at < fixed else rest)
            mended.append(new)
            fits &= item_fits
            changed |= new is not item
        return mended if changed else value, fits

    def _or_default(self, item: Any, field: Schema) -> Any:
        return field.get("default") if item is None and "null" not in self._document.kinds(field) else item

    def _object(self, value: dict[str, Any], schema: Schema) -> Reading:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        mended, fits = value, True
        for key, item in value.items():
            field = properties.get(key)
            if type(item) in self._settled.get(id(field), ()):
                continue
            if field is None and schema.get("additionalProperties") is False:
                fits = False
                continue
            field = walk.property_schema(schema, key)
            omissible = (
                item is None and key in properties and key not in required and walk.STRICT not in field
            )
            omitted = omissible and "null" not in self._document.kinds(field)
            new, item_fits = (None, True) if omitted else self.mend(item, field)
            fits &= item_fits
            if omitted or new is not item:
                mended = dict(value) if mended is value else mended
                mended[key] = new
                if omitted:
                    del mended[key]
        return mended, fits and all(map(mended.__contains__, required))

    def _union(self, value: Any, alternatives: list[Schema]) -> Reading:
        if type(value) is dict:  # Where its tag names some members, the others need no look.
            objects = [member for member in alternatives if "object" in self._document.kinds(member)]
            if len(objects) > 1:
                alternatives = [m for m in objects if self._document.tags_fit(value, m)] or alternatives
        readings = []
        for member in alternatives:
            if type(value) not in (dict, list):
                reading = self.mend(value, member)
            elif (key := (id(value), id(member))) in self._tried:
                reading = self._tried[key][1]
            else:
                reading = self.mend(value, member)
                self._tried[key] = value, reading
            if reading[1] and reading[0] is value:
                return reading
            readings.append(reading)
        if fitting := [new for new, fits in readings if fits]:
            # To JSON Schema 3.0 is an integer already, so that reading is no guess.
            fitting = [new for new in fitting if type(value) is float and type(new) is int] or fitting
            agreed = all(walk.same_json(new, fitting[0]) for new in fitting)
            return fitting[0] if agreed else value, agreed
        # Nothing fits. If only one member can be meant, mend what can be, so that only real faults are named.
        meant = [
            new
            for (new, _), member in zip(readings, alternatives, strict=True)
            if walk.kind_of(new) in self._document.kinds(member)
            and (type(new) is not dict or self._document.tags_fit(new, member))
        ]
        if len(meant) > 1 and self.met_inexact:
            meant = [new for new in meant if any(_inexact_paths(new, ()))][:1]
        return meant[0] if len(meant) == 1 else value, False


def named_fields(schema: Schema) -> Schema:
    """A named tuple's schema as an object's."""
    names = schema[walk.NAMES]
    properties = dict(zip(names, schema.get("prefixItems", ()), strict=False))
    return {
        "properties": properties,
        "required": names[: schema.get("minItems", 0)],
        "additionalProperties": False,
    }


def _convert(value: Any, schema: Schema, kinds: frozenset[str]) -> Any:
    """The value as one of the wanted JSON types, if it plainly is one."""
    if walk.DECIMAL in schema:
        return format(Decimal(repr(value)), "f") if type(value) is int or is_exact(value, 15) else value
    read = value
    if type(value) is str and _JSON_START.match(value):
        try:
            read = parse(value.lower() if value in ("True", "False") else value)
        except ValueError:
            return value
    if "number" not in kinds and is_exact(read) and read.is_integer():
        read = int(read)
    return read if walk.kind_of(read) in kinds else value


def _inexact_paths(value: Any, path: Path) -> Iterator[Path]:
    if value is _INEXACT:
        yield path
    elif type(value) is Chosen:
        yield from _inexact_paths(value.value, path)
    elif type(value) in (dict, list):
        for step, item in value.items() if type(value) is dict else enumerate(value):
            yield from _inexact_paths(item, (*path, step))
