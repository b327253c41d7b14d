"""Each rewrite's way there and back: between what the model sends and the neutral JSON.

Decoders pass on whatever they do not recognise, so that one validator judges everything. A part of a schema
that was not rewritten has None for its codec.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from toolcast._schema.dump import key_text
from toolcast._schema.parse import Problem, Refused, parse, refusal
from toolcast._schema.walk import Path, unchoose

NO_DEFAULT: Any = object()


class Codec:
    def decode(self, sent: Any) -> Any:
        """The neutral JSON for what was sent."""
        raise NotImplementedError

    def encode(self, value: Any) -> Any:
        """What to send for neutral JSON."""
        raise NotImplementedError

    def locate(self, sent: Any, path: Path) -> Path:
        """The path in what was sent, for a path in its decoded form."""
        raise NotImplementedError


def encode(codec: Codec | None, value: Any) -> Any:
    return unchoose(value) if codec is None else codec.encode(value)


def locate(codec: Codec | None, sent: Any, path: Path) -> Path:
    return path if codec is None else codec.locate(sent, path)


def decode_at(codec: Codec | None, sent: Any, *steps: str | int) -> Any:
    try:
        return sent if codec is None else codec.decode(sent)
    except Refused as refused:
        raise Refused([Problem((*steps, *path), text) for path, text in refused.problems]) from None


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
        return locate(self._inner, from_json(sent) if type(sent) is str else sent, path)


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


class Items(Codec):
    """An array, of which some items were rewritten."""

    def __init__(self, prefix: list[Codec | None], rest: Codec | None) -> None:
        self._prefix, self._rest = prefix, rest

    def _at(self, index: int) -> Codec | None:
        return self._prefix[index] if index < len(self._prefix) else self._rest

    def decode(self, sent: Any) -> Any:
        if type(sent) is not list:
            return sent
        return [decode_at(self._at(index), item, index) for index, item in enumerate(sent)]

    def encode(self, value: Any) -> Any:
        if type(value) is not list:
            return unchoose(value)
        return [encode(self._at(index), item) for index, item in enumerate(value)]

    def locate(self, sent: Any, path: Path) -> Path:
        if type(sent) is not list or not path or not isinstance(path[0], int) or path[0] >= len(sent):
            return path
        return (path[0], *locate(self._at(path[0]), sent[path[0]], path[1:]))


class Pairs(Codec):
    """A mapping as an array of `{"key": ..., "value": ...}`."""

    def __init__(self, values: Codec | None, *, typed_keys: bool) -> None:
        self._values, self._typed_keys = values, typed_keys

    def decode(self, sent: Any) -> Any:
        if type(sent) is not list:
            return sent
        mapping = {}
        for index, pair in enumerate(sent):
            if type(pair) is not dict or pair.keys() != {"key", "value"}:
                raise refusal('expected an object with exactly "key" and "value"', (index,))
            if type(key := pair["key"]) is not str:
                if not self._typed_keys or type(key) in (dict, list):
                    raise refusal("this is not a valid key", (index, "key"))
                key = key_text(
                    int(key) if type(key) is float and key.is_integer() and abs(key) < 2**53 else key
                )
            if key in mapping:
                raise refusal("this key is already in the list; send each key once", (index, "key"))
            mapping[key] = decode_at(self._values, pair["value"], index, "value")
        return mapping

    def encode(self, value: Any) -> Any:
        if type(value) is not dict:
            return unchoose(value)
        return [
            {"key": from_json(key) if self._typed_keys else key, "value": encode(self._values, item)}
            for key, item in value.items()
        ]

    def locate(self, sent: Any, path: Path) -> Path:
        keys = list(self.decode(sent)) if type(sent) is list else []
        if not path or path[0] not in keys:
            return path
        index = keys.index(path[0])
        if path[1:] == ("[key]",):
            return (index, "key")
        return (index, "value", *locate(self._values, sent[index]["value"], path[1:]))


class Property(NamedTuple):
    """How one property travels."""

    name: str
    wire: str
    codec: Codec | None
    null_omits: bool  # Null stands for "omitted".
    filler: Any  # What to send when it is omitted, or NO_DEFAULT for nothing. None is sent as null.


class Fields(Codec):
    """An object with declared properties. Undeclared ones are in the pairs under `extra`, or use `rest`."""

    def __init__(
        self, properties: list[Property], extra: tuple[str, Pairs] | None, rest: Codec | None
    ) -> None:
        self._properties = {field.name: field for field in properties}
        self._changed = [f for f in properties if f.codec is not None or f.null_omits or f.wire != f.name]
        self._extra, self._rest = extra, rest
        self.is_identity = not (self._changed or extra or rest) and all(
            f.filler is NO_DEFAULT for f in properties
        )

    def decode(self, sent: Any) -> Any:
        if type(sent) is not dict:
            return sent
        value = sent.copy()
        for name, wire, codec, null_omits, _ in self._changed:
            if wire not in sent:
                continue
            item = value.pop(wire)
            if name in value:
                raise refusal(f"this is the same as {wire}; send only that", (name,))
            if item is not None or not null_omits:
                value[name] = item if codec is None else decode_at(codec, item, wire)
        if self._extra and self._extra[0] in value:
            key, pairs = self._extra
            further = decode_at(pairs, value.pop(key), key) or {}
            if type(further) is not dict or not self._properties.keys().isdisjoint(further):
                raise refusal(
                    "expected an array of pairs whose keys are not among the named properties", (key,)
                )
            value.update(further)
        elif self._rest:
            value.update(
                {k: decode_at(self._rest, v, k) for k, v in value.items() if k not in self._properties}
            )
        return value

    def encode(self, value: Any) -> Any:
        if type(value) is not dict:
            return unchoose(value)
        sent = {}
        for name, wire, codec, null_omits, filler in self._properties.values():
            if name in value:
                empty = null_omits and not isinstance(codec, Boxed) and unchoose(value[name]) is None
                sent[wire] = None if empty else encode(codec, value[name])
            elif filler is not NO_DEFAULT:
                sent[wire] = None if filler is None else encode(codec, filler)
        further = {key: item for key, item in value.items() if key not in self._properties}
        if self._extra:
            return {**sent, self._extra[0]: self._extra[1].encode(further)}
        return sent | {key: encode(self._rest, item) for key, item in further.items()}

    def locate(self, sent: Any, path: Path) -> Path:
        if type(sent) is not dict or not path:
            return path
        if field := self._properties.get(str(path[0])):
            if field.wire not in sent:
                return path if field.name in sent else (field.wire, *path[1:])
            return (field.wire, *locate(field.codec, sent[field.wire], path[1:]))
        if path[0] in sent:
            return (path[0], *locate(self._rest, sent[path[0]], path[1:]))
        return (
            (self._extra[0], *self._extra[1].locate(sent.get(self._extra[0]), path)) if self._extra else path
        )


class Positions(Codec):
    """A fixed tuple as an object."""

    def __init__(self, defaults: dict[str, Any], fields: Codec | None) -> None:
        self._defaults, self._fields = defaults, fields

    def decode(self, sent: Any) -> Any:
        if type(sent) is not dict:
            return sent
        named = decode_at(self._fields, sent)
        if unknown := [key for key in named if key not in self._defaults]:
            raise refusal(f"unknown name. Choose from: {', '.join(self._defaults)}.", (unknown[0],))
        names = list(self._defaults)
        while names and names[-1] not in named:
            names.pop()
        if missing := [name for name in names if name not in named and self._defaults[name] is NO_DEFAULT]:
            raise refusal("missing", (missing[0],))
        return [named.get(name, self._defaults[name]) for name in names]

    def encode(self, value: Any) -> Any:
        if type(value) is not list or len(value) > len(self._defaults):
            return unchoose(value)
        return encode(self._fields, dict(zip(self._defaults, value, strict=False)))

    def locate(self, sent: Any, path: Path) -> Path:
        names = list(self._defaults)
        if type(sent) is not dict or not path or (isinstance(path[0], int) and path[0] >= len(names)):
            return path
        return locate(
            self._fields, sent, (names[path[0]] if isinstance(path[0], int) else path[0], *path[1:])
        )
