"""Tells whether a value that was refused may be a secret, which an error must not repeat."""

from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.secrets import holds_secret
from toolcast._jsonschema.walk import Schema


def may_name_a_secret(key: str, parent: Schema, document: Document) -> bool:
    """For a key that an object does not declare. A model may take a field under a name that it does not advertise."""
    fields = parent.get("properties", {})
    alike = [field for name, field in fields.items() if letters(name) == letters(key)]
    return any(document.answer(holds_secret, walk.as_schema(field)) for field in alike or fields.values())


def letters(name: str) -> str:
    """A name without what tells `api_key` from `apiKey`."""
    return name[:100].lower().replace("_", "").replace("-", "")
