"""A valid call's arguments, as a predicate and as a person see them."""

from operator import attrgetter
from typing import Any

from toolcast._arguments.parse import Arguments, Refused, as_text, parse_arguments
from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.schema_reader import SchemaReader
from toolcast._arguments.signature_reader import SignatureReader
from toolcast._jsonschema import secrets, unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.display import UNKNOWN, display


def with_defaults(reader: Reader, values: Values) -> Values:
    """The values with their defaults. A schema-first tool's handler gets only what was sent."""
    if isinstance(reader, SchemaReader):
        values = _with_defaults(values, reader.document.root, reader.document)
    return values


def shown(reader: Reader, values: Values, *, sent: Arguments, sent_to: Reader) -> dict[str, Any]:
    """The values that will run, as JSON for a person to approve, with no secrets.

    Args:
        reader: The tool's own reader, before any dialect.
        values: What the function will get.
        sent: What the model sent. It tells which values a `default_factory` made.
        sent_to: The reader that read it, which may be a dialect's.
    """
    if isinstance(reader, SignatureReader):
        wire_names = {field.name: field.wire for field in reader.fields}
        values = {wire_names.get(name, name): value for name, value in values.items()}
        view = display(values, reader.core_schema(attrgetter("core")), _without_dialect(sent, sent_to))
    else:
        view = display(with_defaults(reader, values), {"type": "any"}, UNKNOWN)
    masked: dict[str, Any] = secrets.mask(view, [reader.document.root], reader.document)
    return masked


def _without_dialect(sent: Arguments, sent_to: Reader) -> Any:
    try:
        return sent_to.neutral(parse_arguments(as_text(sent)))
    except (Refused, RecursionError):  # A call that was valid as it stood may be more than repair can read.
        return UNKNOWN


def _with_defaults(value: Any, schema: Schema, document: Document, within: tuple[int, ...] = ()) -> Any:
    """`within` holds the defaults that `value` is a part of, since one of a recursive type may hold itself."""
    if type(value) not in (dict, list):
        return value
    schema = document.resolve(schema)
    fitting = [member for member in walk.members(schema) if unions.resembles(value, member, document)]
    if len(fitting) == 1:
        own = {key: held for key, held in schema.items() if key not in ("anyOf", "oneOf")}
        schema = walk.merge(own, document.resolve(fitting[0]))
    if type(value) is list:
        return [
            _with_defaults(item, walk.item_schema(schema, at), document, within)
            for at, item in enumerate(value)
        ]
    filled = {
        key: _with_defaults(item, walk.property_schema(schema, key), document, within)
        for key, item in value.items()
    }
    for name, field in schema.get("properties", {}).items():
        field = document.resolve(walk.as_schema(field))
        if name not in filled and "default" in field and id(field) not in within:
            filled[name] = _with_defaults(field["default"], field, document, (*within, id(field)))
    return filled
