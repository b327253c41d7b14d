"""Tells which members of a union could be taken for one another."""

from typing import Any

from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema


def fits(value: Any, schema: Schema, document: Document) -> bool:
    """`unions.resembles`, at every depth."""
    if not unions.resembles(value, schema, document):
        return False
    schema = document.resolve(schema)
    if unions.is_union(schema):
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
    return markers.CHOICE not in member or bool(member[markers.CHOICE].plain)


def is_ambiguous(value: Any, schema: Schema, document: Document) -> bool:
    """Whether this JSON, such as a default, could stand for more than one Python value."""
    schema = document.resolve(schema)
    if value is None:
        return False
    if unions.is_union(schema):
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
