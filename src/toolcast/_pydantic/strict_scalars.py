"""Makes the scalars of a core schema strict: numbers, types that travel as text, listed values and untyped values.

`strict.Surroundings` says what `from_python` and `may_chain` mean.
"""

import enum
import functools
import math
import operator
import re
import sys
from collections.abc import Callable
from typing import Any

from pydantic_core import PydanticCustomError, PydanticKnownError, SchemaValidator, from_json, to_json
from pydantic_core import core_schema as cs

from toolcast._jsonschema.numbers import DECIMAL_DIGITS, is_exact
from toolcast._jsonschema.walk import same_json

A_DATE = "a date such as 2027-01-31"
# Whoever rounds, prints or converts 1e999999999 works out all its digits.
_SHORT_EXPONENT = r"^[^eE]*([eE][-+]?[0-9]{1,3} *)?$"
# Each pattern only has to keep out what pydantic would misread.
_TEXT_FORMS = {
    "date": ("[0-9]-", A_DATE),
    "datetime": (":", "a date and time such as 2027-01-31T09:30:00Z"),
    "time": (":", "a time such as 09:30:00"),
    "timedelta": ("[PpDd:]", "a duration such as PT1H30M"),
    "decimal": (_SHORT_EXPONENT, 'a decimal number in a string, such as "12.50"'),
}
SCALARS = frozenset({"int", "float", "bool", "literal", "enum", "any", *_TEXT_FORMS})


def strict_scalar(node: Any, from_python: bool, may_chain: bool) -> Any:
    kind = node["type"]
    if kind == "float":
        node.setdefault("allow_inf_nan", False)
    if node.get("strict") is False and kind in ("int", "float", "bool", *_TEXT_FORMS):  # The user's choice.
        return cs.no_info_before_validator_function(_short_exponent, node) if kind == "decimal" else node
    if kind in _GUARDS:
        if from_python:
            return cs.no_info_before_validator_function(_GUARDS[kind], node)
        return {**node, "strict": True}
    if kind in _TEXT_FORMS:
        return _from_text(node, kind, from_python)
    if kind == "enum" and issubclass(node["cls"], enum.Flag):
        return _listed_flags(node)
    if kind in ("literal", "enum"):
        return _exact_options(node, may_chain)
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
    return cs.no_info_before_validator_function(
        _refusing((bool, int, float, list, dict), "string_type"), node
    )


def strict_fraction(node: Any) -> Any:
    node = cs.no_info_before_validator_function(_short_exponent, {**node, "strict": False})
    return cs.no_info_before_validator_function(
        _refusing((bool, list, dict, type(None)), "string_type"), node
    )


def _short_exponent(value: Any) -> Any:
    if type(value) is str and not re.match(_SHORT_EXPONENT, value):
        raise PydanticCustomError("text_form", "expected a number with at most three digits in its exponent")
    return value


def plain_text(pattern: str, length: int | None = None) -> Any:
    """A string on its way to another type. It must not take on a model's settings for its own strings."""
    text = cs.str_schema(pattern=pattern, regex_engine="rust-regex", strict=True)
    limits = {"min_length": length or 0, "max_length": length or sys.maxsize}
    return {**text, **limits, "strip_whitespace": False, "to_lower": False, "to_upper": False}


def _from_text(node: Any, kind: str, from_python: bool) -> Any:
    pattern, words = _TEXT_FORMS[kind]
    message = f"expected {words}"
    length = len("2027-01-31") if kind == "date" else None
    node = {**node, "strict": False}
    if not from_python:
        text = plain_text(pattern, length)
        return cs.chain_schema(
            [cs.custom_error_schema(text, "text_form", custom_error_message=message), node]
        )

    def guard(value: Any) -> Any:
        if type(value) is str:
            fits = bool(re.search(pattern, value)) and length in (None, len(value))
        elif type(value) in (int, float, bool):
            fits = kind == "decimal" and (type(value) is int or is_exact(value, DECIMAL_DIGITS))
        else:
            fits = True
        if not fits:
            raise PydanticCustomError("text_form", "expected {words}", {"words": words})
        return value

    return cs.no_info_before_validator_function(guard, node)


def ranked_like_a_string(choice: Any) -> Any:
    """Keep `date | str` giving a date: a union ranks a lax step below `str`, but not a function."""
    if choice["type"] != "chain" or choice["steps"][-1]["type"] not in _TEXT_FORMS:
        return choice
    parse = cs.no_info_plain_validator_function(SchemaValidator(choice["steps"][-1]).validate_python)
    return {**choice, "steps": [*choice["steps"][:-1], parse]}


def json_options(node: Any) -> list[Any]:
    """The values of a `Literal` or an enum, as JSON has them."""
    forms: list[Any] = from_json(to_json(node.get("expected") or node["members"], serialize_unknown=True))
    return forms


def _exact_options(node: Any, may_chain: bool) -> Any:
    """Python finds `True` among 1 and 2, and 1 among `True` and `False`. JSON must not."""
    listed = node.get("expected") or node["members"]
    values = [option.value if node["type"] == "enum" else option for option in listed]
    types = set(map(type, values))
    if types == {str}:
        return node
    if types == {int} and may_chain and not _has_own_missing(node) and max(map(abs, values)) <= sys.maxsize:
        return cs.chain_schema(
            [cs.int_schema(strict=True), {**node, "strict": False} if "members" in node else node]
        )
    forms = json_options(node)
    floats = float in map(type, forms)  # Without any, 1.0 is for a union's float member, or for repair.

    def guard(value: Any) -> Any:
        for option, form in zip(listed, forms, strict=True):
            if same_json(value, form) and (floats or type(value) is not float):
                return option
        if isinstance(value, (int, float)) and value in forms:
            raise PydanticCustomError("literal_error", "not one of the options")
        return value

    return cs.no_info_before_validator_function(guard, node)


def _has_own_missing(node: Any) -> bool:
    """Whether an enum has a `_missing_` of the user's, which may take values of any type."""
    return "cls" in node and node["cls"]._missing_.__module__ != "enum"


def _listed_flags(node: Any) -> Any:
    """Take only members and their combinations. Python reads -1 as every flag, and an `IntFlag` keeps any bit."""
    values = [member.value for member in node["members"]]

    def guard(value: Any) -> Any:
        if type(value) is int:
            contained = (flag for flag in values if flag >= 0 and flag & value == flag)
            if value in values or functools.reduce(operator.or_, contained, 0) == value:
                return node["cls"](value)
        elif isinstance(value, node["cls"]) or (type(value) is str and _has_own_missing(node)):
            return value
        raise PydanticCustomError("literal_error", "not one of the options")

    return cs.no_info_before_validator_function(guard, node)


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
