"""From a core schema to a marked JSON Schema, in which a type that is used once stands in place."""

from collections import Counter
from typing import Any

from pydantic.json_schema import JsonSchemaMode

from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.secrets import holds_secret, may_be_secret
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.input_schema_generator import UNTIDY, InputGenerator, tidy
from toolcast._pydantic.schema_generator import LeanGenerator


def generate(core: Any, mode: JsonSchemaMode = "validation") -> tuple[Schema, tuple[str, ...]]:
    """The marked JSON Schema of a core schema, and the names of the classes in it.

    `$defs` holds only the types that are used more than once.
    """
    generator = InputGenerator() if mode == "validation" else LeanGenerator()
    # pydantic's own `generate` would rename, copy and sort the definitions, most of which get inlined here.
    schema = generator.generate_inner(core)
    definitions: dict[str, Schema] = {}
    uses: Counter[str] = Counter()
    tagged, with_default = [], []
    parts = [schema]
    for part in parts:
        for node in walk.descend(part):
            if markers.TAGGED in node:
                tagged.append(node)
            if may_be_secret(node.get("default")):
                with_default.append(node)
            if ref := node.get("$ref"):
                uses[ref] += 1
                if uses[ref] == 1 and (body := generator.get_schema_from_definitions(ref)) is not None:
                    body.pop("title", None)
                    parts.append(definitions.setdefault(ref, body))
    for union in tagged:
        _require_tag(union, definitions)
    names = {ref: ref.rpartition("/")[2] for ref in definitions}
    if with_default:
        document = Document({"$defs": {names[ref]: body for ref, body in definitions.items()}})
        for node in with_default:
            if holds_secret(node, document):
                node.pop("default", None)

    def finish(node: Schema) -> Schema:
        while node.get("$ref") in definitions and uses[node["$ref"]] == 1:
            node = walk.merge(definitions[node["$ref"]], {k: v for k, v in node.items() if k != "$ref"})
        node = walk.map_children(node, finish)
        return node if UNTIDY.isdisjoint(node) else tidy(node)

    shared = {names[ref]: finish(body) for ref, body in definitions.items() if uses[ref] > 1}
    return {**finish(schema), "$defs": shared} if shared else finish(schema), tuple(names.values())


def _require_tag(union: Schema, definitions: dict[str, Schema]) -> None:
    """A discriminator must be sent even where its field has a default."""
    tag = union.get(markers.TAGGED)
    todo = walk.members(union) if tag else []
    for member in todo:
        member = definitions.get(member.get("$ref", ""), member)
        todo += walk.members(member)
        if tag in member.get("properties", ()) and tag not in member.get("required", ()):
            member["required"] = [tag, *member.get("required", ())]
