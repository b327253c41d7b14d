"""Reads a schema that someone else wrote, in whichever draft, and writes what they meant in draft 2020-12.

Servers mix the drafts and often name none, or the wrong one. So each old spelling is recognised by its own form.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin

from pydantic_core import from_json, to_json

from toolcast._jsonschema import walk
from toolcast._jsonschema.patterns import ecma_pattern
from toolcast._jsonschema.refs import follow
from toolcast._jsonschema.walk import Path, Schema

_BEFORE_2019 = re.compile(r"json-schema\.org/draft-0\d")
_BASE = "https://schema.invalid/"  # Only so that relative references have something to be relative to.
# What may stand beside a `$ref` in the drafts that ignore the rest.
_NO_RULES = {
    "$ref", "$defs", "definitions", "title", "description", "default", "examples", "deprecated", "readOnly",
    "writeOnly", "format", "nullable",
}  # fmt: skip


def upgrade(schema: Schema) -> Schema:
    """A copy of a schema in draft 2020-12, whose references are plain JSON pointers.

    What makes no sense is left as it is, for the validator to name.
    """
    root: Schema = from_json(to_json(schema))
    ignores_siblings = bool(_BEFORE_2019.search(str(root.get("$schema"))))
    nodes, references = _nodes_and_references(root)
    for node in nodes:
        if id(node) in references:  # Keywords are about to move, so the pointer is written again afterwards.
            node["$ref"] = references[id(node)]
            if ignores_siblings:
                _remove(node, *(node.keys() - _NO_RULES))
        _forget_identity(node, is_root=node is root)
        _hoist_required(node)
    for node in nodes:
        upgraded = upgrade_node(node)
        node.clear()
        node.update(upgraded)
    if references:
        _write_pointers(root)
    return root


def upgrade_node(node: Schema) -> Schema:
    """A copy of one node, with its own keywords as draft 2020-12 spells them."""
    # Generators write null for a keyword that has no value.
    node = {key: value for key, value in node.items() if value is not None or key in ("const", "default")}
    if isinstance(kinds := node.get("type"), str):
        node["type"] = kinds.lower()  # Google's SDKs write "STRING".
    if node.get("type") == "any":
        del node["type"]
    if node.get("properties") == []:  # PHP writes an empty object so.
        node["properties"] = {}
    if not isinstance(node.get("examples", []), list):
        node["examples"] = [node["examples"]]
    if "divisibleBy" in node:
        node["multipleOf"] = node.pop("divisibleBy")
    _upgrade_required(node)
    _upgrade_tuple(node)
    _upgrade_bounds(node)
    _upgrade_patterns(node)
    return _upgrade_nullable(node)


def _hoist_required(node: Schema) -> None:
    """In draft 3, a property says of itself that it is required."""
    if isinstance(fields := node.get("properties"), dict):
        names = [name for name, field in fields.items() if walk.as_schema(field).get("required") is True]
        if names:
            listed = node.get("required")
            node["required"] = [*(listed if isinstance(listed, list) else ()), *names]


def _upgrade_required(node: Schema) -> None:
    required = node.get("required")
    if isinstance(required, bool):
        del node["required"]
    elif isinstance(required, list) and all(isinstance(name, str) for name in required):
        node["required"] = list(dict.fromkeys(required))
    if isinstance(node.get("dependencies"), dict):
        for name, needs in node.pop("dependencies").items():
            keyword = "dependentSchemas" if isinstance(needs, (dict, bool)) else "dependentRequired"
            node[keyword] = {**node.get(keyword, {}), name: [needs] if isinstance(needs, str) else needs}


def _upgrade_tuple(node: Schema) -> None:
    rest = node.pop("additionalItems", {})
    if isinstance(prefix := node.get("items"), list):
        if prefix:
            node["prefixItems"] = prefix
        node["items"] = rest  # Even an empty one, since OpenAI refuses an array without `items`.


def _upgrade_bounds(node: Schema) -> None:
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and bound in node:
            node[exclusive] = node.pop(bound)


def _upgrade_patterns(node: Schema) -> None:
    if isinstance(pattern := node.get("pattern"), str):
        node["pattern"] = ecma_pattern(pattern) or pattern
    if isinstance(patterned := node.get("patternProperties"), dict):
        node["patternProperties"] = {ecma_pattern(key) or key: held for key, held in patterned.items()}


def _upgrade_nullable(node: Schema) -> Schema:
    """OpenAPI's `nullable: true`."""
    if node.pop("nullable", None) is not True:
        return node
    if not node.keys().isdisjoint(("$ref", "allOf", "anyOf", "oneOf", "const")):
        annotations: Schema = {key: node.pop(key) for key in ("description", "default") if key in node}
        return {"anyOf": [node, {"type": "null"}], **annotations}
    if isinstance(kinds := node.get("type"), (str, list)) and "null" not in kinds:
        node["type"] = [kinds, "null"] if isinstance(kinds, str) else [*kinds, "null"]
    if isinstance(listed := node.get("enum"), list) and None not in listed:
        node["enum"] = [*listed, None]
    return node


