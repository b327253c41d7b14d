"""Readers turn what the model sent into a tool's values, or raise `Refused`.

There is one path: validate the text as it was sent. If that fails, parse it, repair it, validate it again, and
explain what is still wrong. The modules that repair and explain are imported by the first call that needs them.
"""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import to_json

from toolcast._arguments.parse import (
    SHORT_TEXT,
    as_bytes,
    as_text,
    has_long_integer,
    parse_arguments,
    refusal,
    refuse_too_many_values,
)
from toolcast._caching import cached_property
from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

Values = dict[str, Any]
ReadText = Callable[[str | bytes], Values]


class Reader:
    """What the readers of signatures, of schemas and of dialects share."""

    __slots__ = ("__dict__", "read_as_sent")

    notes: Sequence[str] = ()
    read_as_sent: ReadText | None
    """Validates JSON text that needs no repair, and raises ValueError for any other. None if repair must come first.

    It is an attribute so that it can be pydantic-core's own method, with no Python function around it.
    """

    def read(self, arguments: Any, rounded: bool = False) -> Values:
        """The values for one call. `rounded` says that the host has put every number through a float."""
        text, read_as_sent = arguments, self.read_as_sent
        # Short text, which is nearly every call, is within every limit and is spared these function calls.
        if (type(text) is not str and type(text) is not bytes) or len(text) > SHORT_TEXT:
            text = as_text(arguments)
            if len(text) > SHORT_TEXT:
                read_as_sent = None if self._needs_repair_first(as_bytes(text)) else self.read_long_as_sent
        try:
            if read_as_sent is not None and not (rounded and has_long_integer(text)):
                try:
                    return read_as_sent(text)
                except ValueError:
                    pass
            return self.read_repaired(parse_arguments(text, rounded=rounded))
        except RecursionError:
            raise refusal("they are nested too deeply") from None

    @cached_property
    def read_long_as_sent(self) -> ReadText | None:
        """`read_as_sent` for text over `SHORT_TEXT`, whose errors may be too costly to build."""
        return self.read_as_sent

    def _needs_repair_first(self, data: bytes) -> bool:
        """Checks long text for what would hold up the validator. It raises Refused for the worst."""
        from toolcast._arguments.same_hash import refuse_same_hashes
        from toolcast._arguments.wide_objects import needs_repair_first

        has_json_strings = self.neutral_document.answer(_has_json_strings, self.neutral_document.root)
        refuse_too_many_values(data, in_strings_too=has_json_strings)
        refuse_same_hashes(data, self.neutral_document)
        return needs_repair_first(data, self.document)

    def read_repaired(self, arguments: Any) -> Values:
        """Repair and validate parsed arguments, and explain a failure."""
        raise NotImplementedError

    def read_chosen(self, arguments: Any) -> Values:
        """Like `read_repaired`, for arguments in which some union members are `Chosen`."""
        return self.read_repaired(unions.unchoose(arguments))

    def neutral(self, arguments: Any) -> Any:
        """Parsed arguments, repaired, as the tool's own schema describes them."""
        from toolcast._arguments.repair import repair

        return repair(arguments, self.document)

    def dump(self, values: Values) -> Any:
        """The JSON, with union members still `Chosen`, that delivers these values."""
        raise NotImplementedError

    def marked_schema(self) -> Schema:
        """The schema with its markers."""
        raise NotImplementedError

    def schema_json(self) -> bytes:
        """The schema that the model sees."""
        return to_json(markers.publish(self.marked_schema()))

    @cached_property
    def document(self) -> Document:
        return Document(self.marked_schema())

    @cached_property
    def neutral_document(self) -> Document:
        """The tool's own schema. A dialect's may no longer show that an array becomes a set."""
        return self.document


def _has_json_strings(root: Schema, document: Document) -> bool:
    """Whether the validator parses some string as JSON, as it does for `pydantic.Json`."""
    return not document.foreign and any("contentSchema" in node for node in walk.descend(root))
