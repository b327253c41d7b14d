"""The keywords of one schema node: those that stay, and those that move into its description."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.normalize import TYPED, VARIANTS
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast.dialects._codecs import Codec, Rewritten, encode
from toolcast.dialects._lookalikes import is_ambiguous
from toolcast.dialects._rewriter import Rewriter
from toolcast.dialects._rules import Dialect

_STRUCTURE = {"items", "prefixItems", "properties", "required", "additionalProperties"}
_REMARKS = {"default", "examples", "deprecated"}
_CONSTRAINTS = (TYPED - _STRUCTURE) | _REMARKS | {"not", "if", "then", "else"}
_KEPT_MARKERS = (markers.STRICT, markers.DECIMAL, markers.SECRET)
_CARRIED = _CONSTRAINTS | {"description", VARIANTS, markers.WORDED, *_KEPT_MARKERS}
_PYTHON_FORMATS = ("path", "file-path", "directory-path", "binary", "password")  # Any string fits these.
_FORMAT_SENTENCES = {
    "date": "A date, as YYYY-MM-DD.",
    "time": "A time, as HH:MM:SS.",
    "date-time": "An ISO 8601 date-time, as YYYY-MM-DDTHH:MM:SS, with a UTC offset if it has one.",
    "date-time-local": "A date-time, as YYYY-MM-DDTHH:MM:SS.",
    "time-local": "A time, as HH:MM:SS.",
    "duration": "An ISO 8601 duration, such as PT1H30M.",
}


def describe(schema: Schema, sentence: str) -> Schema:
    return {**schema, "description": f"{schema.get('description', '')} {sentence}".strip()}


def rewrite_options(rewriter: Rewriter, listed: list[Any], path: str) -> Rewritten:
    """Listed values as one typed enum for each JSON type among them."""
    if any(type(option) in (dict, list) for option in listed):
        return rewriter.as_text(path, f"one of {to_json(listed).decode()}")
    members: list[Schema] = []
    for kind in dict.fromkeys(map(walk.kind_of, listed)):
        values = [value for value in listed if walk.kind_of(value) == kind]
        if kind == "null":
            members.append({"type": kind})
        elif not all(map(rewriter.dialect.allows_option, values)):
            rewriter.note(path, "enum moved into the description, and is still enforced")
            members.append({"type": kind, "description": f"One of {to_json(values).decode()}."})
        else:
            members.append({"type": kind, "enum": values})
    return members[0] if len(members) == 1 else {"anyOf": members}, None


def constrain(rewriter: Rewriter, schema: Schema, node: Schema, path: str, codec: Codec | None) -> Schema:
    """A rewritten shape, with the neutral node's description, markers and constraints put on it."""
    if _CARRIED.isdisjoint(node):
        return schema
    schema = {**schema, **{marker: node[marker] for marker in _KEPT_MARKERS if marker in node}}
    if node.get("description"):
        schema["description"] = f"{node['description']} {schema.get('description', '')}".strip()
    if markers.WORDED in node:
        rewriter.note(path, "its limits are only in the description, and are still enforced")
    moved = dict(node.get(VARIANTS, ()))
    for keyword, value, fits_shape in _constraints(node, schema.get("type"), codec, rewriter.neutral):
        stays = (
            fits_shape and rewriter.dialect.keeps(keyword, value) and not _holds_reference({keyword: value})
        )
        (schema if stays else moved)[keyword] = value
    return _without_ref_siblings(_described(rewriter, schema, moved, path), rewriter.dialect)


def _constraints(
    node: Schema, wire_type: str | None, codec: Codec | None, neutral: Document
) -> Iterator[tuple[str, Any, bool]]:
    """Each constraint as the rewritten shape spells it, and whether it means the same there."""
    renamed = codec.renamed_keywords if codec and "type" in node else {}
    same_type = wire_type is not None and wire_type == node.get("type")
    for keyword, value in node.items():
        if keyword in renamed:
            if new_keyword := renamed[keyword]:
                yield new_keyword, value, True
        elif keyword == "default":
            if codec and is_ambiguous(value, node, neutral):
                yield keyword, value, False
            elif value is not None:
                yield keyword, encode(codec, value), True
        elif keyword == "examples" and isinstance(value, list):
            yield keyword, [encode(codec, example) for example in value], True
        elif keyword in _CONSTRAINTS:
            yield keyword, value, same_type or keyword not in TYPED


def _described(rewriter: Rewriter, schema: Schema, moved: Schema, path: str) -> Schema:
    """The schema, with the constraints that cannot stay as keywords at the end of its description."""
    if moved.pop("uniqueItems", False):
        rewriter.note(
            path, "a set travels as an array" + ", and is still enforced" * rewriter.neutral.foreign
        )
        schema = describe(schema, "No duplicates.")
    if not moved:
        return schema
    unenforced = _REMARKS | {"format"} if moved.get("format") in _PYTHON_FORMATS else _REMARKS
    if enforced := [keyword for keyword in moved if keyword not in unenforced]:
        rewriter.note(path, f"{', '.join(enforced)} moved into the description, and is still enforced")
    if rewriter.dialect.plain_words:
        schema, moved = _in_plain_words(schema, moved)
        if not moved:
            return schema
    rules = (f"{key}: {to_json(value).decode()}" for key, value in inlined(moved, rewriter.neutral).items())
    return describe(schema, f"({', '.join(rules)})")


def _in_plain_words(schema: Schema, moved: Schema) -> tuple[Schema, Schema]:
    """The schema with sentences for its format and pattern, and the other constraints.

    A small model takes a quoted word for the value: told `format: "date"`, it sends "date".
    """
    rest, sentences = dict(moved), []
    if form := rest.pop("format", None):
        sentences.append(_FORMAT_SENTENCES.get(form, f"In {form} format."))
    if pattern := rest.pop("pattern", None):
        is_decimal = markers.DECIMAL in schema
        sentences.append("A decimal number, in digits." if is_decimal else f"Must match /{pattern}/.")
    return describe(schema, " ".join(sentences)) if sentences else schema, rest


def _without_ref_siblings(schema: Schema, dialect: Dialect) -> Schema:
    if "$ref" in schema and not dialect.ref_siblings and not schema.keys() <= {"$ref", *_KEPT_MARKERS}:
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    return schema


def inlined(schema: Schema, document: Document) -> Schema:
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
