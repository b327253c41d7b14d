"""Keeps numbers that were chosen to have one hash out of sets and dicts.

Python does not randomise the hash of an int or a UUID. To put n of them with the same hash in a set takes n² steps,
all in one call that holds the GIL: a second for 12,000, and most of an hour at the limit on arguments.
"""

import re
from collections import Counter

from toolcast._arguments.parse import refusal
from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

_MOST_WITH_ONE_HASH = 100
_LONG_INTEGER = re.compile(rb"\d{19,4000}")  # A shorter one is its own hash.
_UUID = re.compile(rb'"(?:urn:uuid:|\{)?([0-9a-fA-F-]{32,36})\}?"')


def refuse_same_hashes(data: bytes, document: Document) -> None:
    """Raises Refused if a tool that takes a set, or a dict with typed keys, is sent many such numbers."""
    if not document.answer(_hashes_values, document.root):
        return
    numbers = [*map(int, set(_LONG_INTEGER.findall(data)))]
    numbers += [int(b"0" + found.replace(b"-", b""), 16) for found in set(_UUID.findall(data))]
    if max(Counter(map(hash, numbers)).values(), default=0) > _MOST_WITH_ONE_HASH:
        raise refusal(f"over {_MOST_WITH_ONE_HASH} of their numbers have the same hash; send less at a time")


def _hashes_values(root: Schema, document: Document) -> bool:
    return any("uniqueItems" in node or "propertyNames" in node for node in walk.descend(root))
