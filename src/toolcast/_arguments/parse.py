"""Takes arguments in as JSON text, within the limits, and tracks which numbers can be trusted."""

import dataclasses
import functools
import itertools
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from pydantic_core import from_json, to_json

from toolcast._jsonschema.numbers import EXACT_INTEGERS
from toolcast._jsonschema.walk import Path

Arguments: TypeAlias = str | bytes | Mapping[str, Any] | None

MAX_ARGUMENT_BYTES = 16 << 20
MAX_PROBLEMS = 10
SHORT_TEXT = 250_000  # Text this short is within every limit, so it needs no checks.
# To build each of these takes up to a second, in one call that holds the GIL. They are counted by their punctuation.
_MOST_VALUES = {
    b"{": (400_000, "objects"),
    b"[": (1_000_000, "arrays"),
    b":": (1_000_000, "keys"),
    b",": (4_000_000, "values"),
}
_SHORTEST_WITH_TOO_MANY = len(b"{},") * 400_000
_DEPTH_CHANGES = bytes.maketrans(b"{[}],", b"\x01\x01\xff\xff\x00")  # As signed bytes: 1, -1 and 0.
_STAR, _BACKSLASH = b"*\\"  # A search for one byte is far quicker than for several.
_NUMBER_SHAPES = bytes.maketrans(b"123456789.E", b"0" * 10 + b"e")
_INTEGER_SHAPES = bytes.maketrans(b'123456789[,-" \t\r\n', b"0" * 9 + b":" * 8)
_LONG = b"0" * 16
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_CODE_FENCE = rb"(?is)\s*+```+[ \t]*+(?:json)?+\s*+(\{.*\})\s*+```+\s*+"


Problem: TypeAlias = tuple[Path, str]


class Refused(Exception):
    """Arguments that cannot be used. `total` counts the problems that `problems` has no room for, too."""

    def __init__(self, problems: list[Problem], total: int = 0) -> None:
        self.problems = problems
        self.total = total or len(problems)


def reserved_names(names: Iterable[str]) -> Refused:
    """For arguments that only the application may fill."""
    return Refused([((name,), "unknown name; leave it out") for name in sorted(names)])


def refusal(text: str, path: Path = ()) -> Refused:
    return Refused([(path, text)])


class Rounded(float):
    """A number that lost digits on its way here. It may serve as a float, but as nothing exact."""


class RoundedInteger(Rounded):
    """An integer that the host has rounded. Even an untyped parameter must not get it."""


def may_lose_digits(text: str | bytes) -> bool:
    """Whether JSON text may hold a number that a float cannot: a long one, or one with an exponent."""
    # This is ten times as fast as a regular expression.
    digits = as_bytes(text).translate(_NUMBER_SHAPES)
    return digits.find(_LONG) >= 0 or digits.find(b"0e") >= 0


def has_long_integer(text: str | bytes) -> bool:
    """Whether JSON text may hold an integer that does not survive a float."""
    return as_bytes(text).translate(_INTEGER_SHAPES).find(b":" + _LONG) >= 0


def as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else text


def as_text(arguments: Any) -> str | bytes:
    """Arguments as JSON text. Raises Refused if they are too large or have no JSON form."""
    text: str | bytes
    if type(arguments) is not dict and isinstance(arguments, (str, bytes, bytearray)):
        text = str(arguments) if isinstance(arguments, str) else bytes(arguments)
    else:
        try:
            text = to_json(arguments, fallback=_as_dict)
            # pydantic writes a secret as its mask, and the tool must get the real one.
            if _STAR in text and b'"**********"' in text:
                text = to_json(_revealed(arguments), fallback=_as_dict)
        except ValueError:
            raise refusal("they have no JSON form, or are nested too deeply") from None
    if (
        len(text) > SHORT_TEXT
        and max(len(text), len(as_bytes(text[:MAX_ARGUMENT_BYTES]))) > MAX_ARGUMENT_BYTES
    ):
        raise refusal(f"they are over the limit of {MAX_ARGUMENT_BYTES >> 20} MiB; send less at a time")
    return text


