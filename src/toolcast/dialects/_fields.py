"""The codec of an object."""

from typing import Any, NamedTuple

from toolcast._arguments.parse import refusal
from toolcast._jsonschema.unions import unchoose
from toolcast._jsonschema.walk import Path
from toolcast.dialects._codecs import Codec, decode_at, encode, locate, only_drop_nulls

NO_DEFAULT: Any = object()


class Property(NamedTuple):
    """How one property travels."""

    name: str
    wire: str
    codec: Codec | None
    null_omits: bool = False  # Null stands for "omitted".
    filler: Any = NO_DEFAULT  # What to send when it is omitted, if anything. None is sent as null.


class Fields(Codec):
    """An object with declared properties. Undeclared ones are in the pairs under `extra`, or use `rest`."""

    def __init__(
        self, properties: list[Property], extra: tuple[str, Codec] | None = None, rest: Codec | None = None
    ) -> None:
        self._properties = {field.name: field for field in properties}
        self._omittable = [field.wire for field in properties if field.null_omits]
        self._changed = [field[:3] for field in properties if field.codec or field.wire != field.name]
        self._extra, self._rest = extra, rest
        self.only_drops_nulls = (
            not extra
            and all(field.wire == field.name for field in properties)
            and only_drop_nulls(rest, *(field.codec for field in properties))
        )
        self.is_identity = not (self._omittable or self._changed or extra or rest) and all(
            f.filler is NO_DEFAULT for f in properties
        )

    def decode(self, sent: Any) -> Any:
        if type(sent) is not dict:
            return sent
        value = sent.copy()
        for wire in self._omittable:
            if value.get(wire, wire) is None:
                del value[wire]
        for name, wire, codec in self._changed:
            if wire in value:
                if name != wire and name in value:
                    raise refusal(f"this is the same as {wire}; send only that", (name,))
                value[name] = decode_at(codec, value[wire] if name == wire else value.pop(wire), wire)
        if self._extra and self._extra[0] in value:
            key, pairs = self._extra
            further = {} if (listed := value.pop(key)) is None else decode_at(pairs, listed, key)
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
        for name, wire, codec, _, filler in self._properties.values():
            if name in value:
                sent[wire] = encode(codec, value[name])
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
