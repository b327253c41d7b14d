"""Whether one schema's limits on a number, a text or a size follow from another's."""

import math
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from toolcast._jsonschema.walk import Schema
from toolcast.cli._cases import STATED

# What is limited, and a word on the limit in each schema, or None where it has no such limit.
Tightened = tuple[str, object, object]

_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}


def tightened(kind: str, loose: Schema, tight: Schema) -> Iterator[Tightened]:
    """Each limit of `tight` that a value of this kind could break while it fits `loose`."""
    if kind in ("integer", "number"):
        yield from _numeric(kind == "integer", loose, tight)
    if kind in _SIZES:
        least, most = f"min{_SIZES[kind]}", f"max{_SIZES[kind]}"
        if loose.get(least, 0) < tight.get(least, 0):
            yield least, loose.get(least), tight[least]
        if loose.get(most, math.inf) > tight.get(most, math.inf):
            yield most, loose.get(most), tight[most]
    for keyword in {"string": ("pattern", "format"), "array": ("uniqueItems",)}.get(kind, ()):
        if tight.get(keyword) and tight[keyword] != loose.get(keyword):
            yield keyword, loose.get(keyword), tight[keyword]
    had, has = loose.get(STATED, []), tight.get(STATED, [])
    if kind == "string" and not all(any(_implies(old, new) for old in had) for new in has):
        yield "limits", ", ".join(had) or None, ", ".join(has)


def _numeric(whole: bool, loose: Schema, tight: Schema) -> Iterator[Tightened]:
    for name, sign in (("minimum", 1), ("maximum", -1)):
        (old, old_words), (new, new_words) = (
            _bound(loose, name, sign, whole),
            _bound(tight, name, sign, whole),
        )
        if new > old:
            yield name, old_words, new_words
    old_step, step = loose.get("multipleOf", 1 if whole else None), tight.get("multipleOf")
    # Validators disagree about multiples of a fraction.
    divides = type(old_step) is int and type(step) is int and old_step % step == 0
    if step is not None and step != old_step and not divides:
        yield "multipleOf", loose.get("multipleOf"), step


def _bound(schema: Schema, name: str, sign: int, whole: bool) -> tuple[tuple[float, bool], str | None]:
    """A bound as a key by which the tighter is the greater, and in words."""
    found: list[tuple[tuple[float, bool], str | None]] = [((-math.inf, False), None)]
    for keyword, exclusive in ((name, False), (f"exclusive{name.title()}", True)):
        if keyword in schema:
            edge = sign * schema[keyword]
            key = (edge, exclusive)
            if whole and abs(edge) != math.inf:
                key = (math.floor(edge) + 1 if exclusive else math.ceil(edge), False)
            found.append((key, f"{'>' if sign > 0 else '<'}{'' if exclusive else '='} {schema[keyword]}"))
    return max(found, key=lambda bound: bound[0])


def _implies(old: str, new: str) -> bool:
    """For the rules that end a description, such as `<= 100` or `at most 2 decimal places`."""
    before, after = old.split(), new.split()
    if before[0] == after[0] == "at":
        return before[3:] == after[3:] and int(before[2]) <= int(after[2])
    if old == new or old[0] != new[0] or old[0] not in "<>":
        return old == new
    read: Any
    for read in (Decimal, datetime.fromisoformat):
        try:
            was, now = read(before[1]), read(after[1])
            if was == now:
                return after[0].endswith("=") or not before[0].endswith("=")
            return bool(now > was if old[0] == "<" else now < was)
        except (ArithmeticError, TypeError, ValueError):
            continue
    return False
