"""Writes a value as JSON by its declared type.

A part that fits its type is written as pydantic writes it. A part that does not is written whole, by its own class.
"""

import contextvars
import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pydantic_core import PydanticSerializationError, from_json

from toolcast._frameworks import data_converter
from toolcast._frameworks.data import load_expired, row_with_fields, row_with_keys
from toolcast._media import Media
from toolcast._pydantic.output_compile import output_type_of_class
from toolcast._pydantic.output_fit import as_record, member_for
from toolcast._pydantic.output_type import ANY, OutputType
from toolcast._render.collect import Collector, Reading
from toolcast._render.content import read_content
from toolcast._render.direct import dump_data, write_directly
from toolcast._render.errors import NoJsonForm
from toolcast._render.forms import EXPORT_METHODS, Form, form_of
from toolcast._result import encodable

_READING: contextvars.ContextVar[Reading] = contextvars.ContextVar("toolcast reading")
_MASKED = "**********"
_EXACT_IN_A_FLOAT = 2**53


def to_json(value: Any, declared: OutputType, reading: Reading) -> bytes:
    """Raises NoJsonForm, TooLarge, or whatever one of the value's iterators raises."""
    return write_directly(value, declared) or to_json_by_parts(value, declared, reading)


def to_json_by_parts(value: Any, declared: OutputType, reading: Reading) -> bytes:
    token = _READING.set(reading)
    try:
        text = dump_data(_write(value, declared))
    except Exception as error:
        if reading.failure is None:
            raise NoJsonForm from error
    finally:
        _READING.reset(token)
    if reading.failure is not None:
        raise reading.failure
    return text


def collector_for(item: OutputType, reading: Reading) -> Collector:
    return Collector(
        reading,
        lambda value: write_directly(value, item) or to_json_by_parts(value, item, reading),
        (lambda batch: to_json(batch, ANY, reading)) if item.is_plain else None,
    )


def _write(value: Any, declared: OutputType) -> Any:
    """JSON data for a value."""
    if declared.kind == "union":
        declared = member_for(value, declared)
    if declared.kind == "serializer":
        return _by_serializer(value, declared)
    cls = type(value)
    if cls is int:
        return float(value) if declared.core["type"] == "float" and abs(value) < _EXACT_IN_A_FLOAT else value
    if value is None or cls is bool:
        return value
    form = form_of(cls)
    if declared.kind == "record" and form != "content" and (record := as_record(value, declared)) is not None:
        return _record(record, declared)
    return _WRITERS[form](value, declared)


def _by_serializer(value: Any, declared: OutputType) -> Any:
    try:
        return declared.dump(value, _write)
    except PydanticSerializationError:
        # It may be a mask, so the value must not go out without it.
        if not declared.has_pydantics_serializer:
            raise
        return _MASKED if declared.is_secret else _write(value, declared.anything)


def _record(value: Any, declared: OutputType) -> Any:
    cls = type(value)
    if "cls" in declared.core and cls is not dict:
        # Such as an ORM class that is a dataclass.
        if form_of(cls) == "converted" and cls is declared.core["cls"]:
            return _converted(value, declared.anything)
        if cls is not declared.core["cls"] and (declared.config or {}).get("polymorphic_serialization"):
            declared = output_type_of_class(cls)
        load_expired(value)
    return declared.dump(value, _write)


def _model(value: Any, declared: OutputType) -> Any:
    own = output_type_of_class(type(value))
    if own.kind == "record":
        return _record(value, own)
    return own.dump(value, _write) if own.kind == "serializer" else _scalar(value, declared)


def _dataclass(value: Any, declared: OutputType) -> Any:
    if output_type_of_class(type(value)).may_hide:
        return _model(value, declared)
    return {f.name: _write(getattr(value, f.name), declared.anything) for f in dataclasses.fields(value)}


def _mapping(value: Mapping[Any, Any], declared: OutputType) -> dict[Any, Any]:
    """A mapping that has come in place of a record keeps its other keys, and the record's masks."""
    data = {}
    for key, item in value.items():
        if key not in declared.fields:
            data[_key(key, declared.key)] = _write(item, declared.value)
        elif not declared.is_excluded(key, item):
            data[key] = declared.dump_field(key, value, _write)
    return data


def _key(key: Any, declared: OutputType) -> Any:
    data = _write(key, declared)
    return tuple(data) if isinstance(data, list) else data


def _sequence(value: Any, declared: OutputType) -> list[Any]:
    return list(map(_write, value, declared.items(len(value))))


def _iterator(value: Any, declared: OutputType) -> Any:
    _READING.get().used_up += 1
    return _iterable(value, declared)


def _iterable(value: Iterable[Any], declared: OutputType) -> Any:
    reading = _READING.get()
    collector = collector_for(declared.item, reading)
    reading.drain(value, collector.add)
    return from_json(collector.json())


def _converted(value: Any, declared: OutputType) -> Any:
    convert: Any = data_converter(type(value))
    return _write(convert(value), declared)


def _row(value: Any, declared: OutputType) -> Any:
    return (
        _sequence(value, declared) if declared.kind == "tuple" else _mapping(row_with_fields(value), declared)
    )


def _content(value: Any, declared: OutputType) -> Any:
    """A framework's result inside another value gives its text, and never its metadata."""
    if isinstance(value, Media):
        raise TypeError(f"{value} is inside another value. Return media alone, or in a list.")
    parts = [_write(part, declared.anything) for part in read_content(value).parts]
    return parts[0] if len(parts) == 1 else parts


def _float(value: float, declared: OutputType) -> float | str:
    if math.isfinite(value):
        return float(value)
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def _bytes(value: Any, declared: OutputType) -> Any:
    try:
        return _scalar(bytes(value), declared)
    except ValueError:  # They are not UTF-8.
        import base64

        return base64.b64encode(value).decode()


def _scalar(value: Any, declared: OutputType) -> Any:
    serializer = declared.anything.whole_serializer
    return serializer.to_python(value, mode="json", fallback=lambda unknown: _unknown(unknown, declared))


def _unknown(value: Any, declared: OutputType) -> Any:
    """An object that neither pydantic nor the table knows may still say what its data is."""
    cls = type(value)
    for name in EXPORT_METHODS:
        if callable(getattr(cls, name, None)):
            return _write(getattr(value, name)(), declared)
    if isinstance(value, Sequence) and hasattr(cls, "keys"):
        return _mapping(row_with_keys(value), declared)
    if not isinstance(value, Iterable):
        raise TypeError(f"{cls.__name__} has no JSON form")
    # Iterating gives only its keys.
    if hasattr(cls, "__getitem__") and callable(getattr(value, "keys", None)):
        return _mapping(dict(value), declared)
    return _iterable(value, declared)


_WRITERS: dict[Form, Callable[[Any, OutputType], Any]] = {
    "content": _content,
    "converted": _converted,
    "model": _model,
    "dataclass": _dataclass,
    "enum": lambda member, declared: _write(member.value, declared.anything),
    "str": lambda text, _: encodable(str.__str__(text)),
    "float": _float,
    "bytes": _bytes,
    "scalar": _scalar,
    "row": _row,
    "mapping": _mapping,
    "sequence": _sequence,
    "iterator": _iterator,
    "other": _scalar,
}
