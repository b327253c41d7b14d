"""The schema of a tool's result, from its return hint."""

import contextlib
from types import NoneType
from typing import Any

from pydantic_core import to_json

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import peel
from toolcast._jsonschema.markers import publish
from toolcast._jsonschema.refs import Document
from toolcast._pydantic.compile import core_schema_of
from toolcast._pydantic.json_schema import generate
from toolcast._render.return_hint import as_sent

_CACHE_SIZE = 512  # Bounded, so that the cache cannot keep users' classes alive without limit.
_cache: dict[tuple[Any, str], bytes] = {}


def output_schema(hint: Any, scope: Scope) -> bytes:
    """The schema as JSON: null where the result is text, media, or of a type that cannot be described."""
    try:
        hint = scope.resolve(hint)
        key = hint, repr(hint)  # `int | str` is equal to `str | int`, and is described in another order.
        with contextlib.suppress(KeyError, TypeError):  # A hint's metadata need not be hashable.
            return _cache[key]
        schema = _generate(as_sent(hint), scope)
    except Exception:  # The tool works without one.
        return b"null"
    if len(_cache) >= _CACHE_SIZE:
        _cache.clear()
    with contextlib.suppress(TypeError):
        _cache[key] = schema
    return schema


def _generate(hint: Any, scope: Scope) -> bytes:
    members = peel(hint)[0]
    if bytes in members or all(member in (str, NoneType) for member in members):
        return b"null"
    schema = publish(generate(core_schema_of(hint, scope), "serialization")[0])
    if "$ref" in schema:  # A recursive model: show its type at the root too.
        schema = Document(schema).resolve(schema)
    return to_json(schema or None)
