"""Gathers the iterators in a result, so that an endless one soon meets the size limit."""

import gc
import itertools
import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from toolcast._call.loop import current_loop

MAX_RESULT_BYTES = 64 << 20
_ATOMS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS = frozenset({dict, list, tuple})
_MAX_DEPTH = 256  # pydantic's serializer refuses anything deeper.


class TooLarge(Exception):
    """The result is over the limit."""


def foreign_types(value: Any) -> set[type]:
    """The types in a value that are not JSON's own, found a level at a time at C speed."""
    if type(value) not in _CONTAINERS:
        return set() if type(value) in _ATOMS else {type(value)}
    items = gc.get_referents(value)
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


def has_iterator(types: set[type]) -> bool:
    return any(issubclass(cls, Iterator) for cls in types)


class Collector:
    """Reads one result's iterators in batches, which grow while they stay small and quick.

    Args:
        weigh: Gives the size of a batch, in bytes.
        abandoned: Says whether the caller has stopped waiting.
    """

    def __init__(self, weigh: Callable[[list[Any]], int], abandoned: Callable[[], bool]) -> None:
        self._weigh, self._abandoned = weigh, abandoned
        self._bytes = 0
        self._batch = 1
        self._since = time.monotonic()

    def drained(self, value: Any) -> Any:
        """The value with a list in place of each iterator."""
        if type(value) is dict:
            return {key: self.drained(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return [self.drained(item) for item in value]
        if not isinstance(value, Iterator):
            return value
        items: list[Any] = []
        try:
            while not self._abandoned() and (batch := list(itertools.islice(value, self._batch))):
                items += self._counted(batch)
        finally:
            if hasattr(value, "close"):
                value.close()
        return items

    async def drained_async(self, source: AsyncIterator[Any]) -> list[Any]:
        items: list[Any] = []
        batch = []
        try:
            async for item in source:
                batch.append(item)
                if len(batch) >= self._batch:
                    items += self._counted(batch)
                    batch = []
                    await current_loop().checkpoint()
        finally:
            if hasattr(source, "aclose"):
                await source.aclose()
        return items + batch

    def _counted(self, batch: list[Any]) -> list[Any]:
        before = self._bytes
        if has_iterator(foreign_types(batch)):  # Weighing it would use them up.
            batch = self.drained(batch)
        size = self._weigh(batch)
        self._bytes = before + size
        if self._bytes > MAX_RESULT_BYTES:
            raise TooLarge
        now = time.monotonic()
        small = size < 1 << 16 and now - self._since < 0.01
        self._batch, self._since = min(self._batch * 2, 4096) if small else max(self._batch // 2, 1), now
        return batch
