"""Which member of a union is a value for? Validation, repair, errors and the dialects all ask here.

A value is matched by its JSON type, then by listed values, and an object by its keys and tags. No member is
validated to find out, since trying each member of a recursive union takes exponential time.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from toolcast._jsonschema import walk
from toolcast._jsonschema.markers import CHOICE
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema


class Outline(NamedTuple):
    """What an object's top level must be like to fit one member. `Outline()` fits any object.

    `outline` reads one from a JSON Schema. It can be filled from a pydantic core schema as well.
    """

    keys: frozenset[str] = frozenset()
    required: frozenset[str] = frozenset()
    tags: Mapping[str, Collection[Any]] = {}  # The properties that list their values, as a `Literal` does.
    closed: bool = False  # Whether other keys are refused.

    def tags_fit(self, value: dict[str, Any]) -> bool:
        """Whether each tag that was sent has a listed value. Null leaves an optional tag out."""
        for key, listed in self.tags.items():
            if key in value and value[key] not in listed and (value[key] is not None or key in self.required):
                return False
        return True

    def fits(self, value: dict[str, Any]) -> bool:
        keys = value.keys()
        return keys >= self.required and (not self.closed or keys <= self.keys) and self.tags_fit(value)

    def nearness(self, value: dict[str, Any]) -> tuple[int, int, int]:
        """Higher for the member that an object was more likely meant for: by tags, keys, then missing keys."""
        tags = sum(key in value and value[key] in listed for key, listed in self.tags.items())
        missing = sum(key not in value for key in self.required)
        return tags, sum(key in value for key in self.keys), -missing

    def is_disjoint(self, other: "Outline") -> bool:
        """Whether no object fits both."""
        return self._rules_out(other) or other._rules_out(self)

    def _rules_out(self, other: "Outline") -> bool:
        if other.closed and not self.required <= other.keys:
            return True
        shared = (key for key in self.required if key in self.tags and key in other.tags)
        return any(
            all(tag is not None and tag not in other.tags[key] for tag in self.tags[key]) for key in shared
        )


def pick(value: dict[str, Any], outlines: Mapping[int, Outline]) -> list[int]:
    """The positions of the members that an object fits. If it fits none, the nearest, which gives the best error."""
    fitting = [position for position, member in outlines.items() if member.fits(value)]
    return fitting or [max(outlines, key=lambda position: outlines[position].nearness(value))]


def outline(schema: Schema, document: Document) -> Outline:
    """The outline of an object's schema."""
    return document.answer(_outline, schema)


def _outline(schema: Schema, document: Document) -> Outline:
    schema = document.resolve(schema)
    fields = schema.get("properties", {})
    listed = {key: walk.options(document.resolve(walk.as_schema(field))) for key, field in fields.items()}
    return Outline(
        keys=frozenset(fields),
        required=frozenset(schema.get("required", ())),
        tags={key: values for key, values in listed.items() if values is not None},
        closed=schema.get("additionalProperties") is False and "patternProperties" not in schema,
    )


def is_union(schema: Schema) -> bool:
    """Whether a resolved schema is nothing but a choice between members."""
    return "type" not in schema and bool(schema.get("anyOf") or schema.get("oneOf"))


def resembles(value: Any, schema: Schema, document: Document) -> bool:
    """Whether a value's top level fits a schema: its type, any listed values, its keys and its tags."""
    if walk.kind_of(value) not in document.kinds(schema):
        return False
    if value is None:
        return True
    resolved = document.resolve(schema)
    if (listed := walk.options(resolved)) is not None:
        return any(walk.same_json(value, option) for option in listed)
    if walk.members(resolved):
        return any(resembles(value, member, document) for member in document.answer(_innermost, schema))
    return type(value) is not dict or outline(schema, document).fits(value)


