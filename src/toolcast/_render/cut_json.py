"""Shortens a JSON text so that it is still JSON, and each array in it has only whole items."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_decode = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode  # Numbers are only stepped over.
_SEPARATORS = re.compile(r"[\s,:]*")
# A string's characters and whole escapes. A surrogate pair is one escape.
_STRING_START = re.compile(r'"(?:[^\\]|\\[^u]|\\u[dD][89abAB]..\\u....|\\u(?![dD][89abAB])....)*+')
_MAX_DEPTH = 8  # Each level reads its part of the text again.
_MOST_SHARES = 3


class Shortened(NamedTuple):
    """A shorter text, and how many of its longest array's items, or else its object's keys, it has."""

    text: str
    shown: int = 0
    total: int = 0
    unit: str = ""


class _Span(NamedTuple):
    start: int
    end: int
    data: Any

    @property
    def length(self) -> int:
        return self.end - self.start


def shorten_json(text: str, room: int, limit: int) -> Shortened | None:
    """At most `room` characters of a JSON array or object, or None if the text is neither.

    An item is cut into only if it is the first, and is by itself longer than `limit`.
    """
    text = text.strip()
    if not text.startswith(("[", "{")):
        return None
    cutter = _Cutter(text, limit)
    try:
        whole = cutter.span_at(0)
        return (cutter.shorten(whole, room, _MAX_DEPTH) or Shortened("")) if whole.end == len(text) else None
    except (ValueError, RecursionError):
        return None


class _Cutter:
    """Copies pieces of the text, and never writes a value anew, so numbers keep their digits."""

    def __init__(self, text: str, limit: int) -> None:
        self._text, self._limit = text, limit

    def span_at(self, start: int) -> _Span:
        data, end = _decode(self._text, start)
        return _Span(start, end, data)

    def _inside(self, container: _Span) -> Iterator[_Span]:
        """An array's items, or an object's keys and values in turn."""
        at = container.start + 1
        while (at := _SEPARATORS.match(self._text, at).end()) < container.end - 1:  # type: ignore[union-attr]
            yield (span := self.span_at(at))
            at = span.end

    def _copy(self, span: _Span) -> str:
        return self._text[span.start : span.end]

    def shorten(self, span: _Span, room: int, depth: int) -> Shortened | None:
        if span.length <= room:
            return Shortened(self._copy(span))
        if room < 3 or not depth:
            return None
        shorten = {"[": self._array, "{": self._object, '"': self._string}.get(self._text[span.start])
        return shorten(span, room, depth - 1) if shorten else None

    def _array(self, span: _Span, room: int, depth: int) -> Shortened:
        kept: list[str] = []
        left = room - 1
        for item in self._inside(span):
            if item.length < left:
                kept.append(self._copy(item))
                left -= item.length + 1
                continue
            if not kept and item.length > self._limit and (part := self.shorten(item, left - 1, depth)):
                return _most_telling(f"[{part.text}]", [part, Shortened("", 1, len(span.data), "items")])
            break
        return Shortened(f"[{','.join(kept)}]", len(kept), len(span.data), "items")

    def _object(self, span: _Span, room: int, depth: int) -> Shortened:
        """Short values come first, such as a total or a cursor after the rows. Long ones share the rest."""
        kept: dict[int, str] = {}
        long: list[tuple[_Span, _Span]] = []
        left, inside = room - 1, self._inside(span)
        for key, value in zip(inside, inside, strict=True):
            length = key.length + value.length + 2
            if length > room // 2 or (length > left and isinstance(value.data, list)):
                long.append((key, value))
            elif length > left:
                break
            else:
                kept[key.start] = f"{self._copy(key)}:{self._copy(value)}"
                left -= length
        parts = []
        for at, (key, value) in enumerate(long[:_MOST_SHARES]):
            share = left - key.length - 2
            if value.length > share:
                share //= min(len(long), _MOST_SHARES) - at
            if part := self.shorten(value, share, depth):
                parts.append(part)
                kept[key.start] = f"{self._copy(key)}:{part.text}"
                left -= len(kept[key.start]) + 1
        if len(kept) < len(span.data):
            parts.append(Shortened("", len(kept), len(span.data), "keys"))
        return _most_telling("{" + ",".join(kept[start] for start in sorted(kept)) + "}", parts)

    def _string(self, span: _Span, room: int, depth: int) -> Shortened:
        start = self._text[span.start : span.start + room - 2]
        if (line_end := start.rfind("\\n")) > len(start) // 2:
            start = start[: line_end + 2]
        return Shortened(_STRING_START.match(start)[0] + '…"')  # type: ignore[index]


def _most_telling(text: str, parts: list[Shortened]) -> Shortened:
    """The text, with the count of the part that has lost the most."""
    return max(parts, key=lambda part: part.total - part.shown, default=Shortened(""))._replace(text=text)
