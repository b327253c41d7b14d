"""Sorts the classes of returned values by the way in which they are written."""

import collections
import dataclasses
import datetime
import decimal
import enum
import uuid
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel

from toolcast._frameworks import data_converter, result_reader
from toolcast._media import Media
from toolcast._pydantic.output_compile import cached_by_class
from toolcast._result import Result

Form = Literal[
    "content",  # Media, or a result object: toolcast's own or a framework's.
    "converted",  # Another library's data type, which the table converts.
    "model",
    "dataclass",
    "enum",
    "str",
    "float",
    "bytes",
    "scalar",
    "row",
    "mapping",
    "sequence",
    "iterator",
    "other",
]

ATOMS = frozenset({str, int, float, bool, type(None)})
# Methods by which a class that has no other form gives its data.
EXPORT_METHODS = ("model_dump", "to_dict", "as_dict", "asdict", "_asdict", "__json__", "tolist")
_SCALARS = (int, datetime.date, datetime.time, datetime.timedelta, decimal.Decimal, uuid.UUID, PurePath)
_BY_BASE: dict[Form, type | tuple[type, ...]] = {
    "enum": enum.Enum,
    "str": str,
    "float": float,
    "bytes": (bytes, bytearray, memoryview),
    "scalar": _SCALARS,
    "mapping": Mapping,
    "sequence": (list, tuple, set, frozenset, collections.deque),
    "iterator": Iterator,
}
# pydantic writes a named tuple as an array. Database drivers and pandas give these names to the ones they make.
_ROW_NAMES = ("Row", "Record", "Pandas")


@cached_by_class
def form_of(cls: type) -> Form:
    if issubclass(cls, (Media, Result)) or result_reader(cls):
        return "content"
    if data_converter(cls):
        return "converted"
    if issubclass(cls, BaseModel):
        return "model"
    if dataclasses.is_dataclass(cls) and not issubclass(cls, enum.Enum):
        return "model" if "__pydantic_serializer__" in vars(cls) else "dataclass"
    if issubclass(cls, tuple) and cls.__name__ in _ROW_NAMES and hasattr(cls, "_fields"):
        return "sequence" if getattr(cls, "__annotations__", None) else "row"
    return next((form for form, base in _BY_BASE.items() if issubclass(cls, base)), "other")
