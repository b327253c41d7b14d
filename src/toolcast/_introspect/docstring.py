"""Splits a docstring into its description and the text of each parameter.

Only parameter entries leave the description. Every other line stays as it was written.
"""

import inspect
import re
from collections.abc import Collection
from typing import NamedTuple

_PARAMETERS = (
    r"(?:(?:keyword|other|optional|required|positional|input)\ )?(?:arg(?:ument)?s?|param(?:eter)?s)"
)
_HEADER = r"""
    \s* (?P<hash>\#+\ *)? [*_]{0,2} (?:%s|kwargs) [*_]{0,2} \ *
    (?: $ | (?P<colon>[:：]) [*_]{0,2} (?P<rest>.*) )
"""
_FUNCTION_HEADER = re.compile(_HEADER % _PARAMETERS, re.I | re.X)
_CLASS_HEADER = re.compile(_HEADER % f"{_PARAMETERS}|attributes|fields", re.I | re.X)
_OTHER_HEADER = re.compile(
    r"\s*(?:#+ *\w|[*_]{0,2}(?:returns?|yields?|raises?|examples?|notes?|warnings?|see also|references?|"
    r"usage|todo|attributes|important|tips?)[*_]{0,2} *(?:[:：]|$))",
    re.I,
)
_TRAILING_HEADER = re.compile(r"(?<=[.。!?]) +(?=(?:Args|Arguments|Parameters)[:：])")
_UNDERLINE = re.compile(r"\s*[-=]{3,}$")
_NAME = r"[`*\\]{0,4}[^\W\d][\w.]*(?:-\w+)*[`*]{0,3}"
_ENTRY_START = re.compile(rf"\s*(?P<bullet>(?:[-*•+]|\d+[.)]) +)?(?P<names>{_NAME}(?:, *{_NAME})*) *")
_SEPARATOR = re.compile(r" *(?:[:：](?!//)|(?<= )(?:--?|[–—])(?= |$))")
_FIELD = re.compile(
    r"\s*[:@](?P<kind>param|parameter|arg|argument|key|keyword|ivar|var|type|vartype) +(?P<rest>.*)"
)
_FIELD_NAME = re.compile(r"(?P<name>\w+)(?: \([^:]*\))? ?[:：]|^(?P<bare>\w+)")
_ANY_FIELD = re.compile(r"\s*[:@]\w+(?: [^:]*)?:(?!`)")
_BRACKETS = re.compile(r"[()\[\]（）]")


class Docstring(NamedTuple):
    description: str
    parameters: dict[str, str]


class _Entry(NamedTuple):
    names: list[str]
    lines: list[str]
    marked: bool  # It has a separator or a type, so it is more than a word on a line.


def read_docstring(text: str | None, names: Collection[str] = (), *, of_class: bool = False) -> Docstring:
    """Read a docstring in Google, NumPy or Sphinx style, however loosely it is laid out.

    Args:
        text: The docstring.
        names: The real parameter names. They settle whether a doubtful line starts an entry.
        of_class: Whether `Attributes` counts as a parameter section.
    """
    if not text:
        return Docstring("", {})
    text = inspect.cleandoc(_TRAILING_HEADER.sub("\n", "\n".join(text.splitlines()), count=1))
    lines = [line.rstrip() for line in text.split("\n")]
    header = _CLASS_HEADER if of_class else _FUNCTION_HEADER
    prose: list[str] = []
    entries: list[_Entry] = []
    at = 0
    while at < len(lines):
        end = at
        if found := header.match(lines[at]):
            end = _read_section(lines, at, found, names, entries, prose)
        elif found := _FIELD.match(lines[at]):
            end = _read_field(lines, at, found, entries)
        if end == at:
            prose.append(lines[at])
            end += 1
        elif end < len(lines) and not lines[end] and prose and not prose[-1]:
            prose.pop()
        at = end
    parameters: dict[str, str] = {}
    for entry in entries:
        for name in entry.names:
            parameters[name] = f"{parameters.get(name, '')} {_join(entry.lines)}".strip()
    return Docstring("\n".join(prose).strip(), parameters)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _join(lines: list[str]) -> str:
    """Unwrap an entry's lines, keeping its paragraphs and list items apart."""
    if len(lines) == 1:
        return lines[0].strip()
    text = "\n".join(line.strip() for line in lines).strip()
    return re.sub(r"(?<!\n)\n(?!\n|[-*•] |\d+[.)] )", " ", text)


