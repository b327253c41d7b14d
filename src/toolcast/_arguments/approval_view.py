"""A valid call's arguments, as a predicate and as a person see them."""

from typing import Any

from toolcast._arguments.parse import Arguments, as_text, parse_arguments
from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.redact import present
from toolcast._arguments.schema_reader import SchemaReader


def with_defaults(reader: Reader, values: Values) -> Values:
    """The values with their defaults. A schema-first tool's handler gets only what was sent."""
    if isinstance(reader, SchemaReader):
        values = present(values, reader.document.root, reader.document, mask=False)
    return values


def shown(reader: Reader, values: Values, *, sent: Arguments, sent_to: Reader) -> dict[str, Any]:
    """The values as JSON for a person to approve, with no secrets.

    Args:
        reader: The tool's own reader, before any dialect.
        values: What the function will get.
        sent: What the model sent.
        sent_to: The reader that read it, which may be a dialect's.
    """
    neutral = sent_to.neutral(parse_arguments(as_text(sent)))
    view: dict[str, Any] = present(neutral, reader.document.root, reader.document, mask=True)
    return view
