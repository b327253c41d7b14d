"""Arrays, mappings and tuples."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic_core import from_json, to_json

from toolcast._arguments.parse import refusal
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.numbers import is_exact
from toolcast._jsonschema.unions import unchoose
from toolcast._jsonschema.walk import Path, Schema, key_text
from toolcast.dialects._codecs import Codec, Rewritten, closed, decode_at, encode, locate, only_drop_nulls
from toolcast.dialects._constraints import inlined
from toolcast.dialects._fields import Fields
from toolcast.dialects._rewriter import Rewriter

_PLAIN_VALUES = [{}, *({"type": kind} for kind in ("string", "integer", "number", "boolean"))]


def rewrite_array(rewriter: Rewriter, node: Schema, path: str) -> Rewritten:
    if node.get("maxItems") == 0:  # Providers want a type for the items even so.
        return {"type": "array", "items": {"type": "string"}}, None
    items, codec = rewriter.rewrite(node.get("items"), f"{path}[]", optional=not node.get("minItems"))
    return {"type": "array", "items": items}, codec and Items([], codec)


class Items(Codec):
    """An array, of which some items were rewritten."""

    def __init__(self, prefix: list[Codec | None], rest: Codec | None) -> None:
        self._prefix, self._rest = prefix, rest
        self.only_drops_nulls = only_drop_nulls(*prefix, rest)

    def _at(self, index: int) -> Codec | None:
        return self._prefix[index] if index < len(self._prefix) else self._rest

    def decode(self, sent: Any) -> Any:
        if type(sent) is not list:
            return sent
        prefix, rest = self._prefix, self._rest
        return [
            decode_at(self._at(index) if prefix else rest, item, index) for index, item in enumerate(sent)
        ]

    def encode(self, value: Any) -> Any:
        if type(value) is not list:
            return unchoose(value)
        return [encode(self._at(index), item) for index, item in enumerate(value)]

    def locate(self, sent: Any, path: Path) -> Path:
        if type(sent) is not list or not path or not isinstance(path[0], int) or path[0] >= len(sent):
            return path
        return (path[0], *locate(self._at(path[0]), sent[path[0]], path[1:]))


def rewrite_mapping(rewriter: Rewriter, node: Schema, path: str) -> Rewritten:
    if rewriter.dialect.plain_words and (described := _mapping_in_words(node)):
        return described, None
    if not rewriter.dialect.open_objects:
        return rewrite_pairs(rewriter, node, path)
    values, codec = rewriter.rewrite(node.get("additionalProperties"), f"{path}.*", optional=True)
    return {"type": "object", "additionalProperties": values or True}, codec and Fields([], rest=codec)


def _mapping_in_words(node: Schema) -> Schema | None:
    """A mapping that a few words describe in full stays an object: a small model gets pairs wrong."""
    values = walk.as_schema(node.get("additionalProperties", True))
    if markers.KEY in node or "propertyNames" in node or values not in _PLAIN_VALUES:
        return None
    kind = f"{values['type']} values" if values else "any JSON values"
    return {"type": "object", "additionalProperties": values or True, "description": f"Maps names to {kind}."}


def rewrite_pairs(rewriter: Rewriter, node: Schema, path: str) -> tuple[Schema, Codec]:
    rewriter.note(path, "a mapping travels as key/value pairs, each key once")
    names = rewriter.neutral.resolve(walk.as_schema(node.get("propertyNames")))
    keys = node.get(markers.KEY) or {**names, "type": "string"}
    key = rewriter.rewrite(keys, f"{path}[].key")[0]
    value, codec = rewriter.rewrite(node.get("additionalProperties"), f"{path}[].value", optional=True)
    pair = closed({"key": key, "value": value}, ["key", "value"])
    return {"type": "array", "items": pair}, Pairs(keys, codec)


class Pairs(Codec):
    """A mapping as an array of `{"key": ..., "value": ...}`."""

    renamed_keywords: ClassVar[Mapping[str, str | None]] = {
        "propertyNames": None,
        "minProperties": "minItems",
        "maxProperties": "maxItems",
    }

    def __init__(self, keys: Schema, values: Codec | None) -> None:
        self._values = values
        self._text_keys = keys.get("type") == "string"
        self._listed = {key_text(option): option for option in walk.options(keys) or ()}

    def decode(self, sent: Any) -> Any:
        if type(sent) is not list:
            return sent
        mapping, values = {}, self._values
        for index, pair in enumerate(sent):
            try:
                key, value = pair["key"], pair["value"]
            except (KeyError, TypeError):
                pair = ()
            if len(pair) != 2:
                raise refusal('expected an object with exactly "key" and "value"', (index,))
            if type(key) is not str:
                if type(key) in (dict, list) or (self._text_keys and type(key) is not int):
                    raise refusal(
                        "expected a string" if self._text_keys else "expected a scalar", (index, "key")
                    )
                key = key_text(int(key) if type(key) is float and key.is_integer() and is_exact(key) else key)
            if key in mapping:
                raise refusal("this key is already in the list; send each key once", (index, "key"))
            mapping[key] = value if values is None else decode_at(values, value, index, "value")
        return mapping

    def encode(self, value: Any) -> Any:
        if type(value) is not dict:
            return unchoose(value)
        return [{"key": self._key(key), "value": encode(self._values, item)} for key, item in value.items()]

    def _key(self, text: str) -> Any:
        try:
            return (
                text if self._text_keys else self._listed[text] if text in self._listed else from_json(text)
            )
        except ValueError:  # The key of a default need not have the declared type.
            return text

    def locate(self, sent: Any, path: Path) -> Path:
        if type(sent) is not list:
            return path
        keys = list(self.decode(sent))
        if not path or path[0] not in keys:
            return path
        index = keys.index(path[0])
        if path[1:] == ("[key]",):
            return (index, "key")
        return (index, "value", *locate(self._values, sent[index]["value"], path[1:]))


def rewrite_tuple(rewriter: Rewriter, node: Schema, path: str) -> Rewritten:
    prefix, least = node["prefixItems"], node.get("minItems", 0)
    fixed = node.get("maxItems", len(prefix) + 1) <= len(prefix)
    if rewriter.dialect.prefix_items:
        parts = [rewriter.rewrite(item, f"{path}[{at}]") for at, item in enumerate(prefix)]
        rest, codec = ({}, None) if fixed else rewriter.rewrite(node.get("items"), f"{path}[]", optional=True)
        codecs = [codec for _, codec in parts]
        schema = {"type": "array", "prefixItems": [part for part, _ in parts], "items": rest}
        return schema, Items(codecs, codec) if codec or any(codecs) else None
    if not fixed:
        shape = inlined({key: node[key] for key in ("prefixItems", "items") if key in node}, rewriter.neutral)
        return rewriter.as_text(path, f"an array that fits {to_json(shape).decode()}")
    rewriter.note(path, "a fixed tuple travels as an object")
    names = list(node.get(markers.NAMES) or (f"item_{at}" for at in range(len(prefix))))
    if least < len(prefix) and markers.NAMES not in node:
        rewriter.note(path, "only its last items can be left out, which is still enforced")
    as_object = closed(dict(zip(names, prefix, strict=True)), names[:least])
    schema, codec = rewriter.rewrite(as_object, path)
    return schema, Positions(names, codec, named=markers.NAMES in node)


class Positions(Codec):
    """A fixed tuple as an object."""

    renamed_keywords: ClassVar[Mapping[str, str | None]] = {"minItems": None, "maxItems": None}

    def __init__(self, names: list[str], fields: Codec | None, *, named: bool) -> None:
        self._names, self._fields, self._named = names, fields, named

    def decode(self, sent: Any) -> Any:
        if type(sent) is not dict:
            return sent
        items = decode_at(self._fields, sent)
        if list(items) == self._names:
            return list(items.values())
        if unknown := [key for key in items if key not in self._names]:
            raise refusal(f"unknown name. Choose from: {', '.join(self._names)}.", (unknown[0],))
        leading = self._names[: len(items)]
        if not (gaps := [name for name in leading if name not in items]):
            return [items[name] for name in leading]
        if self._named:  # pydantic reads a named tuple by name too, and fills in its defaults.
            return items
        raise refusal("missing", (gaps[0],))

    def encode(self, value: Any) -> Any:
        if type(value) is not list or len(value) > len(self._names):
            return unchoose(value)
        return encode(self._fields, dict(zip(self._names, value, strict=False)))

    def locate(self, sent: Any, path: Path) -> Path:
        if type(sent) is not dict or not path or (isinstance(path[0], int) and path[0] >= len(self._names)):
            return path
        name = self._names[path[0]] if isinstance(path[0], int) else path[0]
        return locate(self._fields, sent, (name, *path[1:]))
