"""Splits a schema into cases of one JSON type each, for `diff`.

`Document.resolve` lets one keyword override another, which is fine for a description and wrong for a proof.
Here parts are joined only where that keeps their meaning. The rest stays under an `OPAQUE` keyword.
"""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import jsonschema_rs

from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

ANY: Schema = {}
NOTHING: Schema = {"enum": []}
STATED = "$toolcast:stated"
# Each group is compared whole, and only for equality.
OPAQUE = (
    ("allOf",), ("oneOf",), ("not",), ("if", "then", "else"), ("contains", "minContains", "maxContains"),
    ("dependentRequired",), ("dependentSchemas",), ("contentEncoding",), ("contentMediaType",), ("contentSchema",),
)  # fmt: skip
_GROUPS = (*OPAQUE, ("properties", "additionalProperties", "patternProperties"), ("items", "prefixItems"))
NOTES = ("description", "title", "default", "examples", "deprecated", "$comment")
_PLACES = ("$defs", "definitions", "$schema", "$id")
_UNSUPPORTED = {
    "$id", "$anchor", "$dynamicRef", "$recursiveRef", "$schema", "unevaluatedItems", "unevaluatedProperties",
    "additionalItems", "dependencies",
}  # fmt: skip
_CURRENT_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_OLDER_DRAFT = re.compile(r"https?://json-schema\.org/(draft-0[67]|draft/2019-09)/schema#?")
_NOT_IN_OLDER = {"prefixItems", "dependentRequired", "dependentSchemas", "minContains", "maxContains"}
# JSON Schema has no bounds for a decimal or a date, so the core ends its description with them.
_RULE = (
    r"[<>]=? [^\s,()]+|at most \d+ (?:digits|decimal places)|in the (?:past|future)|with(?:out)? a time zone"
)
_STATED = re.compile(rf"\s*\(((?:{_RULE})(?:, (?:{_RULE}))*)\)$")


class Incomparable(Exception):
    """The schema uses something about which nothing is proved here."""


class Case(NamedTuple):
    kind: str | None  # None for listed values.
    schema: Schema


