"""The schema of a tool's result, from its return hint."""

from collections import abc
from types import NoneType
from typing import Any, get_args, get_origin

from toolcast._introspect.hints import Scope
from toolcast._introspect.injection import EMPTY
from toolcast._introspect.shapes import peel
from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.compile import core_schema_of
from toolcast._pydantic.json_schema import generate

_COLLECTED = (
    abc.Iterator,
    abc.Iterable,
    abc.Generator,
    abc.AsyncIterator,
    abc.AsyncIterable,
    abc.AsyncGenerator,
)


def output_schema(hint: Any, scope: Scope) -> Schema | None:
    """None where the result is text, media, or of a type that cannot be described."""
    if hint is EMPTY:
        return None
    try:
        hint = scope.resolve(hint)
        if get_origin(hint) in (abc.Awaitable, abc.Coroutine):
            hint = get_args(hint)[-1]
        if get_origin(hint) in _COLLECTED:
            hint = list[get_args(hint)[0]]  # type: ignore[misc]
        members = peel(hint)[0]
        if bytes in members or all(member in (str, NoneType) for member in members):
            return None
        schema = walk.publish(generate(core_schema_of(hint, scope), "serialization")[0])
    except Exception:  # A return hint only documents, so no fault in it may stop the tool.
        return None
    if "$ref" in schema:  # A recursive model: show its type at the root too.
        schema = Document(schema).resolve(schema)
    return schema or None
