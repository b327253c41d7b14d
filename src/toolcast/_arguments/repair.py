"""Mends the arguments that have exactly one reading, guided by the schema. It never guesses."""

import itertools
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any

from toolcast._arguments.parse import MAX_PROBLEMS, Refused, RoundedInteger, parse
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.numbers import is_exact
from toolcast._jsonschema.refs import Document, named_fields
from toolcast._jsonschema.unions import Chosen
from toolcast._jsonschema.walk import Path, Schema

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)([T ]00:00(:00(\.0+)?)?)?")
_JSON_START = re.compile(r"\s*(?:[-\d{\[\"\ufeff]|true|false|null|True|False)")
_TYPES = {"null": type(None), "boolean": bool, "integer": int, "number": float, "string": str}
# Stands for a number that lost digits where they matter. Written out again, it could pass for exact.
_INEXACT = object()

Reading = tuple[Any, bool]  # A value, itself if nothing changed, and whether it now has the schema's shape.


def repair(value: Any, document: Document) -> Any:
    """A mended copy of parsed arguments. What cannot be mended is left for the validator to refuse."""
    mender = _Mender(document)
    value = mender.mend(value, document.answer(_Shape, document.root))[0]
    if mender.met_inexact and (paths := list(itertools.islice(_inexact_paths(value, ()), MAX_PROBLEMS))):
        text = "this number has more digits than a JSON number keeps; send it as a string"
        raise Refused([(path, text) for path in paths])
    return value


class _Shape:
    """What repair asks of one schema, worked out once. Its parts are made when needed, as they may be cyclic."""

    def __init__(self, schema: Schema, document: Document) -> None:
        self._document = document
        self.kinds = document.kinds(schema)
        self.schema = schema = document.resolve(schema)
        self.options = walk.options(schema)
        self.is_strict = markers.STRICT in schema
        self.is_union = "type" not in schema and bool(walk.members(schema))
        self.required = frozenset(schema.get("required", ()))
        self.sound = self._sound_types()
        opens = not (self.is_strict or self.is_union)
        self.containers = {cls for cls in (dict, list) if opens and walk.kind_of(cls()) in self.kinds}

    def _sound_types(self) -> frozenset[type]:
        """The scalar types of which every value fits as it stands."""
        if self.is_union:
            members = map(self.of, walk.members(self.schema))  # In a cycle, one is None.
            sound = frozenset[type]().union(*(member.sound for member in members if member))
        elif self.options is None:
            sound = frozenset(cls for kind, cls in _TYPES.items() if kind in self.kinds)
        else:
            return frozenset()
        if self.schema.get("format") in ("date", "date-time"):
            sound -= {str}
        return sound - {float} if "string" in self.kinds else sound  # It may be meant for a Decimal.

    def of(self, schema: Any) -> "_Shape":
        return self._document.answer(_Shape, walk.as_schema(schema))

    @cached_property
    def members(self) -> list["_Shape"]:
        return [*map(self.of, walk.members(self.schema))]

    @cached_property
    def fields(self) -> dict[str, "_Shape"]:
        return {name: self.of(field) for name, field in self.schema.get("properties", {}).items()}

    @cached_property
    def other_fields(self) -> "_Shape | None":
        others = self.schema.get("additionalProperties")
        return None if others is False else self.of(others)

    @cached_property
    def items(self) -> list["_Shape"]:
        """The shape of each item. The last is for all that follow, too."""
        items = self.schema.get("items")
        fixed = len(items if isinstance(items, list) else self.schema.get("prefixItems", ()))
        return [self.of(walk.item_schema(self.schema, at)) for at in range(fixed + 1)]


