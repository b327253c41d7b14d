"""Walks an old and a new schema side by side, and says where they differ.

A change is marked breaking if, taken alone, it may refuse an argument. `_verdict` has the last word.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from toolcast._jsonschema import unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast.cli._shapes import Shapes, literal
from toolcast.cli.diff._change import Change, changed
from toolcast.cli.diff._keywords import constraint_changes, keyword_changes, within_constraints

_MOST_PLACES = 8  # A shared type can be reached by exponentially many paths. This many are reported.


def differences(old: Schema, new: Schema, *, result: bool) -> list[Change]:
    return list(dict.fromkeys(_Comparison(old, new, result).subschemas(old, new, "")))


class _Comparison:
    def __init__(self, old: Schema, new: Schema, result: bool) -> None:
        self._old, self._new = Document(old, foreign=True), Document(new, foreign=True)
        self._result = result
        self._verb = "returns" if result else "accepts"
        self._visits = Counter[tuple[int, int]]()
        self._inside: set[tuple[int, int]] = set()
        self._inside_objects: set[tuple[int, int]] = set()

    def subschemas(self, old: Any, new: Any, path: str) -> Iterator[Change]:
        pair = id(old), id(new)
        if (
            pair in self._inside
            or self._visits[pair] >= _MOST_PLACES
            or (isinstance(old, bool) and old is new)
        ):
            return
        self._visits[pair] += isinstance(old, dict) or isinstance(new, dict)
        self._inside.add(pair)
        olds, news = self._old.answer(_members, _as_dict(old)), self._new.answer(_members, _as_dict(new))
        yield from self._types(old, new, olds, news, path)
        yield from self._listed_values(olds, news, path)
        yield from self._unions(olds, news, path)
        self._inside.remove(pair)

    def _types(
        self, old: Any, new: Any, olds: list[Schema], news: list[Schema], path: str
    ) -> Iterator[Change]:
        before, after = _kinds(_unlisted(olds), self._old), _kinds(_unlisted(news), self._new)
        gained = (after - before) | (_kinds(news, self._new) - _kinds(olds, self._old))
        breaking = bool(gained if self._result else before - after)
        if breaking or before != after:
            was, now = Shapes(self._old.root).type(old), Shapes(self._new.root).type(new)
            yield Change(path, changed("type", was, now), breaking)

    def _listed_values(self, olds: list[Schema], news: list[Schema], path: str) -> Iterator[Change]:
        if lost := _missing_values(olds, news, self._new):
            yield Change(path, f"no longer {self._verb} {lost}", not self._result)
        if gained := _missing_values(news, olds, self._old):
            yield Change(path, f"now also {self._verb} {gained}", False)

    def _unions(self, olds: list[Schema], news: list[Schema], path: str) -> Iterator[Change]:
        """Compares each member with the one that takes its values now. Any other schema is its only member."""
        partners = [_partner(member, olds, self._old, news, self._new) for member in olds]
        for old, new in zip(olds, partners, strict=True):
            if new is None:
                continue
            if len(olds) + len(news) > 2 and (tag := _other_tag(old, self._old, new, self._new)):
                yield Change(f"{path}.{tag[0]}", f"no longer {self._verb} {tag[1]}", not self._result)
            else:
                yield from self._member(old, new, path)
        for new in news:
            if not any(new is partner for partner in partners):
                yield from self._added_member(new, _partner(new, news, self._new, olds, self._old), path)

    def _added_member(self, new: Schema, nearest: Schema | None, path: str) -> Iterator[Change]:
        if nearest is None or walk.options(new) is not None:
            return  # A new type or listed value, which is reported as that.
        if tag := _other_tag(new, self._new, nearest, self._old):
            yield Change(f"{path}.{tag[0]}", f"now also {self._verb} {tag[1]}", False)
        else:
            holds_other_types = "items" in new or isinstance(new.get("additionalProperties"), dict)
            text = f"now also {self._verb} another {Shapes(self._new.root).type(new)}"
            yield Change(path, text, self._result and holds_other_types)

    def _member(self, old: Schema, new: Schema, path: str) -> Iterator[Change]:
        kinds = self._old.kinds(old) & self._new.kinds(new)
        changes = [*keyword_changes(old, new, path)]
        if walk.options(old) is None and walk.options(new) is None:
            changes += constraint_changes(old, new, kinds, path)
        for change in changes:
            yield change._replace(breaking=change.breaking and not self._result)
        if "array" in kinds:
            yield from self._items(old, new, path)
        # Each reference to a type resolves to a new dict, but they all hold the same `properties`.
        fields = id(old.get("properties", old)), id(new.get("properties", new))
        if "object" in kinds and fields not in self._inside_objects:
            self._inside_objects.add(fields)
            yield from self._fields(old, new, path)
            yield from self._other_keys(old, new, path)
            self._inside_objects.remove(fields)
        if "contentSchema" in new:
            inside = self.subschemas(
                old.get("contentSchema", True), new["contentSchema"], f"{path} (as JSON)"
            )
            yield from (change._replace(beyond_schema=True) for change in inside)

    def _items(self, old: Schema, new: Schema, path: str) -> Iterator[Change]:
        first_old, first_new = old.get("prefixItems", []), new.get("prefixItems", [])
        named = max(len(first_old), len(first_new))
        for index in range(int(min(named + 1, *(side.get("maxItems", named + 1) for side in (old, new))))):
            yield from self.subschemas(
                first_old[index] if index < len(first_old) else old.get("items", True),
                first_new[index] if index < len(first_new) else new.get("items", True),
                f"{path}[{index if index < named else ''}]",
            )

    def _fields(self, old: Schema, new: Schema, path: str) -> Iterator[Change]:
        before, after = old.get("properties", {}), new.get("properties", {})
        was_required, is_required = set(old.get("required", ())), set(new.get("required", ()))
        for name in before | after:
            field = f"{path}.{name}"
            if name not in after:
                yield Change(field, "field removed", True, True)
            elif name in before:
                yield from self.subschemas(before[name], after[name], field)
                if name in was_required ^ is_required:
                    needed = name in is_required
                    yield Change(
                        field, "now required" if needed else "no longer required", needed and not self._result
                    )
            elif self._result:
                yield Change(field, "new field", False)
            elif name in is_required:
                yield Change(field, "new required field", True)
            elif (free := old.get("additionalProperties", True)) is not False and any(
                change.breaking for change in self.subschemas(free, after[name], field)
            ):
                yield Change(field, "new field, whose name could hold other values before", True)
            else:
                yield Change(field, "new optional field", False)

    def _other_keys(self, old: Schema, new: Schema, path: str) -> Iterator[Change]:
        before, after = (side.get("additionalProperties", True) for side in (old, new))
        if after is False and before is not False:
            yield Change(path, f"no longer {self._verb} keys other than its fields", not self._result)
        elif before is False and after is not False:
            yield Change(path, f"now also {self._verb} keys other than its fields", False)
        else:
            yield from self.subschemas(before, after, f"{path}.*")
        before, after = (side.get("patternProperties", {}) for side in (old, new))
        if before.keys() != after.keys():
            text = changed("key patterns", ", ".join(before) or None, ", ".join(after) or None)
            yield Change(path, text, not self._result)
        for pattern in filter(after.__contains__, before):
            yield from self.subschemas(before[pattern], after[pattern], f"{path}.*")
        if "propertyNames" in old or "propertyNames" in new:
            before, after = (side.get("propertyNames", _ANY_KEY) for side in (old, new))
            yield from self.subschemas(before, after, f"{path} (keys)")


_ANY_KEY: Schema = {"type": "string"}
_NOTHING: Schema = {"enum": []}


def _as_dict(schema: Any) -> Schema:
    return _NOTHING if schema is False else walk.as_schema(schema)


def _members(schema: Schema, document: Document) -> list[Schema]:
    """A union's members, each with the union's own keywords. Any other schema is its only member."""
    whole, *parts = unions.flatten(schema, document)
    shared = {key: value for key, value in whole.items() if key not in ("anyOf", "oneOf")}
    return [walk.merge(part, shared) for part in parts if not walk.members(part)] or [whole]


def _unlisted(members: list[Schema]) -> list[Schema]:
    return [member for member in members if walk.options(member) is None]


def _kinds(members: list[Schema], document: Document) -> frozenset[str]:
    return frozenset().union(*map(document.kinds, members))


def _missing_values(members: list[Schema], others: list[Schema], document: Document) -> str:
    """The values that `members` list, and that `others` neither list nor allow."""
    listed = {literal(value) for other in others for value in walk.options(other) or ()}
    values = {literal(value): value for member in members for value in walk.options(member) or ()}
    unlisted = _unlisted(others)
    return ", ".join(
        text
        for text, value in values.items()
        if text not in listed
        and not any(
            walk.kind_of(value) in document.kinds(other) and within_constraints(value, other)
            for other in unlisted
        )
    )


def _partner(
    member: Schema, members: list[Schema], home: Document, others: list[Schema], document: Document
) -> Schema | None:
    """The member of the other union that a value of this one, which is among `members`, would go to."""
    alike = [other for other in others if home.kinds(member) & document.kinds(other)]
    if member in alike:
        return alike[alike.index(member)]
    if "properties" in member and len(alike) > 1:
        outlines = {at: unions.outline(other, document) for at, other in enumerate(alike)}
        return alike[unions.pick(_example(member, home), outlines)[0]]
    return min(alike, key=members.__contains__, default=None)  # One that has changed too, if there is one.


def _example(member: Schema, document: Document) -> dict[str, Any]:
    """An object with a member's keys and tags, which is all that the choice of a member looks at."""
    outline = unions.outline(member, document)
    return {key: next(iter(outline.tags.get(key, ())), None) for key in outline.keys}


def _other_tag(member: Schema, home: Document, other: Schema, document: Document) -> tuple[str, str] | None:
    """A tag of which two members share no value, so that they are different members; and the first one's values."""
    theirs = unions.outline(other, document).tags
    for name, values in unions.outline(member, home).tags.items():
        if name in theirs and not any(value in theirs[name] for value in values):
            return name, ", ".join(map(literal, values))
    return None