class _Target:
    """The node that a reference leads to, wherever that ends up."""

    def __init__(self, written: str, node: Schema) -> None:
        self.written, self.node = written, node


def _nodes_and_references(root: Schema) -> tuple[list[Schema], dict[int, _Target]]:
    """Each subschema, parents first, and the target of each that holds a reference, by its `id`."""
    nodes: dict[int, Schema] = {}
    named: dict[str, Schema] = {_BASE: root}  # By `$id`, and by anchor.
    referring: list[tuple[Schema, str, tuple[Schema, ...]]] = []

    def visit(node: Schema, base: str, ancestors: tuple[Schema, ...]) -> None:
        nodes[id(node)] = node
        if isinstance(name := node.get("$id", node.get("id")), str):
            named.setdefault(_absolute(name, base).removesuffix("#"), node)
            base = urldefrag(_absolute(name, base)).url
        if isinstance(anchor := node.get("$anchor"), str):
            named.setdefault(f"{base}#{anchor}", node)
        if "$recursiveRef" in node:
            node["$ref"] = node.pop("$recursiveRef")
        if isinstance(node.get("$ref"), str):
            referring.append((node, base, (*ancestors, node)))
        for child in walk.children(node):
            visit(child, base, (*ancestors, node))

    visit(root, _BASE, ())
    references = {}
    for node, base, ancestors in referring:
        address = _absolute(node["$ref"], base).removesuffix("#")
        resource, fragment = urldefrag(address)
        # A model's schema that was pasted into a property brings its own `$defs`, and still refers to `#/$defs/...`.
        starts = [named[resource], *ancestors] if resource in named else []
        found = (follow(start, f"#{fragment}") for start in starts)
        target = next((each for each in found if each is not None), named.get(address))
        if isinstance(target, dict):
            references[id(node)] = _Target(node["$ref"], target)
            if id(target) not in nodes:  # Such as one under OpenAPI's `components`.
                visit(target, base, (root,))
    return list(nodes.values()), references


def _absolute(reference: str, base: str) -> str:
    # urljoin knows no `urn:`.
    return base + reference if reference.startswith("#") else urljoin(base, reference)


def _forget_identity(node: Schema, *, is_root: bool) -> None:
    """With every reference a pointer from the root, an inner `$id` would only mislead."""
    _remove(node, "$recursiveAnchor")
    if isinstance(node.get("id"), str):
        del node["id"]
    if not is_root or str(node.get("$id")).removesuffix("#").partition("#")[1]:
        _remove(node, "$id")
    if not is_root or "/draft/2020-12/" not in str(node.get("$schema")):
        _remove(node, "$schema")


def _remove(node: Schema, *keywords: str) -> None:
    for keyword in keywords:
        node.pop(keyword, None)


def _write_pointers(root: Schema) -> None:
    found = list(objects_in(root))
    paths = {id(node): path for path, node in found}
    for _, node in found:
        if isinstance(target := node.get("$ref"), _Target):
            path = paths.get(id(target.node))
            is_unmoved = path is None or unquote(target.written) == unquote(pointer(path))
            node["$ref"] = target.written if is_unmoved or path is None else pointer(path)


def objects_in(value: Any) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each JSON object inside a value, with its path."""
    todo: list[tuple[Path, Any]] = [((), value)]
    for path, held in todo:
        if isinstance(held, dict):
            yield path, held
            todo += [((*path, key), item) for key, item in held.items()]
        elif isinstance(held, list):
            todo += [((*path, index), item) for index, item in enumerate(held)]


def pointer(path: Path) -> str:
    """A reference to the place at this path."""
    steps = (str(step).replace("~", "~0").replace("/", "~1") for step in path)
    return "#" + "".join(f"/{quote(step, safe='$')}" for step in steps)
