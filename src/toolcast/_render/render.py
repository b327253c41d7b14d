"""From what a function returned to what the model reads."""

import math
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

from pydantic_core import PydanticSerializationError, SchemaSerializer, core_schema, from_json

from toolcast._media import Media
from toolcast._render.collect import MAX_RESULT_BYTES, Collector, TooLarge, foreign_types, has_iterator
from toolcast._result import Result

_SAFE_LENGTH = MAX_RESULT_BYTES // 4
_SERIALIZER = SchemaSerializer(core_schema.any_schema(), {"ser_json_inf_nan": "strings"})
_dump = _SERIALIZER.to_json
_new = object.__new__
_SCALAR_MODULES = ("builtins", "datetime", "decimal", "uuid")


class NoJsonForm(Exception):
    """The result cannot be written as JSON. The cause says why."""


def render(value: Any, abandoned: Callable[[], bool] = bool) -> Result:
    """The result for a returned value. Raises TooLarge or NoJsonForm.

    Its iterators are read here, until they end or `abandoned()` is true.
    """
    if type(value) is str:
        if not (value and value.isascii() and len(value) <= _SAFE_LENGTH) or value.isspace():
            return Result(_checked(value), False, value)
        result = _new(Result)  # The commonest result needs none of the checks in `__init__`.
        result.text = result.value = value
        result.is_error = result.has_media = result.is_cut = False
        result.exception = None
        return result
    if value is None:
        return Result("")
    if type(value) is Result:
        return _render_result(value)
    if (foreign := foreign_types(value)) and has_iterator(foreign):
        value = Collector(_weigh, abandoned).drained(value)
        foreign = foreign_types(value)
    try:
        text = _dump(value, by_alias=True, fallback=_plain)
    except ValueError as error:
        return _render_other(value, error)
    if len(text) > MAX_RESULT_BYTES:
        raise TooLarge
    if foreign:
        if isinstance(value, str):  # A subclass, such as a member of a StrEnum.
            return Result(str.__str__(value), False, value)
        if text.find(b"null") >= 0 and any(cls.__module__ not in _SCALAR_MODULES for cls in foreign):
            text = _with_nan(value, text)
    return Result(text.decode(), False, value)


def _render_result(result: Result) -> Result:
    """A result that the tool built itself is held to the same limits."""
    if not result.has_media and result.text.isascii() and len(result.text) <= MAX_RESULT_BYTES:
        return result
    return Result(_blocks(result.content), result.is_error, result.value, result.exception)


def _render_other(value: Any, error: Exception) -> Result:
    """Media, or bytes and text that JSON cannot hold as they are."""
    items = value if isinstance(value, (list, tuple)) else [value]
    if any(isinstance(item, Media) for item in items):
        return Result(_blocks(items), False, value)
    try:
        plain = _encodable(_SERIALIZER.to_python(value, by_alias=True, fallback=_plain))
        return Result(_checked(_dump(plain).decode()), False, value)
    except (ValueError, TypeError, RecursionError):
        raise NoJsonForm from error


def _blocks(items: Sequence[Any]) -> list[str | Media]:
    blocks = [item if isinstance(item, Media) else render(item).text for item in items if item != ""]
    if sum(len(block.data if isinstance(block, Media) else block) for block in blocks) > MAX_RESULT_BYTES:
        raise TooLarge
    return blocks


def _checked(text: str) -> str:
    # A lone surrogate, as in a file name that is not UTF-8, would crash the host's own encoder.
    if len(text) > MAX_RESULT_BYTES:
        raise TooLarge
    try:
        # UTF-16 is the quicker to write, and will do where the size cannot matter.
        size = len(text if text.isascii() else text.encode("utf-16" if len(text) < _SAFE_LENGTH else "utf-8"))
    except UnicodeEncodeError:
        return _checked(text.encode(errors="backslashreplace").decode())
    if size > MAX_RESULT_BYTES:
        raise TooLarge
    return text


def _plain(value: Any) -> Any:
    """Containers that pydantic does not know, such as a range, `dict.keys()` or a `sqlite3.Row`."""
    if isinstance(value, Mapping) or (isinstance(value, Sequence) and hasattr(value, "keys")):
        return dict(value)
    if isinstance(value, (Sequence, Set, ValuesView)) and len(value) <= MAX_RESULT_BYTES // 2:
        return list(value)
    if type(value).__module__ == "numpy":
        return value.tolist()
    raise PydanticSerializationError(f"{type(value).__name__} has no JSON form")


def _encodable(value: Any) -> Any:
    import base64

    if isinstance(value, (bytes, bytearray)):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    if isinstance(value, str):
        return _checked(value)
    if isinstance(value, dict):
        return {
            _encodable(key) if isinstance(key, (str, bytes)) else key: _encodable(v)
            for key, v in value.items()
        }
    if isinstance(value, Iterator):
        raise TypeError("an iterator that the first attempt has used up")
    return [_encodable(item) for item in value] if isinstance(value, (list, tuple, Set)) else value


def _with_nan(value: Any, text: bytes) -> bytes:
    """A pydantic model writes NaN as null whatever we ask. Put back any that was lost so."""
    try:
        # A field that is None goes, and one that is NaN is still null.
        if _dump(value, fallback=_plain, exclude_none=True).find(b"null") < 0:
            return text
        python = _SERIALIZER.to_python(value, by_alias=True, fallback=_plain)
        probe = _dump(python)
        if b'"NaN"' not in probe and b'Infinity"' not in probe:
            return text
    except ValueError:
        return text
    return _dump(_restore(from_json(text), python))


def _restore(data: Any, python: Any) -> Any:
    if isinstance(data, dict) and isinstance(python, dict) and len(data) == len(python):
        return dict(zip(data, map(_restore, data.values(), python.values()), strict=True))
    if isinstance(data, list) and isinstance(python, (list, tuple)) and len(data) == len(python):
        return list(map(_restore, data, python))
    return python if data is None and isinstance(python, float) and not math.isfinite(python) else data


def _weigh(batch: list[Any]) -> int:
    try:
        return len(_dump(batch, fallback=_plain)) - 1
    except ValueError:
        return sum(len(item.data) if isinstance(item, Media) else len(render(item).text) for item in batch)


async def collect_async(source: AsyncIterator[Any]) -> list[Any]:
    return await Collector(_weigh, bool).drained_async(source)
