"""Notes about calls in progress. A run may be abandoned at any point, so they must not pile up."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_MOST_ENTRIES = 1024


class Recent(OrderedDict[K, V]):
    """A dict that forgets its oldest entry when it is full."""

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        if len(self) > _MOST_ENTRIES:
            self.popitem(last=False)
