"""Limits on a decimal, a date or a URL. These travel as strings, for which JSON Schema has no such keywords."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from pydantic import TypeAdapter

from toolcast._jsonschema.walk import Schema
from toolcast.cli._snapshot import LIMITS, NOT_RECORDED
from toolcast.cli.diff._change import Change, changed

_SIGNS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
_SIDES = {"ge": ("ge", "gt"), "gt": ("ge", "gt"), "le": ("le", "lt"), "lt": ("le", "lt")}
_TYPES = {"date": date, "date-time": datetime, "time": time, "duration": timedelta}


def limit_changes(old: Schema, new: Schema, path: str) -> Iterator[Change]:
    before, after = old.get(LIMITS, {}), new.get(LIMITS, {})
    if NOT_RECORDED in (before, after):
        # A snapshot from toolcast 0.1 has them only as words, in brackets at the end of the description.
        was, now = (side.get("description", "").rpartition("(") for side in (old, new))
        if after != {} and now[1] and now[2].endswith(")") and was[2] != now[2]:
            text = (
                f"limits changed to ({now[2]}, and a snapshot from toolcast 0.1 cannot show that compatible"
            )
            yield Change(path, text, True, True)
    elif before != after:
        kind = _TYPES.get(new.get("format", "").removesuffix("-local"), Decimal)
        tighter = not all(_follows(name, value, before, kind) for name, value in after.items())
        yield Change(path, changed("limits", _in_words(before), _in_words(after)), tighter, True)


def _in_words(limits: dict[str, Any]) -> str | None:
    return ", ".join(f"{_SIGNS.get(name, name)} {value}" for name, value in limits.items()) or None


def _follows(name: str, value: Any, before: dict[str, Any], kind: type) -> bool:
    """Whether a new limit holds for every value that met the old ones."""
    if before.get(name) == value:
        return True
    try:
        if name in _SIDES:
            read = TypeAdapter[Any](kind).validate_python
            olds = (old for old in _SIDES[name] if old in before)
            return any(_bound_follows(name, read(value), old, read(before[old])) for old in olds)
        if name in ("max_digits", "decimal_places"):
            return bool(before[name] <= value)
        if name == "multiple_of":
            return Decimal(str(before[name])) % Decimal(str(value)) == 0
        return name == "allowed_schemes" and set(before[name]) <= set(value)
    except (KeyError, TypeError, ValueError, ArithmeticError):  # It is new, or the two have no order.
        return False


def _bound_follows(name: str, value: Any, old_name: str, old_value: Any) -> bool:
    if value == old_value:
        return name in ("ge", "le") or name == old_name
    return bool(value < old_value if name in ("ge", "gt") else value > old_value)
