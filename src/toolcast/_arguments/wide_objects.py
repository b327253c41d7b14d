"""Keeps a flood of unknown keys from the parser and the validator, which would hold up every other caller.

To parse an object with a million keys takes a second, in one call that holds the GIL. pydantic then keeps an
error for each key, and again for each member of a union. So large text is first searched for such an object.
"""

import re

from toolcast._arguments.expected import expected
from toolcast._arguments.parse import count, punctuation, refusal
from toolcast._jsonschema import unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

MAX_BAD_KEYS = 1000  # In one object. With more it is refused as a whole, before it is validated.
_MANY_KEYS = 50_000  # Fewer than this in all cost little, whatever they are.
_LEVELS = 8
_NARROW_OBJECT = re.compile(rb"\{:{0,%d}\}" % MAX_BAD_KEYS)


def too_many_bad_keys(schema: Schema, document: Document) -> str:
    return f"over {MAX_BAD_KEYS} keys are unknown or wrong; expected {expected(schema, document)}"


def needs_repair_first(data: bytes, document: Document) -> bool:
    """Whether repair must count the bad keys of an object before the validator may see it.

    Raises Refused if an object has more keys than any in the schema could.
    """
    most_keys = document.answer(_most_keys, document.root)
    if most_keys is None and not document.answer(_has_union_of_objects, document.root):
        return False  # One error for each key costs about as much as a valid mapping, which this tool takes.
    wide = _without_narrow_objects(data)
    if most_keys is not None and b":" * (most_keys + MAX_BAD_KEYS + 1) in wide:
        raise refusal(too_many_bad_keys(document.root, document))
    return bool(wide)


def _without_narrow_objects(data: bytes) -> bytes:
    """The objects that are wide or very deep, such as `{::{:}}`, with a colon for each key. Rows leave nothing."""
    if count(data, b":") < _MANY_KEYS:
        return b""
    objects = punctuation(data, b"{}:")
    for _ in range(_LEVELS):
        objects = _NARROW_OBJECT.sub(b"", objects)
    return objects


def _most_keys(root: Schema, document: Document) -> int | None:
    """The most keys that any one object may have, or None if a mapping or an untyped value takes any number."""
    nodes = [node for node in map(document.resolve, walk.descend(root)) if not unions.is_union(node)]
    objects = [unions.outline(node, document) for node in nodes if "object" in document.kinds(node)]
    if document.foreign or not all(outline.closed for outline in objects):
        return None
    return max(len(outline.keys) for outline in objects)


def _has_union_of_objects(root: Schema, document: Document) -> bool:
    return any(
        sum(not document.kinds(member).isdisjoint(("object", "array")) for member in walk.members(node)) > 1
        for node in walk.descend(root)
    )
