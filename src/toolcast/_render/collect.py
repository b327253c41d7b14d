"""Gathers the items of an iterator, writing each as it comes, so that an endless one soon meets the size limit."""

import gc
import operator
from collections.abc import Callable, Iterable
from typing import Any

from pydantic_core import from_json

from toolcast._render.errors import MAX_RESULT_BYTES, TooLarge
from toolcast._render.forms import ATOMS

_FLAT = (dict, list, tuple)
_BATCH_BYTES = 1 << 15
_MOST_ITEMS_KEPT = 250_000  # Small objects take many times the memory of their JSON.


class Reading:
    """What the iterators of one result share.

    Attributes:
        abandoned: Says whether the caller has stopped waiting.
        size: The bytes that they have given so far.
        used_up: How many of them have been read.
        failure: What one of them raised. pydantic wraps an exception on its way out, so it is kept here.
    """

    __slots__ = ("abandoned", "failure", "size", "used_up")

    def __init__(self, abandoned: Callable[[], bool]) -> None:
        self.abandoned = abandoned
        self.size = self.used_up = 0
        self.failure: BaseException | None = None

    def drain(self, source: Iterable[Any], add: Callable[[Any], None]) -> None:
        """Give each item to `add`, and close the iterator however that ends."""
        abandoned, iterator = self.abandoned, None
        try:
            for item in (iterator := iter(source)):
                add(item)
                if abandoned():
                    break
        except BaseException as error:
            self.failure = self.failure or error
            raise
        finally:
            if close := getattr(iterator, "close", None):
                close()

    def count(self, size: int) -> None:
        self.size += size
        if self.size > MAX_RESULT_BYTES:
            self.failure = TooLarge()
            raise self.failure


class Collector:
    """The items of one iterator. A generator may change or invalidate an item once it goes on to the next.

    Args:
        reading: The result that the iterator is part of.
        write: Gives the JSON of an item.
        write_batch: Gives the JSON of a list of items, if their type lets them be written together. That is done
            with those that cannot change, and with copies of flat dicts and lists.
    """

    def __init__(
        self, reading: Reading, write: Callable[[Any], bytes], write_batch: Callable[[Any], bytes] | None
    ) -> None:
        self._reading, self._write, self._write_batch = reading, write, write_batch
        self._json = bytearray()
        self._items: list[Any] = []
        self._batch: list[Any] = []
        self._batch_bytes = 0

    def add(self, item: Any) -> None:
        if self._write_batch:
            cls = type(item)
            if cls in ATOMS:
                self._batch.append(item)
                self._batch_bytes += len(item) + 3 if cls is str else 8
            elif cls in _FLAT and ATOMS.issuperset(map(type, inside := gc.get_referents(item))):
                self._batch.append(cls(item))
                self._batch_bytes += 16 + sum(map(operator.length_hint, inside))
            else:
                return self._add_alone(item)
            return self._flush() if self._batch_bytes > _BATCH_BYTES else None
        return self._add_alone(item)

    def _add_alone(self, item: Any) -> None:
        if self._batch:
            self._flush()
        reading = self._reading
        size, used_up = reading.size, reading.used_up
        text = self._write(item)
        reading.size = size  # The item's own iterators are counted again, as part of it.
        self._append(text, (item if reading.used_up == used_up else from_json(text),))

    def _flush(self) -> None:
        if self._batch and self._write_batch:
            self._append(self._write_batch(self._batch)[1:-1], self._batch)
            self._batch, self._batch_bytes = [], 0

    def _append(self, text: bytes, items: Iterable[Any]) -> None:
        self._reading.count(len(text) + 1)
        self._json += b","
        self._json += text
        if len(self._items) <= _MOST_ITEMS_KEPT:
            self._items += items

    def json(self) -> bytes:
        """The items as a JSON array."""
        self._flush()
        return b"".join((b"[", memoryview(self._json)[1:], b"]"))

    def items(self) -> list[Any]:
        """The items themselves, or their JSON data if there are very many."""
        self._flush()
        return self._items if len(self._items) <= _MOST_ITEMS_KEPT else from_json(self.json())
