"""A reader for a rewritten schema: decode, then hand over to the tool's own reader."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from toolcast._arguments.parse import Refused, refuse_too_many_values
from toolcast._arguments.reader import Reader, ReadText, Values
from toolcast._arguments.repair import repair
from toolcast._caching import cached_property
from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._codecs import Codec, decode_at, encode, locate
from toolcast.dialects._limits import OverLimit, excess, measure
from toolcast.dialects._lookalikes import is_plain
from toolcast.dialects._output import spell
from toolcast.dialects._rewrite import SchemaRewriter
from toolcast.dialects._rules import Dialect


class DialectReader(Reader):
    """Reads what a dialect's schema describes.

    Attributes:
        over_limit: The limit that made this tool fall back from a strict dialect, in words, or None.
    """

    def __init__(self, inner: Reader, dialect: Dialect, notes: Sequence[str]) -> None:
        self._inner, self.notes, self.read_as_sent = inner, notes, inner.read_as_sent
        self.neutral_document = inner.neutral_document
        self._codec, self._chooses_members = None, False
        self.over_limit = next((note.reason for note in notes if isinstance(note, OverLimit)), None)
        if dialect.keywords is None and _fits_as_it_is(inner.document.root, dialect):
            self.document, self._json = inner.document, inner.schema_json()
            if b'"pattern"' in self._json:
                self._json = to_json(spell(from_json(self._json), dialect))
            return
        rewriter = SchemaRewriter(inner.document, dialect)
        lines = (f"{path.lstrip('.') or '(root)'}: {text}" for path, text in rewriter.notes)
        self.document, self.notes = rewriter.wire, [*notes, *dict.fromkeys(lines)]
        self._codec, self._chooses_members = rewriter.codec, rewriter.chooses_members
        self._json = to_json(spell(markers.publish(rewriter.wire.root), dialect))
        self.read_as_sent = self._after_decoding(inner.read_as_sent)

    @cached_property
    def read_long_as_sent(self) -> ReadText | None:
        return self._after_decoding(self._inner.read_long_as_sent)

    def _after_decoding(self, read: ReadText | None) -> ReadText | None:
        if self._codec is None or read is None:
            return read
        return None if self._chooses_members else partial(_decode_and_read, self._codec, read)

    def marked_schema(self) -> Schema:
        return self.document.root

    def schema_json(self) -> bytes:
        return self._json

    def read_repaired(self, arguments: Any) -> Values:
        if self._codec is None:
            return self._inner.read_repaired(arguments)
        sent = repair(arguments, self.document)
        decoded = decode_at(self._codec, sent)
        read = self._inner.read_chosen if self._chooses_members else self._inner.read_repaired
        try:
            return read(decoded)
        except Refused as refused:  # The model must find each path in what it sent.
            problems = [(locate(self._codec, sent, path), text) for path, text in refused.problems]
            raise Refused(problems, refused.total) from None

    def neutral(self, arguments: Any) -> Any:
        sent = repair(arguments, self.document)
        return self._inner.neutral(unions.unchoose(decode_at(self._codec, sent)))

    def dump(self, values: Values) -> Any:
        return encode(self._codec, self._inner.dump(values))


def _decode_and_read(codec: Codec, read: ReadText, text: str | bytes) -> Values:
    has_null = "null" in text if isinstance(text, str) else text.find(b"null") >= 0
    if has_null or not codec.only_drops_nulls:
        try:
            text = to_json(codec.decode(from_json(text)))
            refuse_too_many_values(text)  # Some may have come inside strings.
        except (Refused, TypeError, RecursionError):
            raise ValueError from None
    return read(text)


def _fits_as_it_is(schema: Schema, dialect: Dialect) -> bool:
    return schema.keys().isdisjoint(("anyOf", "oneOf", "allOf", "$ref")) and all(
        all(map(dialect.allows_name, node.get("properties", ()))) and (not dialect.boxes or is_plain(node))
        for node in walk.descend(schema)
    )


def translate(inner: Reader, dialect: Dialect, notes: Sequence[str] = ()) -> tuple[Reader, Dialect]:
    """A reader in a dialect, or in its fallback if the schema is over a limit; and the dialect used."""
    reader = DialectReader(inner, dialect, notes)
    if dialect.fallback and (note := excess(measure(from_json(reader.schema_json())), dialect)):
        return translate(inner, dialect.fallback, [*notes, note])
    return reader, dialect
