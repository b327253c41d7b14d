"""Brings one node of a schema that someone else wrote to the few shapes that the dialects know how to rewrite."""

from collections.abc import Iterator
from typing import Any

from toolcast._jsonschema import walk
from toolcast._jsonschema.drafts import upgrade_node
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

BY_TYPE = {
    "string": ("minLength", "maxLength", "pattern", "format", "contentMediaType", "contentSchema"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "array": (
        "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains",
        "unevaluatedItems",
    ),
    "object": (
        "properties", "required", "additionalProperties", "patternProperties", "propertyNames", "minProperties",
        "maxProperties", "dependentRequired", "dependentSchemas", "dependencies", "unevaluatedProperties",
    ),
}  # fmt: skip
TYPED = frozenset(keyword for keywords in BY_TYPE.values() for keyword in keywords)
VARIANTS = (
    "$toolcast:variants"  # The `anyOf` or `oneOf` of an object that offers all its variants' properties.
)

_UNUSUAL = frozenset({"oneOf", "allOf", "patternProperties", "nullable"})
_SHAPING = frozenset(
    {
        "allOf",
        "anyOf",
        "oneOf",
        "enum",
        "const",
        "properties",
        "required",
        "additionalProperties",
        "items",
        "nullable",
    }
)


def is_unusual(node: Schema) -> bool:
    """Whether a node of ours was written by hand, as with `WithJsonSchema`, in a spelling that we do not use."""
    return isinstance(node.get("type"), list) or not _UNUSUAL.isdisjoint(node)


def plain_reference(node: Schema, document: Document) -> Schema:
    """A node whose reference, if it has one, is a `$ref` and leads somewhere."""
    parts = node.get("allOf", ())
    if len(parts) == 1 and "$ref" not in node and walk.as_schema(parts[0]).keys() == {"$ref"}:
        node = {**_without(node, "allOf"), **parts[0]}  # Before draft 2019, `$ref` could have no siblings.
    target, followed = node, set()
    while "$ref" in target and not folds_references(target):
        if target["$ref"] in followed:
            return _without(node, "$ref")
        followed.add(target["$ref"])
        target = document.target(target["$ref"])
    return node


def folds_references(node: Schema) -> bool:
    """Whether `normalize` may copy a definition into this node, which could go on for ever."""
    if "$ref" in node:
        return not _SHAPING.isdisjoint(node)
    has_variants = not node.keys().isdisjoint(("anyOf", "oneOf", "then", "else", "dependentSchemas"))
    return "allOf" in node or (has_variants and not node.keys().isdisjoint(("type", *TYPED)))


def normalize(node: Schema, document: Document, *, root: bool) -> Schema:
    """A node with one type, or with listed values, or with nothing but an `anyOf`."""
    node = upgrade_node(node)
    if node.get("items") is False:
        node.setdefault("maxItems", len(node.get("prefixItems", ())))
    if listed := walk.options(node):
        kinds = document.kinds(node)
        allowed = [option for option in listed if walk.kind_of(option) in kinds]
        return _without(node, "const") | {"enum": allowed or listed}
    kinds_named = (
        node.get("type") or [kind for kind in ("object", "array") if node.keys() & BY_TYPE[kind]][:1]
    )
    types = ["object"] if root else [kinds_named] if isinstance(kinds_named, str) else kinds_named
    alternatives = [
        walk.as_schema(member)
        for member in node.get("anyOf") or node.get("oneOf") or ()
        if member is not False
    ]
    shared = {key: value for key, value in node.items() if key in TYPED or key == "type"}
    untyped = _without(node, *shared, "anyOf", "oneOf")
    if types == ["object"] and (root or "properties" in node or not alternatives):
        return _object(node, document, root)
    if alternatives and types and not (len(types) > 1 and "properties" in node):
        return untyped | {"anyOf": [walk.merge(shared, document.resolve(member)) for member in alternatives]}
    if len(types) > 1:
        variants = {key: node[key] for key in ("anyOf", "oneOf") if key in node}
        return untyped | {
            "anyOf": [_of_type(kind, shared) | (variants if kind == "object" else {}) for kind in types]
        }
    if types:
        return _without(node, *shared) | _of_type(types[0], shared)
    return _without(node, "oneOf") | {"anyOf": alternatives}


def _without(node: Schema, *keys: str) -> Schema:
    return {key: value for key, value in node.items() if key not in keys}


def _of_type(kind: str, keywords: Schema) -> Schema:
    relevant = BY_TYPE.get("number" if kind == "integer" else kind, ())
    return {"type": kind} | {key: value for key, value in keywords.items() if key in relevant}


def _object(node: Schema, document: Document, root: bool) -> Schema:
    """An object that offers every property that it or a variant of it names."""
    node = node | {"type": "object"}
    further = node.get("additionalProperties")
    if patterned := [values for values in node.get("patternProperties", {}).values() if values is not False]:
        node["additionalProperties"] = further = _any_of([*patterned, further] if further else patterned)
    offered: dict[str, list[Any]] = {}
    required = list(node.get("required", ()))
    for variant in _variants(node, document, set()):
        required += variant.get("required", ())
        for name, field in variant.get("properties", {}).items():
            if field is not False:
                offered.setdefault(name, []).append(field)
    properties = node.get("properties", {})
    # A property that is only named, as in `{"kind": {}}`, takes its type from the variants.
    properties = properties | {
        name: _any_of(f) for name, f in offered.items() if properties.get(name, {}) == {}
    }
    properties |= {name: further or {} for name in required if name not in properties}
    if variants := {key: node.pop(key) for key in ("anyOf", "oneOf") if key in node}:
        node[VARIANTS] = variants
    if not (properties or root or further is False):
        return _without(node, "properties")
    return node | {"properties": {name: field for name, field in properties.items() if field is not False}}


def _variants(node: Schema, document: Document, seen: set[int]) -> Iterator[Schema]:
    conditional = [node.get("then"), node.get("else"), *node.get("dependentSchemas", {}).values()]
    for part in [*node.get("anyOf", ()), *node.get("oneOf", ()), *conditional]:
        if isinstance(part, dict) and id(part) not in seen:
            seen.add(id(part))
            yield (variant := document.resolve(part))
            yield from _variants(variant, document, seen)


def _any_of(schemas: list[Any]) -> Any:
    distinct = list({repr(schema): schema for schema in schemas}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
