"""A codec is a rewrite's way there and back: between what the model sends and the neutral JSON.

Decoders pass on whatever they do not recognise, so that one validator judges everything. A part of a schema
that was not rewritten has None for its codec.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias

from pydantic_core import to_json

from toolcast._arguments.parse import Refused, parse, refusal
from toolcast._jsonschema.unions import unchoose
from toolcast._jsonschema.walk import Path, Schema


class Codec:
    renamed_keywords: ClassVar[Mapping[str, str | None]] = {}
    """Keywords that have another name on the wire, or None where the new shape already says the same."""

    only_drops_nulls = False
    """Whether arguments that hold no null are neutral as they stand."""

    def decode(self, sent: Any) -> Any:
        """The neutral JSON for what was sent."""
        raise NotImplementedError

    def encode(self, value: Any) -> Any:
        """What to send for neutral JSON."""
        raise NotImplementedError

    def locate(self, sent: Any, path: Path) -> Path:
        """The path in what was sent, for a path in its decoded form."""
        raise NotImplementedError


Rewritten: TypeAlias = tuple[Schema, Codec | None]


def closed(properties: Schema, required: list[str]) -> Schema:
    """The schema of an object that has these properties and no others."""
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def only_drop_nulls(*codecs: Codec | None) -> bool:
    return all(codec is None or codec.only_drops_nulls for codec in codecs)


def encode(codec: Codec | None, value: Any) -> Any:
    return unchoose(value) if codec is None else codec.encode(value)


def locate(codec: Codec | None, sent: Any, path: Path) -> Path:
    return path if codec is None else codec.locate(sent, path)


def decode_at(codec: Codec | None, sent: Any, *steps: str | int) -> Any:
    try:
        return sent if codec is None else codec.decode(sent)
    except Refused as refused:
        raise Refused([((*steps, *path), text) for path, text in refused.problems]) from None


class Later(Codec):
    """The codec of a recursive type, which is needed before it is finished."""

    codec: Codec | None = None

    def decode(self, sent: Any) -> Any:
        return sent if self.codec is None else self.codec.decode(sent)

    def encode(self, value: Any) -> Any:
        return encode(self.codec, value)

    def locate(self, sent: Any, path: Path) -> Path:
        return locate(self.codec, sent, path)


class Text(Codec):
    """A value inside a string, as JSON text."""

    def __init__(self, inner: Codec | None = None) -> None:
        self._inner = inner

    def decode(self, sent: Any) -> Any:
        if self._inner is not None and sent in ("None", ""):
            return sent  # No value of a recursive type, so repair may read it as null.
        if type(sent) is str:
            try:
                sent = parse(sent)
            except ValueError as error:
                raise refusal(
                    f"expected JSON text, in which a string needs its own quotes ({error})"
                ) from None
        return sent if self._inner is None else self._inner.decode(sent)

    def encode(self, value: Any) -> Any:
        return to_json(encode(self._inner, value)).decode()

    def locate(self, sent: Any, path: Path) -> Path:
        return locate(self._inner, parse(sent) if type(sent) is str and path else sent, path)


class Boxed(Codec):
    """A value inside an object with one key."""

    def __init__(self, key: str, inner: Codec | None) -> None:
        self._key, self._inner = key, inner

    def holds(self, sent: Any) -> bool:
        return type(sent) is dict and len(sent) == 1 and self._key in sent

    def decode(self, sent: Any) -> Any:
        return (
            decode_at(self._inner, sent[self._key], self._key)
            if self.holds(sent)
            else decode_at(self._inner, sent)
        )

    def encode(self, value: Any) -> Any:
        return {self._key: encode(self._inner, value)}

    def locate(self, sent: Any, path: Path) -> Path:
        if self.holds(sent):
            return (self._key, *locate(self._inner, sent[self._key], path))
        return locate(self._inner, sent, path)
