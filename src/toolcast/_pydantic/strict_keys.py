"""Makes the keys of mappings strict. In JSON they are always strings, so a key of another type is read out of one."""

import re
from collections.abc import Callable
from typing import Any

from pydantic_core import PydanticCustomError, PydanticKnownError, from_json
from pydantic_core import core_schema as cs

from toolcast._jsonschema.walk import key_text
from toolcast._pydantic.strict_scalars import json_options, plain_text

INTEGER_TEXT = "^(0|-?[1-9][0-9]*)$"
# With one spelling for each key, "1" and "01" cannot quietly become one entry.
_SPELLINGS: dict[str, tuple[re.Pattern[str], Any]] = {
    "int": (re.compile(INTEGER_TEXT), "int_parsing"),
    "bool": (re.compile("^(true|false)$"), "bool_parsing"),
}


def strict_key(node: Any, strict_copy: Callable[..., Any], may_chain: bool) -> Any:
    """The schema that reads a key. `strict_copy(from_python=...)` gives that of the same type as a value."""
    if node["type"] == "any":
        return {"type": "any"}
    if node["type"] in _SPELLINGS:
        pattern, error = _SPELLINGS[node["type"]]
        if may_chain:
            text = cs.custom_error_schema(plain_text(pattern.pattern), error)
            return cs.chain_schema([text, {**strict_copy(from_python=False), "strict": False}])

        def read(key: Any) -> Any:
            if type(key) is str and not pattern.fullmatch(key):
                raise PydanticKnownError(error)
            return from_json(key) if type(key) is str else key

        return cs.no_info_before_validator_function(read, strict_copy(from_python=True))
    if node["type"] not in ("literal", "enum"):
        return strict_copy(from_python=True)
    listed = node.get("expected") or node["members"]
    by_text = dict(zip(map(key_text, json_options(node)), listed, strict=True))
    return cs.no_info_before_validator_function(
        lambda key: by_text.get(key, key), strict_copy(from_python=True)
    )


def keys_can_collide(keys: Any) -> bool:
    """Whether two spellings can give one key, as "1" and "1.0" give one Decimal."""
    if keys["type"] == "str":
        return any(keys.get(change) for change in ("strip_whitespace", "to_lower", "to_upper"))
    return keys["type"] not in ("any", "literal", "enum", *_SPELLINGS)


class _Apart:
    """A key that is equal to no other."""

    def __init__(self, key: Any) -> None:
        self.key = key


def with_distinct_keys(mapping: Any) -> Any:
    """Refuse a mapping in which one entry would replace another."""

    def join(entries: Any) -> Any:
        joined = {apart.key: value for apart, value in entries.items()}
        if len(joined) < len(entries):
            raise PydanticCustomError("same_keys", "two of its keys mean the same; send each key once")
        return type(entries)(joined)

    keys = cs.no_info_after_validator_function(_Apart, mapping["keys_schema"])
    return cs.no_info_after_validator_function(join, {**mapping, "keys_schema": keys})
