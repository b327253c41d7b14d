"""Decides whether a value is of its declared type, and which member of a union it belongs to."""

import datetime
import decimal
import itertools
import uuid
from collections.abc import AsyncIterable, Collection, Iterable, Mapping
from types import NoneType
from typing import Any

from pydantic import BaseModel, ValidationError

from toolcast._pydantic.output_type import OutputType

# How well a value fits, from 0 to 1. A container's score rises with that of its contents.
_EXACT, _SUBCLASS, _LOOKALIKE, _ANYTHING, _BARELY = 1.0, 0.9, 0.6, 0.4, 0.1
_LEVELS = 4  # How far into containers a comparison looks.
_SCALARS: dict[str, type] = {
    "none": NoneType,
    "bool": bool,
    "int": int,
    "float": float,
    "complex": complex,
    "str": str,
    "bytes": bytes,
    "decimal": decimal.Decimal,
    "date": datetime.date,
    "time": datetime.time,
    "datetime": datetime.datetime,
    "timedelta": datetime.timedelta,
    "uuid": uuid.UUID,
}
_ABSENT = object()


def member_for(value: Any, declared: OutputType) -> OutputType:
    """The first member of a union that fits the value best. Any other type is returned as it is."""
    while declared.kind == "union":
        members = declared.members
        if declared.core["type"] == "nullable":
            declared = members[value is not None]
            continue
        scores = [_fit(value, member, _LEVELS) for member in members]
        best = max(scores)
        declared = members[scores.index(best)] if best else declared.anything
    return declared


def _fit(value: Any, declared: OutputType, levels: int) -> float:
    kind, core = declared.kind, declared.core
    if kind == "union":
        return max(_fit(value, member, levels) for member in declared.members)
    if kind == "serializer":
        score = _fit(value, declared.inner, levels)
        if declared.has_pydantics_serializer:  # `SecretStr | str`: a plain string is no secret.
            return score * _SUBCLASS
        return score or _BARELY * isinstance(value, (str, bytes, int, float))
    if kind == "record":
        return _record_fit(value, declared, levels)
    if kind in ("list", "tuple", "mapping"):
        return _container_fit(value, declared, levels)
    if core["type"] == "literal":
        return float(any(type(value) is type(option) and value == option for option in core["expected"]))
    if core["type"] == "float" and type(value) is int:
        return _LOOKALIKE
    return _ANYTHING if kind == "any" else _class_fit(value, core.get("cls") or _SCALARS.get(core["type"]))


def _class_fit(value: Any, cls: Any) -> float:
    return _EXACT if type(value) is cls else _SUBCLASS if cls in type(value).__mro__ else 0


def _mean_fit(pairs: Iterable[tuple[Any, OutputType]], levels: int) -> float:
    scores = [_fit(value, declared, levels - 1) for value, declared in pairs] if levels else []
    return sum(scores) / len(scores) if scores else _EXACT


def _container_fit(value: Any, declared: OutputType, levels: int) -> float:
    if isinstance(value, (str, bytes, BaseModel)) or isinstance(value, Mapping) != (
        declared.kind == "mapping"
    ):
        return 0
    if isinstance(value, Mapping):
        pairs: Iterable[tuple[Any, OutputType]] = zip(value.values(), itertools.repeat(declared.value))
    elif isinstance(value, (list, tuple, set, frozenset)):
        pairs = zip(value, declared.items(len(value)), strict=True)
    else:  # Looking into it may use it up.
        return _LOOKALIKE * isinstance(value, (Iterable, AsyncIterable, Collection))
    is_own_class = declared.kind == "mapping" or isinstance(value, tuple) == (declared.kind == "tuple")
    return (_EXACT if is_own_class else _SUBCLASS) * (_BARELY + _SUBCLASS * _mean_fit(pairs, levels))


def _record_fit(value: Any, declared: OutputType, levels: int) -> float:
    is_typed_dict = declared.core["type"] == "typed-dict"
    if isinstance(value, Mapping):
        known = [name for name in declared.fields if name in value]
        fit = _mean_fit(((value[name], declared.field(name)) for name in known), levels)
        if is_typed_dict and _has_keys(value, declared):
            # Keys that it would drop count against a member, so that a wider one is preferred.
            return fit * (_SUBCLASS + _BARELY * len(known) / len(value)) if value else _EXACT
        return _BARELY * fit * len(known) / max(len(value), 1)
    if is_typed_dict:
        return 0
    return _class_fit(value, _class_of(declared, value)) or _LOOKALIKE * bool(_attributes(value, declared))


def _class_of(declared: OutputType, value: Any) -> Any:
    """`Page[User]` is a class of its own, of which a plain `Page(...)` is no instance."""
    cls = declared.core["cls"]
    return cls if cls in type(value).__mro__ else declared.core.get("generic_origin") or cls


def _has_keys(value: Mapping[Any, Any], declared: OutputType) -> bool:
    return all(name in value for name in declared.required) and (
        not value or any(name in value for name in declared.fields)
    )


def as_record(value: Any, declared: OutputType) -> Any:
    """The value as an instance of the declared record, or None if it does not fit.

    An object of another class fits if it has the record's fields as attributes, as an ORM object does.
    """
    core = declared.core
    if core["type"] == "typed-dict":
        return dict(value) if isinstance(value, Mapping) and _has_keys(value, declared) else None
    cls = core["cls"]
    if cls is BaseModel:  # It means "any model", for which pydantic writes `{}`.
        return None
    if _class_fit(value, _class_of(declared, value)):
        return value
    if not (found := _attributes(value, declared)):
        return None
    if not issubclass(cls, BaseModel):
        instance = object.__new__(cls)
        for name, item in found.items():
            object.__setattr__(instance, name, item)
        return instance
    if cls.model_config.get("from_attributes"):
        try:
            return cls.model_validate(found, by_name=True, from_attributes=True)
        except ValidationError:
            # A null in a column is no reason to send the columns that the model leaves out.
            pass
    return cls.model_construct(**found)


def _attributes(value: Any, declared: OutputType) -> dict[str, Any]:
    """The record's fields, read from the attributes of another object. Empty if it lacks some."""
    if type(value).__module__ == "builtins" or isinstance(value, Mapping):
        return {}
    found = {}
    for name, field in declared.fields.items():
        alias = field.get("validation_alias")
        item = getattr(value, alias, _ABSENT) if isinstance(alias, str) else _ABSENT
        if item is not _ABSENT or (item := getattr(value, name, _ABSENT)) is not _ABSENT:
            found[name] = item
    reads_attributes = getattr(declared.core["cls"], "model_config", {}).get("from_attributes")
    return (
        found if found.keys() >= (declared.required if reads_attributes else declared.fields.keys()) else {}
    )
