"""From what a function returned to what the model reads."""

import gc
import itertools
import math
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

from pydantic_core import PydanticSerializationError, SchemaSerializer, core_schema, from_json

from toolcast._call.loop import current_loop
from toolcast._call.media import Media
from toolcast._call.result import Result

MAX_RESULT_BYTES = 64 << 20
_SAFE_LENGTH = MAX_RESULT_BYTES // 4
_SERIALIZER = SchemaSerializer(core_schema.any_schema(), {"ser_json_inf_nan": "strings"})
_dump = _SERIALIZER.to_json
_new = object.__new__
_ATOMS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS = frozenset({dict, list, tuple})
_NONE: set[type] = set()
_SCALAR_MODULES = ("builtins", "datetime", "decimal", "uuid")
_MAX_DEPTH = 256  # pydantic's serializer refuses anything deeper.


class TooLarge(Exception):
    """The result is over the limit."""


class NoJsonForm(Exception):
    """The result cannot be written as JSON. The cause says why."""


def render(value: Any) -> Result:
    """The result for a returned value. Raises TooLarge or NoJsonForm."""
    if type(value) is str:
        if len(value) > _SAFE_LENGTH or not value.isascii() or not value or value.isspace():
            return Result(_checked(value), False, value)
        result = _new(Result)  # The commonest result needs none of the checks in `__init__`.
        result.text = result.value = value
        result.is_error = result.has_media = False
        result.exception = None
        return result
    if value is None:
        return Result("")
    data, cls = value, type(value)
    if cls is Result:
        return _render_result(value)
    foreign = _foreign_types(value) if cls in _CONTAINERS else _NONE if cls in _ATOMS else {cls}
    try:
        if foreign and any(hasattr(cls, "__next__") for cls in foreign):
            data = _drained(value, Collector())
        text = _dump(data, by_alias=True, fallback=_plain)
    except (ValueError, RecursionError) as error:
        return _render_other(value, data, error)
    if len(text) > MAX_RESULT_BYTES:
        raise TooLarge
    if foreign:
        if isinstance(value, str):  # A subclass, such as a member of a StrEnum.
            return Result(str.__str__(value), False, value)
        if b"null" in text and any(cls.__module__ not in _SCALAR_MODULES for cls in foreign):
            text = _with_nan(data, text)
    return Result(text.decode(), False, value)


def _foreign_types(container: Any) -> set[type]:
    """The types inside a container that are not JSON's own, found a level at a time at C speed."""
    items = gc.get_referents(container)
    found: set[type] = set()
    depth = 0
    while not (kinds := set(map(type, items))) <= _ATOMS and depth < _MAX_DEPTH:
        found |= kinds
        if not kinds <= _CONTAINERS:
            items = [item for item in items if type(item) in _CONTAINERS]
        if (depth := depth + 1) > 8:  # Perhaps a cycle, which must not double the work at each level.
            items = list({id(item): item for item in items}.values())
        items = gc.get_referents(*items)
    return found and found - _ATOMS - _CONTAINERS


def _drained(value: Any, collector: "Collector") -> Any:
    """The value with its iterators collected. pydantic would follow an endless one for ever."""
    if isinstance(value, Iterator):
        return collector.collect(value)
    if type(value) is dict:
        return {key: _drained(item, collector) for key, item in value.items()}
    return [_drained(item, collector) for item in value] if type(value) in (list, tuple) else value


def _render_result(result: Result) -> Result:
    """A result that the tool built itself is held to the same limits."""
    if not result.has_media and result.text.isascii() and len(result.text) <= MAX_RESULT_BYTES:
        return result
    return Result(_blocks(result.content), result.is_error, result.value, result.exception)


def _render_other(value: Any, data: Any, error: Exception) -> Result:
    """Media, or bytes and text that JSON cannot hold as they are."""
    items = data if isinstance(data, (list, tuple)) else [data]
    if any(isinstance(item, Media) for item in items):
        return Result(_blocks(items), False, value)
    try:
        plain = _encodable(_SERIALIZER.to_python(data, by_alias=True, fallback=_plain))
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
        size = len(text) if text.isascii() else len(text.encode())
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
        if b"null" not in _dump(
            value, fallback=_plain, exclude_none=True
        ):  # A NaN field would still be null.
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


class Collector:
    """Gathers a generator's items in batches, so that an endless one soon meets the size limit."""

    def __init__(self) -> None:
        self.abandoned = False
        self._items: list[Any] = []
        self._bytes = 0
        self._batch = 1
        self._since = time.monotonic()

    def collect(self, source: Iterator[Any]) -> list[Any]:
        self._items = []
        try:
            while not self.abandoned and self._add(list(itertools.islice(source, self._batch))):
                pass
        finally:
            if hasattr(source, "close"):
                source.close()
        return self._items

    async def collect_async(self, source: AsyncIterator[Any]) -> list[Any]:
        batch = []
        try:
            async for item in source:
                batch.append(item)
                if len(batch) >= self._batch:
                    self._add(batch)
                    batch = []
                    await current_loop().checkpoint()
        finally:
            if hasattr(source, "aclose"):
                await source.aclose()
        return self._items + batch

    def _add(self, batch: list[Any]) -> bool:
        try:
            size = len(_dump(batch, fallback=_plain)) - 1
        except ValueError:
            size = sum(map(_weight, batch))
        self._bytes += size
        if self._bytes > MAX_RESULT_BYTES:
            raise TooLarge
        self._items += batch
        now = time.monotonic()
        small = size < 1 << 16 and now - self._since < 0.01
        self._batch, self._since = min(self._batch * 2, 4096) if small else max(self._batch // 2, 1), now
        return bool(batch)


def _weight(item: Any) -> int:
    return len(item.data) if isinstance(item, Media) else len(render(item).text)
