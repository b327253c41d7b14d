"""Neutral JSON as a person or a predicate should see it: with defaults filled in and secrets masked."""

from typing import Any

from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema

MASK = "**********"


def holds_secret(schema: Schema, document: Document) -> bool:
    """Whether a value of this schema is a secret, or may have one inside."""
    todo, seen = [schema], set()
    for node in (node for part in todo for node in walk.descend(part)):
        if _is_secret(node):
            return True
        if isinstance(ref := node.get("$ref"), str) and ref not in seen:
            seen.add(ref)
            todo.append(document.target(ref))
    return False


def may_be_secret(key: str, parent: Schema, document: Document) -> bool:
    """For a key that an object does not declare. A model may take a field under a name that it does not advertise."""
    fields = parent.get("properties", {})
    alike = [field for name, field in fields.items() if letters(name) == letters(key)]
    return any(document.answer(holds_secret, walk.as_schema(field)) for field in alike or fields.values())


def letters(name: str) -> str:
    """A name without what tells `api_key` from `apiKey`."""
    return name[:100].lower().replace("_", "").replace("-", "")


def _is_secret(schema: Schema) -> bool:
    return markers.SECRET in schema or bool(schema.get("writeOnly")) or schema.get("format") == "password"


def present(value: Any, schema: Schema, document: Document, *, mask: bool) -> Any:
    schema = document.resolve(schema)
    if mask and value is not None and _is_secret(schema):
        return MASK
    if "properties" not in schema and (members := walk.members(schema)):
        fitting = [member for member in members if document.resembles(value, member)]
        if len(fitting) == 1:
            return present(value, fitting[0], document, mask=mask)
        return MASK if mask and value is not None and holds_secret(schema, document) else value
    if type(value) is list:
        return [
            present(item, walk.item_schema(schema, at), document, mask=mask) for at, item in enumerate(value)
        ]
    if type(value) is not dict:
        return value
    fields = {
        name: document.resolve(walk.as_schema(field)) for name, field in schema.get("properties", {}).items()
    }
    defaults = {
        name: field["default"] for name, field in fields.items() if "default" in field and name not in value
    }
    undeclared = value.keys() - fields.keys() if mask and schema.get("additionalProperties") is False else ()
    return {
        name: MASK
        if name in undeclared and may_be_secret(name, schema, document)
        else present(item, walk.property_schema(schema, name), document, mask=mask)
        for name, item in (value | defaults).items()
    }
