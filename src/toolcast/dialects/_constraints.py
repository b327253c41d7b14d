"""The keywords of one schema node: those that stay, and those that move into its description."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.normalize import TYPED, VARIANTS
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._codecs import Codec, Rewritten, encode
from toolcast.dialects._lookalikes import is_ambiguous

if TYPE_CHECKING:
    from toolcast.dialects._rewrite import Rewriter

_STRUCTURE = {"items", "prefixItems", "properties", "required", "additionalProperties"}
_REMARKS = {"default", "examples", "deprecated"}
_CONSTRAINTS = (TYPED - _STRUCTURE) | _REMARKS | {"not", "if", "then", "else"}
_KEPT_MARKS = (markers.STRICT, markers.DECIMAL, markers.SECRET)
_CARRIED = _CONSTRAINTS | {"description", VARIANTS, markers.WORDED, *_KEPT_MARKS}
_PYTHON_FORMATS = ("path", "file-path", "directory-path", "binary", "password")  # Any string fits these.


def describe(schema: Schema, sentence: str) -> Schema:
    return {**schema, "description": f"{schema.get('description', '')} {sentence}".strip()}


def rewrite_options(rewriter: Rewriter, listed: list[Any], path: str) -> Rewritten:
    """Listed values as one typed enum for each JSON type among them."""
    if any(type(option) in (dict, list) for option in listed):
        return rewriter.as_text(path, f"one of {to_json(listed).decode()}")
    dialect = rewriter.dialect
    members: list[Schema] = []
    for kind in dict.fromkeys(map(walk.kind_of, listed)):
        values = [value for value in listed if walk.kind_of(value) == kind]
        refused = kind == "string" and any(c in value for c in dialect.refused_in_enum for value in values)
        if kind == "null":
            members.append({"type": kind})
        elif refused or (dialect.openapi and (kind != "string" or "" in values)):
            rewriter.note(path, "enum moved into the description, and is still enforced")
            members.append({"type": kind, "description": f"One of {to_json(values).decode()}."})
        else:
            members.append({"type": kind, "enum": values})
    return members[0] if len(members) == 1 else {"anyOf": members}, None


def constrain(rewriter: Rewriter, schema: Schema, node: Schema, path: str, codec: Codec | None) -> Schema:
    """A rewritten shape, with the neutral node's description, marks and constraints put on it."""
    if _CARRIED.isdisjoint(node):
        return schema
    schema = {**schema, **{mark: node[mark] for mark in _KEPT_MARKS if mark in node}}
    if node.get("description"):
        schema["description"] = f"{node['description']} {schema.get('description', '')}".strip()
    if markers.WORDED in node:
        rewriter.note(path, "its limits are only in the description, and are still enforced")
    moved = dict(node.get(VARIANTS, ()))
    same_type = "type" in schema and schema["type"] == node.get("type")
    for name, value in node.items():
        if name not in _CONSTRAINTS or (name == "default" and value is None):
            continue
        keyword = codec.respelt.get(name, name) if codec and "type" in node else name
        if keyword is None:
            continue
        stays = same_type or keyword != name or keyword not in TYPED
        if keyword == "default":
            stays = not (codec and is_ambiguous(value, node, rewriter.neutral))
            value = encode(codec, value) if stays else value
        elif keyword == "examples" and isinstance(value, list):
            value = [encode(codec, example) for example in value]
        if stays and rewriter.dialect.keeps(keyword, value) and not _holds_reference({keyword: value}):
            schema[keyword] = value
        elif keyword != "uniqueItems":
            moved[keyword] = value
        elif value:
            rewriter.note(
                path, "a set travels as an array" + ", and is still enforced" * rewriter.neutral.foreign
            )
            schema = describe(schema, "No duplicates.")
    if moved:
        enforced = [
            k for k, v in moved.items() if k not in _REMARKS and (k != "format" or v not in _PYTHON_FORMATS)
        ]
        if enforced:
            rewriter.note(path, f"{', '.join(enforced)} moved into the description, and is still enforced")
        shown = (
            f"{key}: {to_json(value).decode()}" for key, value in spelt_out(moved, rewriter.neutral).items()
        )
        schema = describe(schema, f"({', '.join(shown)})")
    if "$ref" in schema and not rewriter.dialect.ref_siblings and not schema.keys() <= {"$ref", *_KEPT_MARKS}:
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    return schema


def spelt_out(schema: Schema, document: Document) -> Schema:
    """A schema to quote in a description, where a reference would lead nowhere. Each is followed once."""
    followed = set()

    def inline(node: Schema) -> Schema:
        if "$ref" in node and node["$ref"] not in followed:
            followed.add(node["$ref"])
            node = document.resolve(node)
        return walk.map_children(node, inline)

    return markers.publish(inline(schema))


def _holds_reference(schema: Schema) -> bool:
    return any("$ref" in node for node in walk.descend(schema))


def as_openapi(schema: Schema) -> Schema:
    """A published schema in OpenAPI 3.0's spelling."""
    if schema.get("type") == "null":  # There is no such type.
        return describe(schema, "Always null.") | {"type": "string", "nullable": True}
    schema = {key: value for key, value in schema.items() if key != "additionalProperties"}
    members = schema.pop("anyOf", ())
    schema = walk.map_children(schema, as_openapi)
    alternatives = [as_openapi(m) for m in [m for m in members if m.get("type") != "null"] or members]
    if len(alternatives) < len(members):
        schema["nullable"] = True
    if len(alternatives) > 1:
        return {"anyOf": alternatives, **schema}
    return walk.merge(alternatives[0], schema) if alternatives else schema
