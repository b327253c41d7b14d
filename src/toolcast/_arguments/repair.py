"""Mends the arguments that have exactly one reading, guided by the schema. It never guesses.

This module walks objects, arrays and unions. `slips` has the rules for scalars.
"""

import itertools
from collections.abc import Iterator
from typing import Any

from toolcast._arguments.locate import without_secret_keys
from toolcast._arguments.parse import MAX_PROBLEMS, Problem, Refused
from toolcast._arguments.shapes import Shape
from toolcast._arguments.slips import (
    NO,
    RESPELT,
    YES,
    Fit,
    Reading,
    decode,
    has_lost_digits,
    read_scalar,
    respelt_option,
)
from toolcast._arguments.wide_objects import MAX_BAD_KEYS, too_many_bad_keys
from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.refs import Document, named_fields
from toolcast._jsonschema.unions import Chosen
from toolcast._jsonschema.walk import Path

_WRAPPERS = ("arguments", "parameters")
_LONG_ARRAY = 100
_BATCH = 1000


class _Unusable:
    """Stands in for a value that must be refused without being validated."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


# Written out again, such a number could pass for exact.
_LOST_DIGITS = _Unusable("this number has more digits than a JSON number keeps; send it as a string")
_LEFT_OUT: Any = object()


def repair(arguments: Any, document: Document) -> Any:
    """A mended copy of parsed arguments. What cannot be mended is mostly left for the validator to refuse."""
    mender = _Mender(document)
    arguments = mender.mend_root(arguments, document.answer(Shape, document.root))
    if mender.unusable and (problems := list(itertools.islice(_unusable_in(arguments), MAX_PROBLEMS))):
        raise Refused([(without_secret_keys(path, document), reason) for path, reason in problems])
    return arguments


class _Mender:
    """Mends one call's arguments. It changes nothing in place."""

    __slots__ = ("_decoded", "_document", "_open_unions", "_tried", "unusable")

    def __init__(self, document: Document) -> None:
        self.unusable = 0  # How many stand-ins were made. A union may since have dropped them.
        self._document = document
        # Within a union, no value is read twice under the same members. Recursive ones would take exponential time.
        self._open_unions = 0
        self._tried: dict[tuple[int, Any], tuple[Any, Reading]] = {}
        self._decoded: dict[str, Any] = {}

    def mend_root(self, arguments: Any, root: Shape) -> Any:
        """Mend a whole call, which may have come inside `{"arguments": ...}`."""
        arguments, fit = self.mend(arguments, root)
        if (
            type(arguments) is not dict
            or len(arguments) != 1
            or (key := next(iter(arguments))) not in _WRAPPERS
        ):
            return arguments
        parts = unions.flatten(root.schema, self._document)
        names = {name for part in parts for name in part.get("properties", ())}
        inner = decode(arguments[key]) if type(arguments[key]) is str else arguments[key]
        if key in names or type(inner) is not dict:
            return arguments
        # A schema that says nothing of other keys allows the wrapper, and the tool would run on its defaults.
        is_meant = "additionalProperties" not in root.schema and not names.isdisjoint(inner)
        return self.mend(inner, root)[0] if is_meant or not fit else arguments

    def mend(self, value: Any, shape: Shape) -> Reading:
        cls = type(value)
        if cls in shape.fitting_types:
            return value, YES
        if cls is Chosen:
            member = shape.of(unions.member_at(shape.schema, value.position, self._document))
            return Chosen(value.position, self.mend(value.value, member)[0]), YES
        if isinstance(value, float) and has_lost_digits(value, shape, self._document.foreign):
            self.unusable += 1
            return _LOST_DIGITS, NO
        unusable = self.unusable
        if shape.is_union:
            reading = self._union(value, shape)
        elif cls in shape.containers:
            reading = self._object(value, shape) if cls is dict else self._array(value, shape)
        elif cls is dict and markers.NAMES in shape.schema:  # pydantic takes a named tuple by its names too.
            reading = self._object(value, shape.of(self._document.answer(named_fields, shape.schema)))
        else:
            reading = read_scalar(value, shape, self._decode_once if self._open_unions else decode)
            if type(reading[0]) in shape.containers:
                reading = self.mend(reading[0], shape)
        # Nothing strict is repaired, but it may hold what must not reach the validator.
        if shape.is_strict and not (self.unusable > unusable and any(_unusable_in(reading[0]))):
            return value, YES if walk.kind_of(value) in shape.kinds else NO
        return reading

    def _decode_once(self, text: str) -> Any:
        """So that each member of a union gets the same object, by which `_tried` knows it."""
        if text not in self._decoded:
            self._decoded[text] = decode(text)
        return self._decoded[text]

    def _array(self, value: list[Any], shape: Shape) -> Reading:
        if len(items := shape.items) == 1:
            types = set(map(type, value)) - items[0].fitting_types
            if not types:
                return value, YES
            if len(value) > _LONG_ARRAY and types.isdisjoint((dict, list, Chosen)):
                return self._scalars(value, items[0], types)
        last, mended, fit = len(items) - 1, value, YES
        for at, item in enumerate(value):
            field, new = items[at if at < last else last], item
            if item is None and markers.NAMES in shape.schema and "null" not in field.kinds:
                new = field.schema.get("default")  # A named tuple's fields may have defaults.
            new, item_fit = self.mend(new, field)
            fit = item_fit if item_fit < fit else fit
            if new is not item:
                mended = value.copy() if mended is value else mended
                mended[at] = new
        return mended, fit

    def _scalars(self, value: list[Any], item_shape: Shape, types: set[type]) -> Reading:
        """A long array of scalars, where those of `types` may need repair. Equal ones in a batch are read once."""
        mended, fit, changed = [], YES, False
        for start in range(0, len(value), _BATCH):
            batch = sent = value[start : start + _BATCH]
            for cls in types:  # One at a time, since 1, 1.0 and True are one key to Python.
                changes = {}
                for item in {item for item in sent if type(item) is cls}:
                    new, item_fit = self.mend(item, item_shape)
                    fit = item_fit if item_fit < fit else fit
                    if new is not item:
                        changes[item], changed = new, True
                pairs = zip(sent, batch, strict=True)
                batch = [changes.get(item, item) if type(item) is cls else new for item, new in pairs]
            mended += batch
        return mended if changed else value, fit

    def _object(self, value: dict[str, Any], shape: Shape) -> Reading:
        mended = _with_listed_keys(value, shape.listed_keys) if shape.listed_keys else value
        fields, fit, bad_keys, changes = shape.fields, YES if mended is value else RESPELT, 0, {}
        for key, item in mended.items():
            field = fields.get(key) or shape.undeclared_field(key)
            if field is None:
                new, item_fit = item, NO
            elif type(item) in field.fitting_types:
                continue
            elif (item is None or item == "") and key in fields:
                new, item_fit = self._blank(item, field, shape.other_names.get(key, key) in shape.required)
            else:
                new, item_fit = self.mend(item, field)
            if new is not item:
                changes[key] = new
            fit = item_fit if item_fit < fit else fit
            # pydantic stops at the first bad entry of a mapping, but keeps an error for each bad key of a class.
            if not item_fit and "properties" in shape.schema and (bad_keys := bad_keys + 1) > MAX_BAD_KEYS:
                self.unusable += 1
                return _Unusable(too_many_bad_keys(shape.schema, self._document)), NO
        if changes:
            mended = mended | changes
            for key, new in changes.items():
                if new is _LEFT_OUT:
                    del mended[key]
        sent = {shape.other_names.get(key, key) for key in mended} if shape.other_names else mended.keys()
        return mended, fit if sent >= shape.required else NO

    def _blank(self, item: str | None, field: Shape, required: bool) -> Reading:
        """Null or "" for a field. Where it can be no value of an optional field, it means that there is none."""
        new, fit = self.mend(item, field)
        if fit or field.is_strict:
            return new, fit
        if item is None:
            return (item, NO) if required else (_LEFT_OUT, YES)
        defaults_to_null = "null" in field.kinds and field.schema.get("default", 0) is None
        return (None, RESPELT) if defaults_to_null else (item, NO)

    def _union(self, value: Any, union: Shape) -> Reading:
        self._open_unions += 1
        if (tried := self._tried.get(key := (id(value), union.members_key))) is None:
            # The value is kept too, so that no other gets its id.
            tried = self._tried[key] = value, self._best_member(value, union.members)
        self._open_unions -= 1
        if not self._open_unions:
            self._tried.clear()
            self._decoded.clear()
        return tried[1]

    def _best_member(self, value: Any, members: list[Shape]) -> Reading:
        if type(value) is dict:  # Where its tag names some members, the others need no look.
            objects = [member for member in members if "object" in member.kinds]
            if len(objects) > 1:
                members = [member for member in objects if self._tags_fit(value, member)] or members
        readings = []
        for member in members:
            if (reading := self.mend(value, member))[0] is value and reading[1]:
                return reading
            readings.append(reading)
        if best := max(fit for _, fit in readings):
            return _agreed(value, [new for new, fit in readings if fit is best], best)
        return self._nearest(value, members, [new for new, _ in readings]), NO

    def _nearest(self, value: Any, members: list[Shape], mended: list[Any]) -> Any:
        """For a value that fits no member. It is mended for the one that is meant, so only real faults are named."""
        meant = [
            new
            for new, member in zip(mended, members, strict=True)
            if walk.kind_of(new) in member.kinds and (type(new) is not dict or self._tags_fit(new, member))
        ]
        if len(meant) == 1 and _Unusable not in map(type, mended):
            return meant[0]
        if self.unusable:
            return next((new for new in [*meant, *mended] if any(_unusable_in(new))), value)
        return value

    def _tags_fit(self, value: dict[str, Any], member: Shape) -> bool:
        return unions.outline(member.schema, self._document).tags_fit(value)


