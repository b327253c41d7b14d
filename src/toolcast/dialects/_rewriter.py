"""What the rewrites of the different shapes share while one schema is being rewritten."""

from abc import ABC, abstractmethod
from typing import Any

from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._codecs import Codec, Rewritten, Text
from toolcast.dialects._rules import Dialect


class Rewriter(ABC):
    """One schema's rewriting, as the rewrite of each shape sees it.

    Attributes:
        neutral: The tool's own schema.
        wire: The schema that the model is to see, still with our markers.
        notes: What was rewritten, as paths and sentences.
        chooses_members: Whether the validator must be told which member of a union was meant.
    """

    def __init__(self, neutral: Document, dialect: Dialect) -> None:
        self.neutral, self.dialect = neutral, dialect
        self.notes: list[tuple[str, str]] = []
        self.chooses_members = False
        self._definitions: Schema = {}
        self.wire = Document({"$defs": self._definitions})

    @abstractmethod
    def rewrite(self, node: Any, path: str, *, optional: bool = False) -> Rewritten:
        """The wire schema and codec for a node. It is `optional` if its parent can do without it."""

    def note(self, path: str, text: str) -> None:
        self.notes.append((path, text))

    def as_text(self, path: str, what: str, inner: Codec | None = None) -> Rewritten:
        """The last resort, for what the dialect cannot express at all."""
        self.note(path, f"travels as JSON text ({what}), which must parse and fit")
        return {"type": "string", "description": f"JSON text: {what}."}, Text(inner)

    def is_finished(self, schema: Schema, within: tuple[str, ...] = ()) -> bool:
        """Whether a wire schema's own type is known yet. Inside a recursive type, it may not be."""
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            known = name in self._definitions and name not in within
            return known and self.is_finished(self._definitions[name], (*within, name))
        return all(self.is_finished(member, within) for member in schema.get("anyOf", ()))
