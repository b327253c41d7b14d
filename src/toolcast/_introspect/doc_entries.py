"""Recognises the line that starts an entry, `name (type): text`, in all the ways that people write it."""

import re
from collections.abc import Collection

_NAME = r"[`*\\]{0,4}[^\W\d][\w.]*(?:-\w+)*[`*]{0,3}"
_BETWEEN = r", *| ?/ ?| and "
_START = (
    rf"(?P<bullet>(?:[-*•+]|\d+[.)]) +)?(?P<names>{_NAME}(?:(?:{_BETWEEN}){_NAME})*)(?:=[^\s:]+)?(?P<gap> *)"
)
_SEPARATOR = r",? *(?:(?:optional|required) *)?(?:[:：](?!//)|(?<= )(?:--?|[–—])(?= |$))"
_BRACKETS = r"[()\[\]（）]"
_PLAIN_TYPE = r"(?:str|int|float|bool|list|dict|\w+\[.*\])(?: \| None)?"
# Most docstrings need only this pattern. `re` compiles the others on first use.
_USUAL = re.compile(r"(\w+)(?: \([^()]*\))?: +")
_TYPE_LINES = 8  # How far a type in brackets may be wrapped.


class Entry:
    """The text of one or more parameters. It is `marked` if it has a separator or a type."""

    __slots__ = ("bullet", "lines", "marked", "names", "style")

    def __init__(self, names: list[str], text: str, marked: bool = True, bullet: bool = False) -> None:
        self.names = names
        self.lines = [text]
        self.marked = marked
        self.bullet = bullet
        self.style = "google"  # Or "numpy", or "sphinx", which Epydoc differs from only by its `@`.

    def drop_plain_type(self) -> None:
        """Forget the first line if it only holds the type, as in `size: int` with the text below it."""
        if re.fullmatch(_PLAIN_TYPE, self.lines[0]):
            self.lines[0] = ""


def entry_start(line: str, lines: list[str], after: int, names: Collection[str]) -> tuple[Entry | None, int]:
    """The entry that a stripped line starts, and the index in `lines` after its type ends."""
    if (usual := _USUAL.match(line)) and usual[1] in names:
        return Entry([usual[1]], line[usual.end() :]), after
    start = re.match(_START, line)
    if start is None:
        return None, after
    found = [_real_name(name.strip("`*\\ "), names) for name in re.split(_BETWEEN, start["names"])]
    position, end = start.end(), after
    typed = line[position : position + 1] in ("(", "[", "（")
    if typed:
        line, position, end = _skip_type(line, position, lines, after)
    if separator := re.compile(_SEPARATOR).match(line, position):
        return Entry(found, line[separator.end() :].strip(), True, bool(start["bullet"])), end
    rest = line[position:].strip()
    set_off = typed or len(start["gap"]) > 1  # Or laid out in columns.
    if (set_off and found[0] in names) or (not rest and (typed or len(found) == 1 or found[0] in names)):
        return Entry(found, rest.lstrip(",;.) :"), set_off, bool(start["bullet"])), end
    return None, after


def _real_name(name: str, names: Collection[str]) -> str:
    if name not in names and (usual := name.lower().replace("-", "_")) in names:
        return usual
    return name


def _skip_type(line: str, position: int, lines: list[str], after: int) -> tuple[str, int, int]:
    """The line with any others that its type wraps onto, where the type ends, and the next line's index."""
    joined, colon = line, line.find(": ", position)
    for end in range(after, min(after + _TYPE_LINES, len(lines)) + 1):
        close = _closing(joined, position)
        if close and (end == after or colon < 0 or re.compile(_SEPARATOR).match(joined, close)):
            return joined, close, end
        if close or end == len(lines) or not lines[end]:
            break
        joined = f"{joined} {lines[end]}"
    # A bracket was left open: the type ends at the first colon.
    return line, colon if colon >= 0 else len(line), after


def _closing(line: str, position: int) -> int | None:
    depth = 0
    for bracket in re.compile(_BRACKETS).finditer(line, position):
        depth += 1 if bracket[0] in "([（" else -1
        if depth == 0:
            return bracket.end()
    return None