def canonical(value: Any) -> str:
    """Equal only for equal JSON. Python's `==` takes `true` for 1."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def without_notes(schema: Schema) -> Schema:
    return walk.map_children({key: value for key, value in schema.items() if key not in NOTES}, without_notes)


def as_node(schema: Any) -> Schema:
    return schema if isinstance(schema, dict) else ANY if schema else NOTHING


class Cases:
    """The cases of each part of one root schema. Raises `Incomparable`."""

    def __init__(self, root: Schema) -> None:
        self.root = {key: value for key, value in root.items() if key not in ("$schema", "$id")}
        self._document = Document(self.root)
        self._known: dict[int, list[Case] | None] = {}
        self._validators: dict[tuple[int, bool], Any] = {}
        self._texts: dict[int, Schema] = {}  # Kept, because schemas are remembered by their ids.
        self._check(root.get("$schema", _CURRENT_DRAFT))

    def _check(self, draft: Any) -> None:
        older = bool(_OLDER_DRAFT.fullmatch(str(draft)))
        if not older and str(draft).removesuffix("#") != _CURRENT_DRAFT:
            raise Incomparable("its $schema")
        if not jsonschema_rs.meta.is_valid(self.root):
            raise Incomparable("a form that draft 2020-12 does not have")
        nodes = {id(node): node for node in walk.descend(self.root)}
        for node in nodes.values():
            if used := node.keys() & (_UNSUPPORTED | _NOT_IN_OLDER if older else _UNSUPPORTED):
                raise Incomparable(min(used))
            if "$ref" in node and id(self._document.target(node["$ref"])) not in nodes:
                raise Incomparable(f"the reference {node['$ref']}")
            if "$ref" in node and older and node.keys() - {"$ref", *NOTES, *_PLACES}:
                raise Incomparable("keywords beside a $ref, which its draft ignores")

    def of(self, schema: Schema) -> list[Case]:
        """Cases that together allow exactly what the schema allows."""
        if id(schema) not in self._known:
            self._known[id(schema)] = None
            self._known[id(schema)] = [case for part in self._parts(schema) for case in _by_kind(part)]
        if (cases := self._known[id(schema)]) is None:
            raise Incomparable("a $ref that leads only to itself")
        return cases

    def _parts(self, schema: Schema) -> list[Schema]:
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", *_PLACES)}
        if own.keys() & {"pattern", "format"} and (stated := _STATED.search(own.get("description", ""))):
            own[STATED] = stated[1].split(", ")
            if rest := own.pop("description")[: stated.start()]:
                own["description"] = rest
        unions = [[member] for member in schema.get("allOf", ())]
        unions += [[self._document.target(schema["$ref"])]] if "$ref" in schema else []
        unions += [schema["anyOf"]] if "anyOf" in schema else []
        if "oneOf" in own and all(self._apart(*pair) for pair in itertools.combinations(own["oneOf"], 2)):
            unions.append(own.pop("oneOf"))
        parts = [own]
        for union in unions:
            cases = [case for member in union for case in self.of(as_node(member))]
            joined = [_join(part, case.schema) for part in parts for case in cases if _meet(part, case)]
            if None in joined or len(joined) > max(len(cases), 256):
                return [{"allOf": [schema]}]
            parts = [part for part in joined if part is not None]
        return parts

    def _apart(self, one: Any, other: Any) -> bool:
        """Whether surely no value fits both, so that `oneOf` means `anyOf`."""
        for left, right in itertools.product(self.of(as_node(one)), self.of(as_node(other))):
            if left.kind is None or right.kind is None:
                listed, rest = (left, other) if left.kind is None else (right, one)
                if any(self.accepts(as_node(rest), value) for value in walk.options(listed.schema) or ()):
                    return False
            elif _meet(left.schema, right):
                shared = set(left.schema.get("required", ())) & set(right.schema.get("required", ()))
                if left.kind != "object" or shared.isdisjoint(other_tags(self, left, self, right)):
                    return False
        return True

    def as_text(self, schema: Any) -> Schema:
        """The schema of an object's keys, which are strings whether it says so or not."""
        return self._texts.setdefault(id(schema), {"type": "string", "allOf": [schema]})

    def values(self, schema: Any) -> list[Any] | None:
        """The only values that can fit, if the schema lists them."""
        cases = self.of(as_node(schema))
        if any(case.kind for case in cases):
            return None
        return [value for case in cases for value in walk.options(case.schema) or ()]

    def accepts(self, schema: Schema, value: Any, *, formats: bool = False) -> bool:
        if (key := (id(schema), formats)) not in self._validators:
            whole: Schema = {"allOf": [_moved(schema)]}
            if any("$ref" in node for node in walk.descend(schema)):
                whole["$defs"] = {"root": _moved(self.root)}
            try:
                self._validators[key] = jsonschema_rs.validator_for(whole, validate_formats=formats)
            except ValueError:
                raise Incomparable("a pattern or number that cannot be checked") from None
        return bool(self._validators[key].is_valid(value))

    def meaning(self, keywords: Schema) -> str:
        """Equal for two sets of keywords only if they, and all that they refer to, are written alike."""
        found, todo = {"": without_notes(keywords)}, [keywords]
        while todo:
            for node in walk.descend(todo.pop()):
                if (ref := node.get("$ref")) and ref not in found:
                    todo.append(target := self._document.target(ref))
                    found[ref] = without_notes(target)
        return canonical(found)


def other_tags(ours: Cases, one: Case, theirs: Cases, other: Case) -> Iterator[str]:
    """The fields that list their values in both objects, and share none."""
    for name, field in one.schema.get("properties", {}).items():
        if name in other.schema.get("properties", {}) and (mine := ours.values(field)):
            listed = theirs.values(other.schema["properties"][name])
            if listed and not any(value in listed for value in mine):
                yield name


def _moved(schema: Schema) -> Schema:
    moved = walk.map_children(schema, _moved)
    return {**moved, "$ref": f"#/$defs/root{schema['$ref'][1:]}"} if "$ref" in schema else moved


def _kinds(schema: Schema) -> set[str]:
    declared = schema.get("type", walk.KINDS)
    kinds = {declared} if isinstance(declared, str) else set(declared)
    return kinds | {"integer"} if "number" in kinds else kinds


def _meet(schema: Schema, case: Case) -> set[str]:
    return _kinds(schema) & _kinds(case.schema)


def _by_kind(schema: Schema) -> list[Case]:
    if walk.options(schema) is not None:
        return [Case(None, schema)]
    kinds = _kinds(schema)
    kinds -= {"integer"} if "number" in kinds else set()
    return [Case(kind, {**schema, "type": kind}) for kind in sorted(kinds)]


def _join(outer: Schema, inner: Schema) -> Schema | None:
    """Both schemas as one, or None if their keywords would disturb each other."""
    if any(outer.keys() & group and inner.keys() & group for group in map(set, _GROUPS)):
        return None
    shared = (outer.keys() & inner.keys()) - {"type", "required", *NOTES}
    if any(canonical(outer[key]) != canonical(inner[key]) for key in shared):
        return None
    return {**walk.merge(inner, outer), "type": sorted(_kinds(outer) & _kinds(inner))}
