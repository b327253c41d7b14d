"""The schema of a tool's result, from its return hint."""

from types import NoneType
from typing import Any

from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import peel
from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.compile import core_schema_of
from toolcast._pydantic.json_schema import generate
from toolcast._render.return_hint import as_sent


def output_schema(hint: Any, scope: Scope) -> Schema | None:
    """None where the result is text, media, or of a type that cannot be described."""
    try:
        hint = as_sent(scope.resolve(hint))
        members = peel(hint)[0]
        if bytes in members or all(member in (str, NoneType) for member in members):
            return None
        schema = walk.publish(generate(core_schema_of(hint, scope), "serialization")[0])
    except Exception:  # A return hint only documents, so no fault in it may stop the tool.
        return None
    if "$ref" in schema:  # A recursive model: show its type at the root too.
        schema = Document(schema).resolve(schema)
    return schema or None
