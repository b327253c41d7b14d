"""The slips in one scalar that have exactly one reading. A new rule of repair most likely goes here."""

import enum
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

from toolcast._arguments.parse import RoundedInteger, parse
from toolcast._arguments.shapes import Shape
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.numbers import DECIMAL_DIGITS, is_exact
from toolcast._pydantic.input_schema_generator import OPTION_NAMES

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)([T ]00:00(:00(\.0+)?)?)?")
_JSON_START = re.compile(r"\s*(?:[-\d{\[\"\ufeff]|true|false|null)")
_PYTHON_BOOLEANS = {"True": True, "False": False}
_WORDS_FOR_NULL = ("null", "None")


class Fit(enum.IntEnum):
    """How well a value fits a shape. In a union, the member that it fits best gets it."""

    NO = 0
    RESPELT = 1  # It fits as other text: a number as a string, or an option in another case or by its name.
    YES = 2


NO, RESPELT, YES = Fit  # Python looks these up several times as fast as an enum's attributes.
Reading: TypeAlias = tuple[Any, Fit]  # The value is the very object that was given, if nothing changed.


def decode(text: str) -> Any:
    """The JSON inside a string, or else the string."""
    try:
        return parse(text) if _JSON_START.match(text) else _PYTHON_BOOLEANS.get(text, text)
    except ValueError:
        return text


def read_scalar(value: Any, shape: Shape, decoder: Callable[[str], Any] = decode) -> Reading:
    """What a value means under a shape that is no union. A string may turn out to hold an object or an array."""
    new = value if walk.kind_of(value) in shape.kinds else _converted(value, shape, decoder)
    if _fits(new, shape):
        return _as_date_format(new, shape.date_format) if shape.date_format and type(new) is str else new, YES
    if type(value) is str:
        return _read_word(value, shape) or (new, NO)
    # Some clients turn "7" into 7, so a retry could not help.
    if type(value) is int and not shape.has_fixed_format and _fits(text := str(value), shape):
        return text, RESPELT
    return new, NO


def _fits(value: Any, shape: Shape) -> bool:
    if walk.kind_of(value) not in shape.kinds:
        return False
    if shape.options is not None and value is not None:
        return any(walk.same_json(value, option) for option in shape.options)
    if type(value) is float:
        return shape.is_within_bounds(value)
    return type(value) is not str or value not in ("", *_WORDS_FOR_NULL) or shape.takes_word(value)


def _converted(value: Any, shape: Shape, decoder: Callable[[str], Any]) -> Any:
    """The value as one of the shape's JSON types, if it plainly is one."""
    if markers.DECIMAL in shape.schema:
        is_number = type(value) is int or is_exact(value, DECIMAL_DIGITS)
        return format(Decimal(repr(value)), "f") if is_number else value
    new = decoder(value) if type(value) is str else value
    if type(new) is float and "number" not in shape.kinds and new.is_integer() and is_exact(new):
        new = int(new)
    return new if walk.kind_of(new) in shape.kinds else value


def _read_word(text: str, shape: Shape) -> Reading | None:
    """Text that does not fit may name an option, or say that there is no value. If it may do both, it is refused."""
    options = respelt_option(text, shape)
    if text in _WORDS_FOR_NULL and "null" in shape.kinds:
        return None if options else (None, RESPELT)
    return (options[0], RESPELT) if options else None


def respelt_option(text: str, shape: Shape) -> list[Any]:
    """The one option that a text names, in any letter case, or nothing."""
    if text in (names := shape.schema.get(OPTION_NAMES, ())):
        return [names[text]]
    return [shape.option_spellings[folded]] if (folded := text.casefold()) in shape.option_spellings else []


def _as_date_format(text: str, form: str) -> str:
    """A day where a moment is wanted means its midnight, and the other way round."""
    if (day := _DAY.fullmatch(text)) is None:
        return text
    if form == "date":
        return day[1] if day[2] else text
    return text if day[2] else f"{text}T00:00:00"


def has_lost_digits(number: float, shape: Shape, foreign: bool) -> bool:
    """Whether a float may be only a neighbour of the number that was written, where that matters."""
    kinds = shape.kinds
    if kinds == walk.KINDS or not math.isfinite(number):
        return type(number) is RoundedInteger
    if "number" in kinds:
        # Others advertise a Decimal as "a number or a string".
        is_decimal = foreign and kinds - {"null"} == {"integer", "number", "string"}
    elif "integer" in kinds and number.is_integer():
        return not is_exact(number)
    else:
        is_decimal = any(markers.DECIMAL in part.schema for part in (shape, *shape.members))
    return is_decimal and not is_exact(number, DECIMAL_DIGITS)
