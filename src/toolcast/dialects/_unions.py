"""Keeps a union's members apart, also when two of them look alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from toolcast._schema import walk
from toolcast._schema.walk import Choice, Chosen, Document, Path, Schema
from toolcast.dialects._codecs import Codec, decode_at, encode, locate

if TYPE_CHECKING:
    from toolcast.dialects._rewrite import Rewriter


class Member(NamedTuple):
    neutral: Schema
    wire: Schema
    codec: Codec | None

    @property
    def choice(self) -> Choice | None:
        return self.neutral.get(walk.CHOICE)

    @property
    def plain(self) -> bool:
        return self.choice is None or self.choice.plain


def overlap(left: Schema, right: Schema, document: Document) -> bool:
    """Whether a shallow look could take a value of one schema for a value of the other."""
    shared = (document.kinds(left) & document.kinds(right)) - {"null"}
    if not shared:
        return False
    left, right = document.resolve(left), document.resolve(right)
    for one, other in ((left, right), (right, left)):
        if "type" not in one and walk.members(one):
            return any(overlap(member, other, document) for member in walk.members(one))
    if (ours := walk.options(left)) is not None and (theirs := walk.options(right)) is not None:
        return any(walk.same_json(a, b) for a in ours for b in theirs)
    return shared != {"object"} or not (_excludes(left, right, document) or _excludes(right, left, document))


def _excludes(one: Schema, other: Schema, document: Document) -> bool:
    """Whether a key or a tag that `one` requires rules `other` out."""
    if "properties" not in one or "properties" not in other:
        return False
    for key in one.get("required", ()):
        if key not in other["properties"]:
            if other.get("additionalProperties") is False:
                return True
            continue
        fields = [document.resolve(walk.property_schema(schema, key)) for schema in (one, other)]
        ours, theirs = map(walk.options, fields)
        if ours and theirs and None not in ours and not any(option in theirs for option in ours):
            return True
    return False


class Union(Codec):
    """Picks the member by the shape of what was sent, and tells the validator which one it was."""

    def __init__(self, members: list[Member], rewriter: Rewriter) -> None:
        self._members = members
        self._rewriter = rewriter

    def _sent_as(self, sent: Any) -> tuple[Member | None, bool]:
        """The member that was meant, and whether that is sure."""
        wire = self._rewriter.wire
        kind = walk.kind_of(sent)
        likely = [member for member in self._members if kind in wire.kinds(member.wire)]
        fitting = likely if len(likely) < 2 else [m for m in likely if wire.resembles(sent, m.wire)]
        if fitting:
            return fitting[0], len(fitting) == 1
        if kind != "object":
            return None, False
        # Nothing fits, so this is an error or the neutral form. The nearest member gives the best message.
        shared = [
            (len(sent.keys() & wire.resolve(m.wire).get("properties", {})), m)
            for m in likely
            if wire.tags_fit(sent, m.wire)
        ]
        count, nearest = max(shared, key=lambda pair: pair[0], default=(0, None))
        return nearest if count else None, False

    def decode(self, sent: Any) -> Any:
        member, sure = (None, False) if sent is None else self._sent_as(sent)
        if member is None:
            return sent
        value = decode_at(member.codec, sent)
        return (
            Chosen(member.choice.position, value)
            if self._rewriter.chooses and sure and member.choice
            else value
        )

    def encode(self, value: Any) -> Any:
        if type(value) is Chosen:
            for member in self._members:
                if member.choice and member.choice.position == value.position:
                    return encode(member.codec, value.value)
        plain = walk.unchoose(value)
        neutral = self._rewriter.neutral
        likely = [member for member in self._members if walk.kind_of(plain) in neutral.kinds(member.neutral)]
        fitting = [member for member in likely if _fits(plain, member.neutral, neutral)] or likely
        return encode(fitting[0].codec, value) if fitting else plain

    def locate(self, sent: Any, path: Path) -> Path:
        member = self._sent_as(sent)[0]
        return path if member is None else locate(member.codec, sent, path)


def _fits(value: Any, schema: Schema, document: Document) -> bool:
    """`Document.resembles`, at every depth."""
    if not document.resembles(value, schema):
        return False
    schema = document.resolve(schema)
    if "type" not in schema and walk.members(schema):
        return any(_fits(value, member, document) for member in walk.members(schema))
    if type(value) is dict:
        return all(_fits(item, walk.property_schema(schema, key), document) for key, item in value.items())
    if type(value) is list:
        sized = schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value))
        return sized and all(
            _fits(item, walk.item_schema(schema, at), document) for at, item in enumerate(value)
        )
    return True


class Nullable(Codec):
    """`T | None`: the commonest union, which needs no choosing."""

    def __init__(self, inner: Codec) -> None:
        self._inner = inner

    def decode(self, sent: Any) -> Any:
        return None if sent is None else self._inner.decode(sent)

    def encode(self, value: Any) -> Any:
        return None if value is None else self._inner.encode(value)

    def locate(self, sent: Any, path: Path) -> Path:
        return self._inner.locate(sent, path)
