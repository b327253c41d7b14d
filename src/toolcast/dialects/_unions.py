"""Unions. A member that looks like another travels in a box: an object whose one key names it."""

import itertools
from typing import Any, NamedTuple

from toolcast._caching import cached_property
from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.markers import Choice
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.unions import Chosen, flatten, overlap
from toolcast._jsonschema.walk import Path, Schema, unique
from toolcast.dialects._codecs import (
    Boxed,
    Codec,
    Rewritten,
    Text,
    closed,
    decode_at,
    encode,
    locate,
    only_drop_nulls,
)
from toolcast.dialects._lookalikes import fits, is_plain
from toolcast.dialects._rewriter import Rewriter
from toolcast.dialects._rules import safe_name


class Member(NamedTuple):
    neutral: Schema
    wire: Schema
    codec: Codec | None

    @property
    def choice(self) -> Choice | None:
        return self.neutral.get(markers.CHOICE)


def or_null(schema: Schema) -> Schema:
    annotations: Schema = {key: schema[key] for key in ("description", "default") if key in schema}
    rest = {key: value for key, value in schema.items() if key not in annotations}
    return {
        "anyOf": [*(rest["anyOf"] if rest.keys() == {"anyOf"} else [rest]), {"type": "null"}],
        **annotations,
    }


def rewrite_union(rewriter: Rewriter, alternatives: list[Schema], path: str) -> Rewritten:
    members = [Member(m, *rewriter.rewrite(m, path)) for m in alternatives if m.get("type") != "null"]
    if not members:
        return {"type": "null"}, None
    codec: Codec | None
    if len(members) == 1 and members[0].choice is None:
        schema, codec = members[0].wire, members[0].codec and Nullable(members[0].codec)
    else:
        members = _boxed_where_alike(rewriter, members, path)
        schema = {"anyOf": [member.wire for member in members]}
        # pydantic reads a named tuple from an object too, and so could take another member's value for it.
        named = any(markers.NAMES in shape for m in members for shape in flatten(m.neutral, rewriter.neutral))
        rewriter.chooses_members |= named
        codec = Union(members, rewriter) if named or any(member.codec for member in members) else None
    return or_null(schema) if len(members) < len(alternatives) else schema, codec


def _boxed_where_alike(rewriter: Rewriter, members: list[Member], path: str) -> list[Member]:
    wire = Document(rewriter.wire.root)  # A new one, since definitions are still being added.
    alike: set[int] = set()
    for (a, left), (b, right) in itertools.combinations(enumerate(members), 2):
        typed = not (is_plain(left.neutral) and is_plain(right.neutral))
        if (typed or left.codec or right.codec) and _may_confuse(rewriter, left, right, wire):
            alike |= {a, b}
        rewriter.chooses_members |= typed and overlap(left.neutral, right.neutral, rewriter.neutral)
    if not alike:
        return members
    # A recursive member is not rewritten yet, so its neutral properties count too.
    shapes = [
        shape for m in members for shape in (*flatten(m.wire, wire), *flatten(m.neutral, rewriter.neutral))
    ]
    keys = {key for shape in shapes for key in shape.get("properties", ())}
    unused_key = unique("box", keys)
    any_box = closed({unused_key: {}}, [unused_key])
    boxed = list(members)
    for at, member in enumerate(members):
        # A box is an object too, so an open mapping beside one needs its own.
        if at in alike or (rewriter.is_finished(member.wire) and overlap(member.wire, any_box, wire)):
            key = unique(safe_name(f"as_{_label(member, rewriter.neutral)}"), keys)
            keys.add(key)
            rewriter.note(path, f'a member that looks like another travels as {{"{key}": ...}}')
            boxed[at] = Member(member.neutral, closed({key: member.wire}, [key]), Boxed(key, member.codec))
    return boxed


def _label(member: Member, neutral: Document) -> str:
    if member.choice:
        return member.choice.label
    kind = neutral.resolve(member.neutral).get("type")
    return str(
        member.neutral.get("$ref", "").rpartition("/")[2] or (kind if isinstance(kind, str) else "value")
    )


def _may_confuse(rewriter: Rewriter, left: Member, right: Member, wire: Document) -> bool:
    if rewriter.is_finished(left.wire) and rewriter.is_finished(right.wire):
        return overlap(left.wire, right.wire, wire)
    # A recursive member is not rewritten yet. As a class, it keeps its type and its tags.
    neutral = rewriter.neutral
    ours, other = (right, left) if rewriter.is_finished(left.wire) else (left, right)
    if "properties" not in neutral.resolve(ours.neutral):
        return True
    if "properties" in neutral.resolve(other.neutral) and not isinstance(other.codec, Text):
        return overlap(ours.neutral, other.neutral, neutral)
    return "object" in wire.kinds(other.wire)


class Union(Codec):
    """Picks the member by the shape of what was sent, and tells the validator which one it was."""

    def __init__(self, members: list[Member], rewriter: Rewriter) -> None:
        self._members = members
        self._rewriter = rewriter
        self.only_drops_nulls = only_drop_nulls(*(member.codec for member in members))

    @cached_property
    def _matcher(self) -> unions.Members:
        """Made on first use, since the definitions of the wire schema are complete only by then."""
        return unions.Members([member.wire for member in self._members], self._rewriter.wire)

    def _sent_as(self, sent: Any) -> tuple[Member | None, bool]:
        """The member that was meant, and whether that is sure."""
        if fitting := self._matcher.fitting(sent):
            return self._members[fitting[0]], len(fitting) == 1
        # This is an error, or the form from before the rewrite. The nearest member gives the best message.
        if type(sent) is dict and (nearest := self._matcher.nearest(sent)):
            member = self._members[nearest[0]]
            outline = unions.outline(member.wire, self._rewriter.wire)
            if outline.tags_fit(sent) and not outline.keys.isdisjoint(sent):
                return member, False
        return None, False

    def decode(self, sent: Any) -> Any:
        member, sure = (None, False) if sent is None else self._sent_as(sent)
        if member is None:
            return sent
        value = decode_at(member.codec, sent)
        if not (member.choice and self._rewriter.chooses_members):
            return value
        # Where the validator tries each member, one such as `Any` must not be handed our wrappers.
        return Chosen(member.choice.position, value) if sure else unions.unchoose(value)

    def encode(self, value: Any) -> Any:
        if type(value) is Chosen:
            for member in self._members:
                if member.choice and member.choice.position == value.position:
                    return encode(member.codec, value.value)
        plain = unions.unchoose(value)
        neutral = self._rewriter.neutral
        likely = [member for member in self._members if walk.kind_of(plain) in neutral.kinds(member.neutral)]
        fitting = [member for member in likely if fits(plain, member.neutral, neutral)] or likely
        return encode(fitting[0].codec, value) if fitting else plain

    def locate(self, sent: Any, path: Path) -> Path:
        member = self._sent_as(sent)[0]
        return path if member is None else locate(member.codec, sent, path)


class Nullable(Codec):
    """`T | None`: the commonest union, which needs no choosing."""

    def __init__(self, inner: Codec) -> None:
        self._inner = inner
        self.only_drops_nulls = inner.only_drops_nulls

    def decode(self, sent: Any) -> Any:
        return None if sent is None else self._inner.decode(sent)

    def encode(self, value: Any) -> Any:
        return None if value is None else self._inner.encode(value)

    def locate(self, sent: Any, path: Path) -> Path:
        return self._inner.locate(sent, path)
