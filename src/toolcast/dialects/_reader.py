"""A reader for a rewritten schema: decode, then hand over to the tool's own reader."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json, to_json

from toolcast._arguments.parse import Refused
from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.repair import repair
from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._codecs import Codec, decode_at, encode, locate
from toolcast.dialects._constraints import as_openapi
from toolcast.dialects._limits import excess, measure
from toolcast.dialects._lookalikes import is_plain
from toolcast.dialects._rewrite import Rewriter
from toolcast.dialects._rules import Dialect


class DialectReader(Reader):
    def __init__(self, inner: Reader, dialect: Dialect, notes: Sequence[str]) -> None:
        self._inner = inner
        self._codec, self._chooses, self.notes = None, False, notes
        self.read_as_sent = inner.read_as_sent
        if dialect.keywords is None and _fits_as_it_is(inner.document.root, dialect):
            self.document, self._json = inner.document, inner.schema_json()
            return
        rewriter = Rewriter(inner.document, dialect)
        lines = (f"{path.lstrip('.') or '(root)'}: {text}" for path, text in rewriter.notes)
        self.document, self.notes = rewriter.wire, [*notes, *dict.fromkeys(lines)]
        self._codec, self._chooses = rewriter.codec, rewriter.chooses
        public = markers.publish(rewriter.wire.root)
        self._json = to_json(as_openapi(public) if dialect.openapi else public)
        if self._codec is not None:
            self.read_as_sent = None if self._chooses or inner.read_as_sent is None else self._exact

    def marked_schema(self) -> Schema:
        return self.document.root

    def schema_json(self) -> bytes:
        return self._json

    def _exact(self, text: str | bytes) -> Values:
        codec: Codec = self._codec  # type: ignore[assignment]
        decoded = text
        if not codec.only_drops_nulls or (
            "null" in text if isinstance(text, str) else text.find(b"null") >= 0
        ):
            try:
                decoded = to_json(codec.decode(from_json(text)))
            except (Refused, TypeError, RecursionError):
                raise ValueError from None
        return self._inner.read_as_sent(decoded)  # type: ignore[misc]

    def read_repaired(self, arguments: Any) -> Values:
        if self._codec is None:
            return self._inner.read_repaired(arguments)
        sent = repair(arguments, self.document)
        decoded = decode_at(self._codec, sent)
        try:
            return self._inner.read_chosen(decoded) if self._chooses else self._inner.read_repaired(decoded)
        except Refused as refused:
            raise self._as_sent(refused, sent) from None

    def _as_sent(self, refused: Refused, sent: Any) -> Refused:
        problems = [(locate(self._codec, sent, path), text) for path, text in refused.problems]
        return Refused(problems, refused.total)

    def neutral(self, arguments: Any) -> Any:
        sent = repair(arguments, self.document)
        return self._inner.neutral(unions.unchoose(decode_at(self._codec, sent)))

    def dump(self, values: Values) -> Any:
        return encode(self._codec, self._inner.dump(values))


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