def refuse_too_many_values(text: str | bytes, *, in_strings_too: bool = False) -> None:
    """Raises Refused for JSON text whose values would hold up every other caller, or fill the memory."""
    if len(text) < _SHORTEST_WITH_TOO_MANY:
        return
    data = as_bytes(text)
    for mark, (most, what) in _MOST_VALUES.items():
        if count(data, mark) > most and (in_strings_too or len(punctuation(data, mark)) > most):
            raise refusal(f"they are over the limit of {most:,} {what}; send less at a time")


def count(data: bytes, mark: bytes) -> int:
    """Like `data.count(mark)`, and ten times as fast where the mark is rare."""
    return len(data) - len(data.replace(mark, b""))


def total_depth(text: str | bytes) -> int:
    """About the number of values in JSON text, where each counts once for each level above it."""
    changes = punctuation(as_bytes(text), b"{[}],").translate(_DEPTH_CHANGES)
    return sum(itertools.accumulate(memoryview(changes).cast("b")))


def punctuation(data: bytes, marks: bytes) -> bytes:
    """JSON text with everything taken out but these marks, where they are outside strings."""
    others = bytes(range(256)).translate(None, marks + b'"')
    if _BACKSLASH in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    return _STRING.sub(b"", data.translate(None, others).replace(b'""', b""))


def _revealed(value: Any) -> Any:
    if hasattr(value, "get_secret_value"):
        return value.get_secret_value()
    if hasattr(value, "model_dump"):
        value = value.model_dump(by_alias=True)
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: _revealed(item) for key, item in value.items()}
    return [_revealed(item) for item in value] if isinstance(value, (list, tuple, set)) else value


def _as_dict(value: object) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(type(value).__name__)


def _read_float(literal: str) -> float:
    number = float(literal)
    if (len(literal) < 16 and 1e-300 < abs(number) < 1e300) or literal == repr(number):
        return number
    exact = len(literal) < 64 and "e" not in literal.lower() and Decimal(literal) == Decimal(repr(number))
    return number if exact else Rounded(number)


def _read_rounded_int(literal: str) -> int | float:
    number = int(literal)
    return number if abs(number) < EXACT_INTEGERS else RoundedInteger(literal)


@functools.cache
def _decoder(rounded: bool) -> Any:
    import json

    return json.JSONDecoder(parse_float=_read_float, parse_int=_read_rounded_int if rounded else None)


def parse(text: str | bytes, *, rounded: bool = False) -> Any:
    """Parse JSON, marking each number that a float cannot hold.

    Args:
        text: The JSON.
        rounded: Whether the host has already put every number through a float.

    Raises:
        ValueError: It is not JSON.
        Refused: It has too many values.
    """
    data = (text.encode() if isinstance(text, str) else text).removeprefix(BOM_UTF8)
    refuse_too_many_values(data)
    try:
        parsed = from_json(data)  # It has the depth limit and clear messages, but shows no number's digits.
    except ValueError as error:
        if "control character" not in str(error):
            raise
        parsed = from_json(data := _STRING.sub(_with_line_breaks_escaped, data))
    return _decoder(rounded).decode(data.decode()) if may_lose_digits(data) else parsed


def _with_line_breaks_escaped(string: re.Match[bytes]) -> bytes:
    return string[0].replace(b"\n", b"\\n").replace(b"\r", b"\\r").replace(b"\t", b"\\t")


def parse_arguments(text: str | bytes, *, rounded: bool = False) -> Any:
    """Like `parse`, for a whole call. Nothing at all means no arguments, and a code fence around them is dropped."""
    try:
        data = text.encode() if isinstance(text, str) else text
        fenced = re.fullmatch(_CODE_FENCE, data)
        parsed = parse(fenced[1] if fenced else data, rounded=rounded) if text.strip() else None
    except UnicodeError:  # Its message would quote a part of the text.
        raise refusal("they are not valid UTF-8; send one complete JSON object") from None
    except ValueError as error:
        raise refusal(f"they are not valid JSON ({error}); send one complete JSON object") from None
    return {} if parsed is None else parsed
