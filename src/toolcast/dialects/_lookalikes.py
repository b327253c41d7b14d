"""Tells which members of a union could be taken for one another."""

from typing import Any

from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema


def overlap(left: Schema, right: Schema, document: Document) -> bool:
    """Whether a shallow look could take a value of one schema for a value of the other."""
    shared = (document.kinds(left) & document.kinds(right)) - {"null"}
    if not shared:
        return False
    left, right = document.resolve(left), document.resolve(right)
    for one, other in ((left, right), (right, left)):
        if "type" not in one and walk.members(one):
            return any(overlap(member, other, document) for member in walk.members(one))
    if (ours := walk.options(left)) is not None and (theirs := walk.options(right)) is not None:
        return any(walk.same_json(a, b) for a in ours for b in theirs)
    return shared != {"object"} or not (_excludes(left, right, document) or _excludes(right, left, document))


def _excludes(one: Schema, other: Schema, document: Document) -> bool:
    """Whether a key or a tag that `one` requires rules `other` out."""
    if "properties" not in one or "properties" not in other:
        return False
    for key in one.get("required", ()):
        if key not in other["properties"]:
            if other.get("additionalProperties") is False:
                return True
            continue
        fields = [document.resolve(walk.property_schema(schema, key)) for schema in (one, other)]
        ours, theirs = map(walk.options, fields)
        if ours and theirs and None not in ours and not any(option in theirs for option in ours):
            return True
    return False


def fits(value: Any, schema: Schema, document: Document) -> bool:
    """`Document.resembles`, at every depth."""
    if not document.resembles(value, schema):
        return False
    schema = document.resolve(schema)
    if "type" not in schema and walk.members(schema):
        return any(fits(value, member, document) for member in walk.members(schema))
    if type(value) is dict:
        return all(fits(item, walk.property_schema(schema, key), document) for key, item in value.items())
    if type(value) is list:
        sized = schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value))
        return sized and all(
            fits(item, walk.item_schema(schema, at), document) for at, item in enumerate(value)
        )
    return True


def is_plain(member: Schema) -> bool:
    """Whether a union's member gives the function just its JSON value."""
    return walk.CHOICE not in member or bool(member[walk.CHOICE].plain)


def is_ambiguous(value: Any, schema: Schema, document: Document) -> bool:
    """Whether this JSON, such as a default, could stand for more than one Python value."""
    schema = document.resolve(schema)
    if value is None:
        return False
    if "type" not in schema and walk.members(schema):
        fitting = [member for member in walk.members(schema) if fits(value, member, document)]
        if len(fitting) > 1 and not all(map(is_plain, fitting)):
            return True
        return any(is_ambiguous(value, member, document) for member in fitting[:1])
    if type(value) is dict:
        return any(
            is_ambiguous(item, walk.property_schema(schema, key), document) for key, item in value.items()
        )
    items = value if type(value) is list else ()
    return any(is_ambiguous(item, walk.item_schema(schema, at), document) for at, item in enumerate(items))
