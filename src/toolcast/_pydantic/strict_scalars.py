"""Tightens the leaves of a core schema: scalars, listed values and the keys of mappings.

A node is `loose` below a before or wrap validator, where its input is a Python object and not JSON.
For `alone`, see `Tightened`.
"""

import math
import re
import sys
from collections.abc import Callable
from typing import Any

from pydantic_core import PydanticCustomError, PydanticKnownError, SchemaValidator, from_json, to_json
from pydantic_core import core_schema as cs

from toolcast._arguments.parse import is_exact
from toolcast._jsonschema.walk import key_text, same_json

INTEGER_TEXT = "^(0|-?[1-9][0-9]*)$"
A_DATE = "a date such as 2027-01-31"
_KEY_TEXTS: dict[str, tuple[re.Pattern[str], Any]] = {
    "int": (re.compile(INTEGER_TEXT), "int_parsing"),
    "bool": (re.compile("^(true|false)$"), "bool_parsing"),
}
# Each pattern only has to keep out what pydantic would misread. One that is no plain search costs 3 kB a field more.
_TEXT_FORMS = {
    "date": ("[0-9]-", A_DATE),
    "datetime": (":", "a date and time such as 2027-01-31T09:30:00Z"),
    "time": (":", "a time such as 09:30:00"),
    "timedelta": ("[PpDd:]", "a duration such as PT1H30M"),
    "decimal": (None, 'a decimal number in a string, such as "12.50"'),
}
LEAVES = frozenset({"int", "float", "bool", "literal", "enum", "any", *_TEXT_FORMS})


def tighten_leaf(node: Any, kind: str, loose: bool, alone: bool) -> Any:
    if kind == "float":
        node.setdefault("allow_inf_nan", False)
    if node.get("strict") is False and kind in ("int", "float", "bool", *_TEXT_FORMS):
        return node
    if kind in ("int", "float", "bool"):
        return (
            cs.no_info_before_validator_function(_GUARDS[kind], node) if loose else {**node, "strict": True}
        )
    if kind in _TEXT_FORMS:
        return _from_text(node, kind, loose)
    if kind in ("literal", "enum"):
        return _exact_options(node, alone)
    return cs.no_info_after_validator_function(_finite, node)


def _refusing(kinds: tuple[type, ...], error: Any) -> Callable[[Any], Any]:
    def guard(value: Any) -> Any:
        if type(value) in kinds or (error == "int_type" and type(value) is float and not is_exact(value)):
            raise PydanticKnownError(error)
        return value

    return guard


_GUARDS = {
    "int": _refusing((bool,), "int_type"),
    "float": _refusing((bool,), "float_type"),
    "bool": _refusing((int, float), "bool_type"),
}


def text_only(node: Any) -> Any:
    """pydantic's own plain validators are for strings, but would read `true` as the address 0.0.0.1."""
    takes_numbers = "fraction" in getattr(node["function"]["function"], "__name__", "")
    refused = (bool,) if takes_numbers else (bool, int, float, list, dict)
    return cs.no_info_before_validator_function(_refusing(refused, "string_type"), node)


def _text(pattern: str | None, length: int | None = None) -> Any:
    """A string on its way to another type. It must not take on a model's settings for its own strings."""
    text = cs.str_schema(pattern=pattern, regex_engine="rust-regex", strict=True)
    limits = {"min_length": length or 0, "max_length": length or sys.maxsize}
    return {**text, **limits, "strip_whitespace": False, "to_lower": False, "to_upper": False}


def _from_text(node: Any, kind: str, loose: bool) -> Any:
    pattern, words = _TEXT_FORMS[kind]
    message = f"expected {words}"
    length = len("2027-01-31") if kind == "date" else None
    node = {**node, "strict": False}
    if not loose:
        text = _text(pattern, length)
        return cs.chain_schema(
            [cs.custom_error_schema(text, "text_form", custom_error_message=message), node]
        )

    def guard(value: Any) -> Any:
        if type(value) is str:
            fits = (pattern is None or bool(re.search(pattern, value))) and length in (None, len(value))
        elif type(value) in (int, float, bool):
            fits = kind == "decimal" and (type(value) is int or is_exact(value, digits=15))
        else:
            fits = True
        if not fits:
            raise PydanticCustomError("text_form", "expected {words}", {"words": words})
        return value

    return cs.no_info_before_validator_function(guard, node)