def _agreed(value: Any, readings: list[Any], fit: Fit) -> Reading:
    """The reading on which the members that fit agree. If they differ, to pick one would be a guess."""
    # To JSON Schema 3.0 is an integer already, so that reading is no guess.
    readings = [new for new in readings if type(value) is float and type(new) is int] or readings
    agreed = all(walk.same_json(new, readings[0]) for new in readings[1:])
    return (readings[0], fit) if agreed else (value, NO)


def _with_listed_keys(mapping: dict[str, Any], keys: Shape) -> dict[str, Any]:
    """A mapping with each key spelt as its option is, unless that would make two entries one."""
    listed = set(map(walk.key_text, keys.options or ()))
    if mapping.keys() <= listed or len(mapping) > len(listed):
        return mapping
    options = ([] if key in listed else respelt_option(key, keys) for key in mapping)
    names = (
        walk.key_text(option[0]) if option else key for key, option in zip(mapping, options, strict=True)
    )
    respelt = dict(zip(names, mapping.values(), strict=True))
    return respelt if len(respelt) == len(mapping) and respelt.keys() <= listed else mapping


def _unusable_in(value: Any, path: Path = ()) -> Iterator[Problem]:
    if type(value) is _Unusable:
        yield path, value.reason
    elif type(value) is Chosen:
        yield from _unusable_in(value.value, path)
    elif type(value) in (dict, list):
        for step, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) in (_Unusable, Chosen, dict, list):
                yield from _unusable_in(item, (*path, step))
