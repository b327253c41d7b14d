"""Rewrites a schema by a dialect's rules, and builds the codec that undoes each rewrite."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from typing import Any

from pydantic_core import to_json

from toolcast._schema import walk
from toolcast._schema.walk import Document, Schema
from toolcast.dialects._codecs import (
    NO_DEFAULT,
    Boxed,
    Codec,
    Fields,
    Items,
    Later,
    Pairs,
    Positions,
    Property,
    Text,
)
from toolcast.dialects._constraints import constrain, describe, normalise, typed_options
from toolcast.dialects._rules import Dialect
from toolcast.dialects._unions import Member, Nullable, Union, overlap

Rewritten = tuple[Schema, Codec | None]
_NULL: Schema = {"type": "null"}


class Rewriter:
    """One schema's rewriting.

    Attributes:
        wire: The new schema, still with our marks.
        codec: Its codec, or None if the model sends the neutral form.
        notes: What was rewritten, by path.
        chooses: Whether the validator must be told which member of a union was meant.
    """

    def __init__(self, neutral: Document, dialect: Dialect) -> None:
        self.neutral, self._dialect = neutral, dialect
        self.notes: dict[str, None] = {}
        self.chooses = False
        self._definitions: Schema = {}
        self._done: dict[str, Rewritten] = {}
        self._open: dict[str, tuple[str, Later]] = {}
        self._escapable = False  # Whether a value can end between the enclosing definition and here.
        self.wire = Document({"$defs": self._definitions}, foreign=neutral.foreign)
        root = normalise(neutral.resolve(neutral.root), neutral, root=True)
        schema, self.codec = self._object(root, "")
        schema = constrain(schema, root, dialect, lambda text: self._note("", text))
        if self._definitions:
            schema["$defs"] = self._definitions
        self.wire = Document(schema, foreign=neutral.foreign)

    def _note(self, path: str, text: str) -> None:
        self.notes[f"{path.lstrip('.') or '(root)'}: {text}"] = None

    def rewrite(self, node: Any, path: str) -> Rewritten:
        node = walk.as_schema(node)
        if "$ref" in node and node.keys().isdisjoint(("properties", "allOf")):
            schema, codec = self._reference(node["$ref"], path)
        else:
            node = normalise(self.neutral.resolve(node), self.neutral)
            schema, codec = self._by_shape(node, path)
        return constrain(schema, node, self._dialect, lambda text: self._note(path, text), codec), codec

    def _by_shape(self, node: Schema, path: str) -> Rewritten:
        kind = node.get("type")
        if (listed := walk.options(node)) is not None and all(type(o) not in (dict, list) for o in listed):
            return typed_options(listed, self._dialect, lambda text: self._note(path, text)), None
        if listed is not None:
            return self._text(path, f"one of {to_json(listed).decode()}")
        if kind == "object":
            return self._object(node, path) if "properties" in node else self._mapping(node, path)
        if kind == "array":
            return self._tuple(node, path) if "prefixItems" in node else self._array(node, path)
        if kind:
            return {"type": kind}, None
        if alternatives := walk.members(node):
            return self._union(alternatives, path)
        return ({}, None) if self._dialect.untyped else self._text(path, "any value")

    def _text(self, path: str, what: str, inner: Codec | None = None) -> Rewritten:
        self._note(path, f"travels as JSON text ({what}), which must parse and fit")
        return {"type": "string", "description": f"JSON text: {what}."}, Text(inner)

    def _reference(self, ref: str, path: str) -> Rewritten:
        if ref in self._open:
            name, later = self._open[ref]
            if self._dialect.recursion == "anywhere" or (
                self._dialect.recursion == "optional" and self._escapable
            ):
                return {"$ref": f"#/$defs/{name}"}, later
            return self._text(path, f"another {name}, in the same form as the enclosing one", later)
        if ref in self._done:
            return self._done[ref]
        taken = {*self._definitions, *(name for name, _ in self._open.values())}
        name = _unique(re.sub(r"\W", "_", ref.rpartition("/")[2].strip("#") or "Root", flags=re.A), taken)
        self._open[ref] = name, (later := Later())
        escapable, self._escapable = self._escapable, False
        schema, later.codec = self.rewrite(self.neutral.target(ref), path)
        self._escapable = escapable
        del self._open[ref]
        if self._dialect.openapi:
            self._done[ref] = schema, later.codec
        else:
            self._definitions[name] = schema
            self._done[ref] = {"$ref": f"#/$defs/{name}"}, later.codec
        return self._done[ref]

    def _child(self, node: Any, path: str, *, optional: bool) -> Rewritten:
        escapable = self._escapable
        self._escapable |= optional
        rewritten = self.rewrite(node, path)
        self._escapable = escapable
        return rewritten

    def _closed(self, properties: Schema, required: list[str]) -> Schema:
        schema: Schema = {"type": "object", "properties": properties}
        if required or self._dialect.all_required:
            schema["required"] = required
        return {**schema, "additionalProperties": False}

    def _object(self, node: Schema, path: str) -> Rewritten:
        dialect, declared = self._dialect, node["properties"]
        properties: Schema = {}
        required, fields = [], []
        for name, child in declared.items():
            optional = name not in node.get("required", ())
            wire = name if dialect.allows_name(name) else _unique(_safe(name), {*declared, *properties})
            if wire != name:
                self._note(f"{path}.{wire}", f"stands for {name}, a name that the provider refuses")
            schema, codec = self._child(child, f"{path}.{wire}", optional=optional)
            field = Property(name, wire, codec, False, NO_DEFAULT)
            if optional and dialect.all_required:
                schema, field = self._required(walk.as_schema(child), schema, field, f"{path}.{wire}")
            properties[wire] = schema
            required += [wire] * (not optional or dialect.all_required)
            fields.append(field)
        schema, extra, rest = self._closed(properties, required), None, None
        further = node.get("additionalProperties", None)
        if dialect.open_objects and further is None:
            del schema["additionalProperties"]
        elif further is None:
            self._note(path, "takes only its declared properties")
        elif further is not False and dialect.open_objects:
            values, rest = self._child(further, f"{path}.*", optional=True)
            schema["additionalProperties"] = values or True
        elif further is not False:
            key = _unique("extra", properties)
            pairs, codec = self._pairs(node, f"{path}.{key}")
            properties[key], extra = describe(pairs, "Further properties."), (key, codec)
            schema = self._closed(properties, required + [key] * dialect.all_required)
        if dialect.openapi and not properties and path:
            return self._text(path, "an empty object")
        codec = Fields(fields, extra, rest)
        return schema, None if codec.is_identity else codec

    def _required(self, child: Schema, schema: Schema, field: Property, path: str) -> tuple[Schema, Property]:
        """An optional property, where every property must be sent."""
        default = self.neutral.resolve(child).get("default", NO_DEFAULT)
        if not self._is_finished(schema) or "null" not in Document(self.wire.root).kinds(schema):
            self._note(path, 'null stands for "omitted"')
        elif default is None:
            self._note(path, 'null counts as "omitted", so the field stays unset')
            return schema, field._replace(null_omits=True, filler=None)
        elif default is not NO_DEFAULT:
            self._note(path, "null is None, so its default must be sent as a value")
            return schema, field._replace(filler=default)
        else:
            self._note(path, 'null stands for "omitted", and {"value": ...} holds any value, null included')
            said = {key: schema.pop(key) for key in ("description",) if key in schema}
            schema = describe({**self._closed({"value": schema}, ["value"]), **said}, "Null leaves it out.")
            field = field._replace(codec=Boxed("value", field.codec))
        return _or_null(schema), field._replace(null_omits=True, filler=None)

    def _is_finished(self, schema: Schema) -> bool:
        if "$ref" in schema:
            return schema["$ref"].rpartition("/")[2] in self._definitions
        return len(schema.get("anyOf", ())) != 1 or self._is_finished(schema["anyOf"][0])

    def _mapping(self, node: Schema, path: str) -> Rewritten:
        if not self._dialect.open_objects:
            return self._pairs(node, path)
        values, codec = self._child(node.get("additionalProperties"), f"{path}.*", optional=True)
        return {"type": "object", "additionalProperties": values or True}, codec and Fields([], None, codec)

    def _pairs(self, node: Schema, path: str) -> tuple[Schema, Pairs]:
        self._note(path, "a mapping travels as key/value pairs, each key once")
        names = self.neutral.resolve(walk.as_schema(node.get("propertyNames")))
        keys = self.rewrite(node.get(walk.KEY) or {**names, "type": "string"}, f"{path}[].key")[0]
        values, codec = self._child(node.get("additionalProperties"), f"{path}[].value", optional=True)
        pair = self._closed({"key": keys, "value": values}, ["key", "value"])
        return {"type": "array", "items": pair}, Pairs(codec, typed_keys=walk.KEY in node)

    def _array(self, node: Schema, path: str) -> Rewritten:
        items, codec = self._child(node.get("items"), f"{path}[]", optional=not node.get("minItems"))
        return {"type": "array", "items": items}, codec and Items([], codec)

    def _tuple(self, node: Schema, path: str) -> Rewritten:
        prefix = node["prefixItems"]
        fixed = node.get("items") is False or node.get("maxItems", len(prefix) + 1) <= len(prefix)
        if self._dialect.prefix_items:
            parts = [self.rewrite(item, f"{path}[{at}]") for at, item in enumerate(prefix)]
            schema: Schema = {"type": "array", "prefixItems": [part for part, _ in parts]}
            rest, codec = ({}, None) if fixed else self._child(node.get("items"), f"{path}[]", optional=True)
            codecs = [codec for _, codec in parts]
            return {**schema, "items": rest}, Items(codecs, codec) if codec or any(codecs) else None
        if not fixed:
            return self._text(path, f"an array that fits {to_json(walk.publish(node)).decode()}")
        self._note(path, "a fixed tuple travels as an object")
        names = node.get(walk.NAMES) or [f"item_{at}" for at in range(len(prefix))]
        named = dict(zip(names, map(walk.as_schema, prefix), strict=True))
        as_object = {
            "properties": named,
            "required": names[: node.get("minItems", 0)],
            "additionalProperties": False,
        }
        schema, codec = self._object(as_object, path)
        return schema, Positions(
            {name: item.get("default", NO_DEFAULT) for name, item in named.items()}, codec
        )

    def _union(self, alternatives: list[Schema], path: str) -> Rewritten:
        members = [Member(m, *self.rewrite(m, path)) for m in alternatives if m.get("type") != "null"]
        nullable = len(members) < len(alternatives)
        if not members:
            return dict(_NULL), None
        wire = Document(self.wire.root)
        alike: set[int] = set()
        for (a, left), (b, right) in itertools.combinations(enumerate(members), 2):
            typed = not (left.plain and right.plain)
            if (typed or left.codec or right.codec) and self._may_confuse(left, right, wire):
                alike |= {a, b}
            self.chooses |= typed and overlap(left.neutral, right.neutral, self.neutral)
        if alike:
            self._box(members, alike, wire, path)
        schema = {"anyOf": [member.wire for member in members]}
        codec: Codec | None = None
        if len(members) == 1 and members[0].choice is None:
            schema, codec = members[0].wire, members[0].codec and Nullable(members[0].codec)
        elif any(member.codec for member in members):
            codec = Union(members, self)
        return _or_null(schema) if nullable else schema, codec

    def _may_confuse(self, left: Member, right: Member, wire: Document) -> bool:
        if all(self._is_finished(member.wire) for member in (left, right)):
            return overlap(left.wire, right.wire, wire)
        # A recursive member is not rewritten yet. As a class, it keeps its type and its tags.
        ours, other = (right, left) if self._is_finished(left.wire) else (left, right)
        if "properties" not in self.neutral.resolve(ours.neutral):
            return True
        if "properties" in self.neutral.resolve(other.neutral) and not isinstance(other.codec, Text):
            return overlap(ours.neutral, other.neutral, self.neutral)
        return "object" in wire.kinds(other.wire)

    def _box(self, members: list[Member], alike: set[int], wire: Document, path: str) -> None:
        """Put each look-alike member in an object whose one key names it."""
        keys = {key for m in members for key in wire.resolve(m.wire).get("properties", ())}
        any_box = self._closed({"\0": {}}, ["\0"])
        for at, member in enumerate(members):
            # A box is an object too, so an open mapping beside one needs its own.
            if at in alike or (self._is_finished(member.wire) and overlap(member.wire, any_box, wire)):
                key = _unique(_safe(f"as_{member.choice.label if member.choice else at}"), keys)
                keys.add(key)
                self._note(path, f'a member that looks like another travels as {{"{key}": ...}}')
                members[at] = Member(
                    member.neutral, self._closed({key: member.wire}, [key]), Boxed(key, member.codec)
                )


def _or_null(schema: Schema) -> Schema:
    said: Schema = {key: schema[key] for key in ("description", "default") if key in schema}
    rest = {key: value for key, value in schema.items() if key not in said}
    return {"anyOf": [*(rest["anyOf"] if rest.keys() == {"anyOf"} else [rest]), dict(_NULL)], **said}


def _safe(name: str) -> str:
    """A name that every provider takes: `größe` gives `grosse`."""
    letters = unicodedata.normalize("NFKD", name.replace("ß", "ss")).encode("ascii", "ignore").decode()
    safe = re.sub(r"\W", "_", letters)[:56]
    return safe if re.match(r"_*[A-Za-z]", safe) else f"field{safe}"


def _unique(name: str, taken: Collection[str]) -> str:
    return next(
        n for n in itertools.chain([name], (f"{name}_{i}" for i in itertools.count(2))) if n not in taken
    )