class Members:
    """A union's members, made ready to be matched against many values."""

    def __init__(self, members: Sequence[Schema], document: Document) -> None:
        self._members, self._document = members, document
        self._by_kind = {
            kind: [at for at, member in enumerate(members) if kind in document.kinds(member)]
            for kind in walk.KINDS
        }
        self._outlines = {
            at: outline(members[at], document)
            for at in self._by_kind["object"]
            if document.resolve(members[at]).keys().isdisjoint(("anyOf", "oneOf", "enum", "const"))
        }

    def fitting(self, value: Any) -> list[int]:
        """The positions of the members that a value resembles, or of the only one of its JSON type."""
        if len(typed := self._by_kind[walk.kind_of(value)]) < 2:
            return typed
        if type(value) is dict and len(self._outlines) == len(typed):
            return [at for at, member in self._outlines.items() if member.fits(value)]
        return [at for at in typed if resembles(value, self._members[at], self._document)]

    def nearest(self, value: Any) -> list[int]:
        """For a value that fits no member: those of its JSON type, and for an object only the nearest."""
        typed = self._by_kind[walk.kind_of(value)]
        if type(value) is not dict or not typed:
            return typed
        return [max(typed, key=lambda at: _nearness(value, self._members[at], self._document))]


def candidates(value: Any, members: Sequence[Schema], document: Document) -> list[int]:
    """The positions of the members that a value may be meant for."""
    matcher = Members(members, document)
    return matcher.fitting(value) or matcher.nearest(value)


def _nearness(value: dict[str, Any], member: Schema, document: Document) -> tuple[int, int, int]:
    objects = (part for part in flatten(member, document) if not is_union(part))
    return max((outline(part, document).nearness(value) for part in objects), default=(0, 0, 0))


def flatten(schema: Schema, document: Document) -> list[Schema]:
    """A schema and, if it is a union, its members at every depth, all resolved."""
    found = [document.resolve(schema)]
    for part in found:
        inner = map(document.resolve, walk.members(part))
        found += [member for member in inner if all(member is not seen for seen in found)]
    return found


def _innermost(union: Schema, document: Document) -> list[Schema]:
    """The members that are no unions themselves, at every depth. A union may even hold itself."""
    return [member for member in flatten(union, document) if not walk.members(member)]


def overlap(left: Schema, right: Schema, document: Document) -> bool:
    """Whether one value, other than null, could resemble both schemas."""
    shared = (document.kinds(left) & document.kinds(right)) - {"null"}
    if not shared:
        return False
    left, right = document.resolve(left), document.resolve(right)
    for one, other in ((left, right), (right, left)):
        if is_union(one):
            return any(overlap(member, other, document) for member in walk.members(one))
    if (ours := walk.options(left)) is not None and (theirs := walk.options(right)) is not None:
        return any(walk.same_json(a, b) for a in ours for b in theirs)
    return shared != {"object"} or not outline(left, document).is_disjoint(outline(right, document))


def member_at(union: Schema, position: int, document: Document) -> Schema:
    """The subschema for a position in a Python union, which may itself sit inside an optional.

    For a position that no member has, it is the union itself.
    """
    return _member_at(union, position, document) or union


def _member_at(union: Schema, position: int, document: Document) -> Schema:
    alternatives = walk.members(document.resolve(union))
    for member in alternatives:
        if CHOICE in member and member[CHOICE].position == position:
            return member
    inner = (_member_at(member, position, document) for member in alternatives if CHOICE not in member)
    return next(filter(None, inner), {})


class Chosen:
    """A JSON value, with the position of the union member that must receive it."""

    __slots__ = ("position", "value")

    def __init__(self, position: int, value: Any) -> None:
        self.position = position
        self.value = value


def unchoose(value: Any) -> Any:
    """Plain JSON, without any `Chosen`."""
    if type(value) is Chosen:
        return unchoose(value.value)
    if type(value) is list:
        return [unchoose(item) for item in value]
    if type(value) is dict:
        return {key: unchoose(item) for key, item in value.items()}
    return value