class _Mender:
    __slots__ = ("_document", "_tried", "met_inexact")

    def __init__(self, document: Document) -> None:
        self.met_inexact = False
        self._document = document
        # Without this, look-alike members of a recursive union would cost exponential time.
        self._tried: dict[tuple[int, _Shape], tuple[Any, Reading]] = {}

    def mend(self, value: Any, shape: _Shape) -> Reading:
        cls = type(value)
        if cls in shape.containers:
            return self._object(value, shape) if cls is dict else self._array(value, shape)
        if cls in shape.sound:
            return value, True
        schema, kinds = shape.schema, shape.kinds
        if cls is Chosen:
            member = shape.of(self._document.member_at(schema, value.position))
            return Chosen(value.position, self.mend(value.value, member)[0]), True
        if isinstance(value, float) and self._is_inexact(value, shape):
            self.met_inexact = True
            return _INEXACT, False
        if shape.is_strict:
            return value, walk.kind_of(value) in kinds
        if shape.is_union:
            return self._union(value, shape.members)
        if cls is dict and markers.NAMES in schema:  # pydantic takes a named tuple by its names too.
            return self._object(value, shape.of(self._document.answer(named_fields, schema)))
        if walk.kind_of(value) not in kinds:
            value = _convert(value, schema, kinds)
            if walk.kind_of(value) not in kinds:
                return value, False
        if type(value) in shape.containers:
            return self.mend(value, shape)
        if type(value) is str and schema.get("format") in ("date", "date-time"):
            return self._day(value, schema["format"]), True
        listed = shape.options
        return value, listed is None or value is None or any(walk.same_json(value, o) for o in listed)

    def _is_inexact(self, number: float, shape: _Shape) -> bool:
        kinds = shape.kinds
        if kinds == walk.KINDS or not math.isfinite(number):
            return type(number) is RoundedInteger
        if "number" in kinds:
            # Others advertise a Decimal as "a number or a string".
            is_decimal = self._document.foreign and kinds - {"null"} == {"integer", "number", "string"}
            return is_decimal and not is_exact(number, 15)
        if "integer" in kinds and number.is_integer():
            return not is_exact(number)
        is_decimal = any(markers.DECIMAL in part.schema for part in (shape, *shape.members))
        return is_decimal and not is_exact(number, 15)

    def _day(self, text: str, form: str) -> str:
        """A day where a moment is wanted means its midnight, and the other way round."""
        if (day := _DAY.fullmatch(text)) is None or self._document.foreign:
            return text
        if form == "date":
            return day[1] if day[2] else text
        return text if day[2] else f"{text}T00:00:00"

    def _array(self, value: list[Any], shape: _Shape) -> Reading:
        items = shape.items
        if len(items) == 1 and items[0].sound.issuperset(map(type, value)):
            return value, True
        last, mended, fits = len(items) - 1, value, True
        for at, item in enumerate(value):
            field, new = items[at if at < last else last], item
            if item is None and markers.NAMES in shape.schema and "null" not in field.kinds:
                new = field.schema.get("default")  # A named tuple's fields may have defaults.
            new, item_fits = self.mend(new, field)
            fits &= item_fits
            if new is not item:
                mended = value.copy() if mended is value else mended
                mended[at] = new
        return mended, fits

    def _object(self, value: dict[str, Any], shape: _Shape) -> Reading:
        fields, mended, fits = shape.fields, value, True
        for key, item in value.items():
            if (field := fields.get(key) or shape.other_fields) is None:
                fits = False
                continue
            if type(item) in field.sound:
                continue
            omissible = item is None and key in fields and key not in shape.required and not field.is_strict
            omitted = omissible and "null" not in field.kinds
            new, item_fits = (None, True) if omitted else self.mend(item, field)
            fits &= item_fits
            if omitted or new is not item:
                mended = value.copy() if mended is value else mended
                mended[key] = new
                if omitted:
                    del mended[key]
        return mended, fits and mended.keys() >= shape.required

    def _union(self, value: Any, alternatives: list[_Shape]) -> Reading:
        tags_fit = self._document.tags_fit
        if type(value) is dict:  # Where its tag names some members, the others need no look.
            objects = [member for member in alternatives if "object" in member.kinds]
            if len(objects) > 1:
                alternatives = [m for m in objects if tags_fit(value, m.schema)] or alternatives
        readings = []
        for member in alternatives:
            if type(value) not in (dict, list):
                reading = self.mend(value, member)
            elif (key := (id(value), member)) in self._tried:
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
            if walk.kind_of(new) in member.kinds and (type(new) is not dict or tags_fit(new, member.schema))
        ]
        if len(meant) > 1 and self.met_inexact:
            meant = [new for new in meant if any(_inexact_paths(new, ()))][:1]
        return meant[0] if len(meant) == 1 else value, False


def _convert(value: Any, schema: Schema, kinds: frozenset[str]) -> Any:
    """The value as one of the wanted JSON types, if it plainly is one."""
    if markers.DECIMAL in schema:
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