def unranked(choice: Any) -> Any:
    """Keep `date | str` giving a date: a union ranks a lax step below `str`, but not a function."""
    if choice["type"] != "chain" or choice["steps"][-1]["type"] not in _TEXT_FORMS:
        return choice
    parse = cs.no_info_plain_validator_function(SchemaValidator(choice["steps"][-1]).validate_python)
    return {**choice, "steps": [*choice["steps"][:-1], parse]}


def _option_forms(node: Any) -> list[Any]:
    forms: list[Any] = from_json(to_json(node.get("expected") or node["members"], serialize_unknown=True))
    return forms


def _exact_options(node: Any, alone: bool) -> Any:
    """Python finds `True` among 1 and 2, and 1 among `True` and `False`. JSON must not."""
    listed = node.get("expected") or node["members"]
    values = [option.value if node["type"] == "enum" else option for option in listed]
    types = set(map(type, values))
    if types == {str}:
        return node
    forgiving = "cls" in node and node["cls"]._missing_.__module__ != "enum"
    # An enum with a `_missing_` of the user's may take other values than integers.
    if types == {int} and alone and not forgiving and max(map(abs, values)) <= sys.maxsize:
        return cs.chain_schema(
            [cs.int_schema(strict=True), {**node, "strict": False} if "members" in node else node]
        )
    forms = _option_forms(node)
    floats = float in map(type, forms)  # Without any, 1.0 is for a union's float member, or for repair.

    def guard(value: Any) -> Any:
        for option, form in zip(listed, forms, strict=True):
            if same_json(value, form) and (floats or type(value) is not float):
                return option
        if isinstance(value, (int, float)) and value in forms:
            raise PydanticCustomError("literal_error", "not one of the options")
        return value

    return cs.no_info_before_validator_function(guard, node)


def tighten_key(node: Any, tighten: Callable[[bool], Any], alone: bool) -> Any:
    """Keys are always strings in JSON, so a key of another type is read out of its string.

    `tighten` gives the key's own tightened schema, loose or not.
    """
    if node["type"] == "any":
        return {"type": "any"}
    if node["type"] in _KEY_TEXTS:
        # With one spelling for each key, "1" and "01" cannot quietly become one entry.
        pattern, error = _KEY_TEXTS[node["type"]]
        if alone:
            text = cs.custom_error_schema(_text(pattern.pattern), error)
            return cs.chain_schema([text, cs.json_schema(tighten(False))])

        def read(key: Any) -> Any:
            if type(key) is str and not pattern.fullmatch(key):
                raise PydanticKnownError(error)
            return from_json(key) if type(key) is str else key

        return cs.no_info_before_validator_function(read, tighten(True))
    if node["type"] not in ("literal", "enum"):
        return tighten(True)
    listed = node.get("expected") or node["members"]
    by_text = dict(zip(map(key_text, _option_forms(node)), listed, strict=True))
    return cs.no_info_before_validator_function(lambda key: by_text.get(key, key), tighten(True))


def _finite(value: Any) -> Any:
    """Refuse NaN and infinity inside an untyped value, as inside a float."""
    if type(value) is float:
        finite = math.isfinite(value)
    elif type(value) is dict or type(value) is list:
        text = to_json(value, serialize_unknown=True)
        suspect = text.find(b"NaN") >= 0 or text.find(b"Infinity") >= 0
        finite = not suspect or text == to_json(value, serialize_unknown=True, inf_nan_mode="null")
    else:
        finite = True
    if not finite:
        raise PydanticKnownError("finite_number")
    return value


def checked_as_a_whole(collection: Any) -> Any:
    """A list or dict of untyped values is searched for NaN once, and not in a Python call for each of them."""
    part = "items_schema" if collection["type"] == "list" else "values_schema"
    item = collection.get(part, {})
    is_untyped = item.get("type") == "function-after" and item["function"]["function"] is _finite
    if not is_untyped or collection.get("keys_schema", {}).get("type", "any") not in ("str", "any"):
        return collection
    return cs.no_info_after_validator_function(_finite, {**collection, part: item["schema"]})


def keys_can_collide(keys: Any) -> bool:
    """Whether two spellings can give one key, as "1" and "1.0" give one Decimal."""
    if keys["type"] == "str":
        return any(keys.get(change) for change in ("strip_whitespace", "to_lower", "to_upper"))
    return keys["type"] not in ("any", "literal", "enum", *_KEY_TEXTS)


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