def _read_field(lines: list[str], at: int, field: re.Match[str], entries: list[_Entry]) -> int:
    """Read one Sphinx field and return the index of the line after it."""
    rest = field["rest"].lstrip("\\*")
    named = next((m for m in _FIELD_NAME.finditer(rest) if m["name"]), None) or _FIELD_NAME.match(rest)
    if named is None:
        return at
    end = at + 1
    for index in range(end, len(lines)):
        line = lines[index]
        if not line:
            continue
        if _ANY_FIELD.match(line) or _FIELD.match(line):
            break
        if _indent(line) <= _indent(lines[at]) and (index > end or _OTHER_HEADER.match(line)):
            break
        end = index + 1
    if not field["kind"].endswith("type"):
        text = [rest[named.end() :], *lines[at + 1 : end]]
        entries.append(_Entry([named["name"] or named["bare"]], text, True))
    return end


def _read_section(
    lines: list[str],
    at: int,
    header: re.Match[str],
    names: Collection[str],
    entries: list[_Entry],
    prose: list[str],
) -> int:
    """Read the section under a header and return the index after it, or `at` if it has no entry."""
    numpy = at + 1 < len(lines) and bool(_UNDERLINE.match(lines[at + 1]))
    margin = _indent(lines[at])
    found: list[_Entry] = []
    stray: list[str] = []
    level: int | None = None
    if rest := (header["rest"] or "").strip():
        if first := _entry(lines, at, names, rest)[0]:
            found.append(first)
        elif rest.rstrip(".").lower() != "none":
            return at
    seen = {name for entry in found for name in entry.names}
    end = index = at + 1 + numpy
    while index < len(lines):
        line, start = lines[index], index
        index += 1
        if not line:
            continue
        depth = _indent(line)
        entry, after = _entry(lines, start, names)
        known = entry is not None and entry.names[0] in names and entry.names[0] not in seen
        titled = index < len(lines) and bool(_UNDERLINE.match(lines[index]))
        outside = depth <= margin
        if titled or _FIELD.match(line) or (outside and _ANY_FIELD.match(line)):
            break
        if _is_header(line) and not known and (outside or (line.endswith(":") and depth <= (level or depth))):
            break
        if entry and not known:
            # `Default: 5` or a stray word goes on with the entry above; `old_name: text` is a stale entry.
            sentence = entry.names[0][:1].isupper() and (bool(names) or not entry.marked)
            if sentence or not (entry.marked or numpy) or (level is not None and depth > level):
                entry = None
        elif entry and level is not None and depth > level and _nested(lines, start, level, entry):
            entry = None
        if entry:
            if numpy and not (entry.lines[0].count(" ") and _ends_entry(lines, after, depth)):
                entry.lines[0] = ""  # What follows the colon is the type.
            found.append(entry)
            seen.update(entry.names)
            level = depth if level is None else min(level, depth)
            index = after
        elif outside and (start > end or level is None or level > margin or numpy):
            break
        elif found and (start == end or level is None or depth > level):
            found[-1].lines.extend(lines[end:index])
        else:
            stray.append(line.strip())
        end = index
    if not found:
        return at
    entries += found
    prose += stray
    return end


def _is_header(line: str) -> bool:
    return bool(_OTHER_HEADER.match(line) or _FUNCTION_HEADER.match(line))


def _ends_entry(lines: list[str], index: int, depth: int) -> bool:
    return index == len(lines) or _indent(lines[index]) <= depth


def _nested(lines: list[str], at: int, level: int, entry: _Entry) -> bool:
    """Whether an indented line that names a parameter is only a part of the entry above it."""
    start = _ENTRY_START.match(lines[at])
    if not entry.marked or (start and start["bullet"]):
        return True
    own_entry = re.compile(rf" {{{level}}}{re.escape(entry.names[0])}\b")
    return any(own_entry.match(line) for line in lines[at + 1 :])


def _entry(
    lines: list[str], at: int, names: Collection[str], line: str | None = None
) -> tuple[_Entry | None, int]:
    """Read `name (type): text` at a line. Returns it, and the index after its type ends."""
    line = line or lines[at]
    start = _ENTRY_START.match(line)
    if start is None:
        return None, at
    found = [name.strip("`*\\ ") for name in start["names"].split(",")]
    after, position = at + 1, start.end()
    typed = line[position : position + 1] in ("(", "[", "（")
    if typed:
        close = _closing(line, position)
        while close is None and after < min(at + 8, len(lines)):
            line, after = f"{line} {lines[after].strip()}", after + 1
            close = _closing(line, position)
        if close is None:  # A bracket was left open: the type ends at the first colon.
            line, after = lines[at], at + 1
            close = line.find(": ", position) if ": " in line[position:] else len(line)
        position = close
    if separator := _SEPARATOR.match(line, position):
        return _Entry(found, [line[separator.end() :].strip()], True), after
    rest = line[position:].strip()
    if not rest or (typed and found[0] in names):
        return _Entry(found, [rest.lstrip(",;.) :")], typed), after
    return None, at


def _closing(line: str, position: int) -> int | None:
    depth = 0
    for bracket in _BRACKETS.finditer(line, position):
        depth += 1 if bracket[0] in "([（" else -1
        if depth == 0:
            return bracket.end()
    return None
