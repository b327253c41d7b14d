"""What a JSON Schema declares to be secret, and JSON with those parts masked."""

import re
from collections.abc import Container
from typing import Any

from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.refs import Document, reachable
from toolcast._jsonschema.walk import Schema

MASK = "**********"

_URL_FORMATS = ("uri", "iri", "url", "uri-reference", "iri-reference", "multi-host-uri")
_AUTHORITY = re.compile(r"^(\s*[\w+.:-]*//)([^/?#\\]*)")
_PASSWORD_IN_QUERY = re.compile(r"([?&](?:ssl)?(?:password|passwd|pwd)=)[^&#]+", re.IGNORECASE)


def declares_secret(schema: Schema) -> bool:
    return schema.get("writeOnly") is True or schema.get("format") == "password"


def holds_secret(schema: Schema, document: Document) -> bool:
    """Whether a value of this schema is a secret, or may have one inside."""
    return any(markers.SECRET in node or declares_secret(node) for node in reachable(schema, document))


def may_be_secret(default: Any) -> bool:
    """Whether a default must stay out of the schema of a secret. pydantic does not mask one that is a plain value."""
    return bool(default) and default is not True


def _needs_masks(schema: Schema, document: Document) -> bool:
    has_url = any(node.get("format") in _URL_FORMATS for node in reachable(schema, document))
    return has_url or holds_secret(schema, document)


def without_password(url: str, *, several_hosts: bool = False) -> str:
    """A URL with its password masked. Its host always stays in view."""

    def masked(host: str) -> str:
        credentials, _, address = host.rpartition("@")
        user, _, password = credentials.partition(":")
        return f"{user}:{MASK}@{address}" if password else host

    def masked_authority(match: re.Match[str]) -> str:
        return match[1] + ",".join(map(masked, match[2].split(",") if several_hosts else [match[2]]))

    return _PASSWORD_IN_QUERY.sub(rf"\1{MASK}", _AUTHORITY.sub(masked_authority, url))


def free_key(key: str, taken: Container[str], position: int) -> str:
    """`key`, with its entry's position added if it is taken. Masked keys are all alike, and no entry may vanish."""
    while key in taken:
        key = f"{key} ({position + 1})"
    return key


def mask(value: Any, schemas: list[Schema], document: Document) -> Any:
    """`value`, with all that any of these schemas calls secret masked. It is copied, not changed."""
    if value is None or not any(document.answer(_needs_masks, walk.as_schema(schema)) for schema in schemas):
        return value
    schemas = _applicable(value, schemas, document)
    if any(map(declares_secret, schemas)):
        return MASK
    if type(value) is str:
        return _masked_text(value, schemas, document)
    # Loops, since a comprehension would cost deeply nested arguments one more stack frame for each level.
    if type(value) is list:
        items = []
        for index, item in enumerate(value):
            items.append(mask(item, _item_schemas(index, schemas), document))
        return items
    if type(value) is dict:
        names = [schema[key] for schema in schemas for key in ("propertyNames", markers.KEY) if key in schema]
        entries: dict[str, Any] = {}
        for position, (key, item) in enumerate(value.items()):
            shown_key = free_key(mask(key, names, document), entries, position)
            entries[shown_key] = mask(item, _property_schemas(key, schemas), document)
        return entries
    return value


def _masked_text(text: str, schemas: list[Schema], document: Document) -> str:
    for schema in schemas:
        # JSON inside a string, or text that a validator made of an object: the secret may be anywhere in it.
        is_encoded = "contentSchema" in schema or "string" not in document.kinds(schema)
        if is_encoded and document.answer(holds_secret, schema):
            return MASK
    formats = [schema["format"] for schema in schemas if schema.get("format") in _URL_FORMATS]
    return without_password(text, several_hosts="multi-host-uri" in formats) if formats else text


def _applicable(value: Any, schemas: list[Any], document: Document) -> list[Schema]:
    """These schemas, with those that they refer to or combine, and the union members that may be meant."""
    found: dict[int, Schema] = {}
    todo = list(schemas)
    for schema in todo:
        if not (schema := walk.as_schema(schema)) or id(schema) in found:
            continue
        found[id(schema)] = schema
        if "$ref" in schema:
            todo.append(document.target(schema["$ref"]))
        todo += [*schema.get("allOf", ()), *schema.get("dependentSchemas", {}).values()]
        todo += [schema[key] for key in ("then", "else") if key in schema]
        if type(value) is not str:  # A `Json[...]` field's value has been parsed by now.
            todo.append(schema.get("contentSchema"))
        for keyword in schema.keys() & ("anyOf", "oneOf"):
            members = [*map(walk.as_schema, schema[keyword])]
            todo += [member for member in members if unions.resembles(value, member, document)] or members
    return list(found.values())


def _item_schemas(index: int, schemas: list[Schema]) -> list[Schema]:
    others = [schema[key] for schema in schemas for key in ("contains", "unevaluatedItems") if key in schema]
    return [walk.item_schema(schema, index) for schema in schemas] + others


def _property_schemas(key: str, schemas: list[Schema]) -> list[Schema]:
    found = [field for schema in schemas for field in walk.property_schemas(schema, key)]
    return found or [
        schema["unevaluatedProperties"] for schema in schemas if "unevaluatedProperties" in schema
    ]
