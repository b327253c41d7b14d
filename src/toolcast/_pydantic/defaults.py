"""The JSON form of a default, for a schema to show."""

from collections import deque
from collections.abc import Mapping, Set
from decimal import Decimal
from typing import Any

from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

from toolcast._jsonschema.secrets import without_password


def json_default(value: Any) -> Any:
    """A default as JSON, the same on every run. Raises PydanticSerializationError if it has no such form."""
    if value is None or type(value) in (int, bool) or (type(value) is str and "//" not in value):
        return value
    encoded = _reproducible(value, to_jsonable_python(value))
    text = to_json(encoded)
    if b"**********" in text or text != to_json(encoded, inf_nan_mode="null"):
        raise PydanticSerializationError("a secret or a non-finite number")
    return encoded


def _reproducible(value: Any, encoded: Any) -> Any:
    """`encoded`, with its sets in order and its decimals as the schema spells them."""
    if isinstance(encoded, str) and without_password(encoded, several_hosts=True) != encoded:
        raise PydanticSerializationError("a URL with a password")
    if isinstance(value, Set):
        return sorted(map(json_default, value), key=to_json)
    if isinstance(value, Decimal) and isinstance(encoded, str):
        return format(value, "f")
    if hasattr(value, "__pydantic_root_model__") and value.__pydantic_root_model__:
        return _reproducible(value.root, encoded)
    if isinstance(encoded, dict):
        if isinstance(value, Mapping) and len(value) == len(encoded):
            return dict(map(_reproducible, value.items(), map(list, encoded.items())))
        fields = getattr(type(value), "__pydantic_fields__", {})
        names: dict[str, str] = {field.serialization_alias: name for name, field in fields.items()}
        return {
            key: _reproducible(getattr(value, names.get(key) or key, None), item)
            for key, item in encoded.items()
        }
    if isinstance(value, (list, tuple, deque)) and isinstance(encoded, list) and len(value) == len(encoded):
        return list(map(_reproducible, value, encoded))
    return encoded
