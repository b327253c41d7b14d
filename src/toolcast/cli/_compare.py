"""What changed between two schemas, and which changes can refuse a value that used to fit.

One `_Proof` tries to show that whatever fits schema `a` fits schema `b`, and lists where it cannot. Run one way
it finds the breaking changes; run the other way it finds what was widened.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from toolcast._jsonschema import walk
from toolcast._jsonschema.walk import Schema
from toolcast.cli._bounds import tightened
from toolcast.cli._cases import (
    ANY,
    NOTES,
    NOTHING,
    OPAQUE,
    Case,
    Cases,
    Incomparable,
    as_node,
    canonical,
    other_tags,
    without_notes,
)  # fmt: skip
from toolcast.cli._shapes import Shapes, literal

_PLACES_PER_CHANGE = 8  # A shared type can be reached by exponentially many paths.
_FIELD, _CYCLE = "field", "cycle"


class Change(NamedTuple):
    path: str  # Such as `.lines[].sku`.
    text: str
    breaking: bool = True
    topic: str | None = None  # For a change that is worded in two ways, one for each direction.
    origin: object = None


def compare(old: Schema, new: Schema, *, result: bool = False) -> list[Change]:
    """The changes. Unless one is breaking, all arguments that fit `old` fit `new`.

    In a `result`, only what breaks a reader counts: a removed field, or a type that it could not have before.
    """
    if canonical(old) == canonical(new):
        return []
    try:
        before, after = Cases(old), Cases(new)
        forward, backward = (
            _Proof(before, after, True, result).run(),
            _Proof(after, before, False, result).run(),
        )
    except (Incomparable, RecursionError) as error:
        if canonical(without_notes(old)) == canonical(without_notes(new)):
            return [Change("", "descriptions or defaults changed", False)]
        reason = error if isinstance(error, Incomparable) else "very deep nesting"
        return [Change("", f"changed, and cannot be shown compatible because it uses {reason}")]
    needed, optional = (backward, forward) if result else (forward, backward)
    changes = [change for change in needed if change.topic != _CYCLE]
    if not any(change.breaking for change in changes):
        changes = needed
    changes += [change._replace(breaking=False) for change in optional if change.topic != _CYCLE]
    distinct: dict[tuple[str, str], Change] = {}
    for change in sorted(changes, key=lambda change: not change.breaking):
        distinct.setdefault((change.path, change.topic or change.text), change)
    return [*distinct.values()] or [Change("", "written differently, and allows the same values", False)]


def _breaks(changes: Iterable[Change]) -> int:
    return sum(change.breaking for change in changes)


def _under(step: str, changes: Iterable[Change]) -> Iterator[Change]:
    return (change._replace(path=step + change.path) for change in changes)


class _Proof:
    def __init__(self, a: Cases, b: Cases, a_is_old: bool, result: bool) -> None:
        self._a, self._b, self._a_is_old = a, b, a_is_old
        self._verb = "returns" if result else "accepts"
        self._reader = result and not a_is_old  # `b` is what a reader of the result expects.
        self._failed: set[tuple[int, int]] = set()
        self._seen: dict[tuple[int, int], list[Change]] = {}

    def run(self) -> list[Change]:
        """A cycle is assumed to hold. If a pair fails, what rested on it is looked at again."""
        while True:
            failures, self._seen = len(self._failed), {}
            changes = self._node(self._a.root, self._b.root)
            if len(self._failed) == failures:
                return changes

    def _word(self, if_a_is_old: str, if_a_is_new: str) -> str:
        return if_a_is_old if self._a_is_old else if_a_is_new

    def _lost(self, path: str, what: str) -> Change:
        return Change(path, f"{self._word('no longer', 'now also')} {self._verb} {what}", not self._reader)

    def _changed(self, what: str, in_a: object, in_b: object, breaking: bool = True) -> Change:
        old, new = (
            "none" if side is None else side for side in ((in_a, in_b) if self._a_is_old else (in_b, in_a))
        )
        return Change("", f"{what} changed from {old} to {new}", breaking)

    def _node(self, a: Any, b: Any) -> list[Change]:
        a, b = as_node(a), as_node(b)
        if (pair := (id(a), id(b))) in self._seen:
            return self._seen[pair]
        cycle = Change("", "holds a recursive type that changed", True, _CYCLE, pair)
        self._seen[pair] = [cycle] if pair in self._failed else []
        kept, places = [], Counter[object]()
        for change in dict.fromkeys(self._cases(a, b)):
            origin = change.origin or (pair, change.path, change.text, change.breaking)
            places[origin] += 1
            if places[origin] <= _PLACES_PER_CHANGE:
                kept.append(change._replace(origin=origin))
        if _breaks(kept):
            self._failed.add(pair)
        self._seen[pair] = kept
        return kept

    def _cases(self, a: Schema, b: Schema) -> Iterator[Change]:
        lost: list[Any] = []
        for case in self._a.of(a):
            kinds = (case.kind, "number") if case.kind == "integer" else (case.kind,)
            rivals = [other for other in self._b.of(b) if other.kind in kinds]
            if case.kind is None:
                lost += self._refused(a, b, walk.options(case.schema) or ())
                yield from self._notes(case.schema, rivals[0].schema) if len(rivals) == 1 else ()
                continue
            if case.kind in ("null", "boolean"):
                fits = not self._refused(a, b, [None] if case.kind == "null" else [True, False])
                yield from self._notes(case.schema, rivals[0].schema) if rivals else ()
            elif fits := bool(rivals):
                yield from self._best(case, rivals)
            if not fits:
                yield self._changed("type", Shapes(self._a.root).type(a), Shapes(self._b.root).type(b))
        if lost:
            yield self._lost("", ", ".join(dict.fromkeys(map(literal, lost))))

    def _refused(self, a: Schema, b: Schema, values: Iterable[Any]) -> list[Any]:
        return [
            value
            for value in values
            if any(
                not self._b.accepts(b, value, formats=formats) and self._a.accepts(a, value, formats=formats)
                for formats in (False, True)
            )
        ]

    def _best(self, case: Case, rivals: list[Case]) -> list[Change]:
        """The changes on the way to whichever member of a union is nearest."""
        if case.kind == "object" and len(rivals) > 1:
            tags = [set(other_tags(self._a, case, self._b, rival)) for rival in rivals]
            for name in sorted(set.intersection(*tags)):
                values = self._a.values(case.schema["properties"][name]) or ()
                return [self._lost(f".{name}", ", ".join(map(literal, values)))]
            rivals = [rival for rival, differing in zip(rivals, tags, strict=True) if not differing] or rivals
        attempts = [[*self._case(str(case.kind), case.schema, rival.schema)] for rival in rivals]
        return min(attempts, key=lambda changes: (_breaks(changes), len(changes)))

    def _case(self, kind: str, a: Schema, b: Schema) -> Iterator[Change]:
        yield from self._notes(a, b)
        for what, in_a, in_b in tightened(kind, a, b):
            yield self._changed(what, in_a, in_b, not self._reader)
        for group in OPAQUE:
            had, has = ({key: side[key] for key in group if key in side} for side in (a, b))
            if has and self._a.meaning(had) != self._b.meaning(has):
                doubt = self._word(", and cannot be shown compatible", "")
                yield Change("", f"its {group[0]} rule changed{doubt}", topic=group[0])
        if kind == "array":
            yield from self._items(a, b)
        elif kind == "object":
            yield from self._fields(a, b)
            yield from self._other_keys(a, b)

    def _notes(self, a: Schema, b: Schema) -> Iterator[Change]:
        for key in NOTES:
            in_a, in_b = (canonical(side[key]) if key in side else None for side in (a, b))
            if in_a != in_b:
                yield (
                    self._changed(key, in_a, in_b, False)
                    if key == "default"
                    else Change("", f"{key} changed", False)
                )

    def _items(self, a: Schema, b: Schema) -> Iterator[Change]:
        first_a, first_b = a.get("prefixItems", []), b.get("prefixItems", [])
        named = max(len(first_a), len(first_b))
        for index in range(int(min(named + 1, a.get("maxItems", named + 1)))):
            in_a = first_a[index] if index < len(first_a) else a.get("items", ANY)
            in_b = first_b[index] if index < len(first_b) else b.get("items", ANY)
            yield from _under(f"[{index}]" if index < named else "[]", self._node(in_a, in_b))

    def _fields(self, a: Schema, b: Schema) -> Iterator[Change]:
        in_a, in_b = a.get("properties", {}), b.get("properties", {})
        needs_a, needs_b = a.get("required", ()), b.get("required", ())
        for name in dict.fromkeys([*in_a, *in_b, *needs_b]):
            step, needed = f".{name}", name in needs_b and name not in needs_a
            if name in in_a and name in in_b:
                yield from _under(step, self._node(in_a[name], in_b[name]))
            elif name in in_a:
                added = (
                    "new field"
                    if self._reader
                    else f"new {'required' if name in needs_a else 'optional'} field"
                )
                yield Change(step, self._word("field removed", added), not self._reader, _FIELD)
            elif name in in_b and (needed or self._reader):
                yield Change(step, self._word("new required field", "field removed"), True, _FIELD)
                continue
            elif name in in_b:
                free = ANY if a.get("patternProperties") else a.get("additionalProperties", ANY)
                if _breaks(self._node(free, in_b[name])):
                    clash = "new field, whose name could hold other values before"
                    yield Change(step, self._word(clash, "field removed"), True, _FIELD)
            if needed:
                yield Change(step, self._word("now required", "no longer required"), not self._reader)

    def _other_keys(self, a: Schema, b: Schema) -> Iterator[Change]:
        rest_a, rest_b = (as_node(side.get("additionalProperties", ANY)) for side in (a, b))
        by_a, by_b = a.get("patternProperties", {}), b.get("patternProperties", {})
        if by_a.keys() != by_b.keys():
            yield self._changed("key patterns", ", ".join(by_a) or None, ", ".join(by_b) or None)
        for pattern in filter(by_b.__contains__, by_a):
            yield from _under(".*", self._node(by_a[pattern], by_b[pattern]))
        if rest_b is not NOTHING:
            yield from _under(".*", self._node(rest_a, rest_b))
        elif rest_a is not NOTHING:
            yield self._lost("", "keys other than its fields")
        if "propertyNames" in b:
            names = self._a.as_text(a.get("propertyNames", ANY))
            yield from _under(" (keys)", self._node(names, b["propertyNames"]))
