"""Copies validated arguments, so that a predicate, middleware or an observer shares nothing with the function."""

import copy
import dataclasses
import datetime
import decimal
import uuid
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import BaseModel

_IMMUTABLE = frozenset(
    {str, int, float, bool, type(None), bytes, decimal.Decimal, uuid.UUID}
    | {datetime.date, datetime.datetime, datetime.time, datetime.timedelta}
)


def copied(value: Any) -> Any:
    """A deep copy of a collection, a model or a dataclass. Any other object keeps its identity."""
    if type(value) in _IMMUTABLE:
        return value
    is_data = isinstance(value, (Collection, BaseModel)) or dataclasses.is_dataclass(value)
    return _deep_copy(value, {}) if is_data else value


def _deep_copy(value: Any, memo: dict[int, Any]) -> Any:
    """`copy.deepcopy`, which alone takes five times as long as validation, with a shortcut for the usual types."""
    if id(value) in memo:
        return memo[id(value)]
    cls = type(value)
    if cls is list or cls is dict:
        own = memo[id(value)] = value.copy()
        _copy_items(own, enumerate(value) if cls is list else value.items(), memo)
    elif getattr(cls, "__deepcopy__", None) is BaseModel.__deepcopy__:
        own = memo[id(value)] = BaseModel.__copy__(value)
        for part in (own.__dict__, own.__pydantic_extra__, own.__pydantic_private__):
            if part:
                _copy_items(part, part.items(), memo)
    else:
        own = copy.deepcopy(value, memo)
    return own


def _copy_items(container: Any, items: Iterable[tuple[Any, Any]], memo: dict[int, Any]) -> None:
    for key, item in items:
        if type(item) not in _IMMUTABLE:
            container[key] = _deep_copy(item, memo)
