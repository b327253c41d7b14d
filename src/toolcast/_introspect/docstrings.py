"""Splits a docstring into its description and the text of each parameter.

Only parameter entries leave the description. Every other line stays as it was written.
"""

import functools
import re
import sys
import warnings
from collections.abc import Callable, Collection
from typing import NamedTuple

from toolcast._introspect.doc_entries import Entry, entry_start
from toolcast._introspect.doc_headers import header_of
from toolcast._introspect.doc_sections import ANY_FIELD, FIELD, WORD, Lines, Section


class Docstring(NamedTuple):
    description: str
    parameters: dict[str, str]


def read_docstring(text: str | None, names: Collection[str] = (), *, of_class: bool = False) -> Docstring:
    """Read a docstring in Google, NumPy, Sphinx or Epydoc style, however loosely it is laid out.

    Args:
        text: The docstring.
        names: The real parameter names. They decide whether a doubtful line starts an entry.
        of_class: Whether `Attributes` counts as a parameter section.
    """
    if text is None and sys.flags.optimize > 1 and not of_class:
        warnings.warn(
            "Python is running with -OO, which removes docstrings, so tools have lost their descriptions. "
            "Run without -OO and PYTHONOPTIMIZE=2.",
            RuntimeWarning,
            stacklevel=1,  # From one place, so that it is shown once.
        )
    if not text or not isinstance(text, str):
        return Docstring("", {})
    reading = _Reading(text, names)
    reading.read(of_class)
    description = "\n".join(reading.prose).strip()
    if not (entries := reading.entries or reading.unheaded):
        return Docstring(description, {})
    return Docstring(description, _parser()(entries))


@functools.cache
def _parser() -> Callable[[list[Entry]], dict[str, str]]:
    from toolcast._introspect.doc_parser import parameter_texts  # docstring-parser takes a while to import.

    return parameter_texts


class _Reading:
    """One pass over a docstring, which sorts its lines into prose and entries."""

    __slots__ = ("_source", "_unheaded_end", "depths", "entries", "lines", "names", "prose", "unheaded")

    def __init__(self, text: str, names: Collection[str]) -> None:
        self._source = Lines(text, names)
        self.lines, self.depths, self.names = self._source.texts, self._source.indents, names
        self.prose: list[str] = []
        self.entries: list[Entry] = []
        self.unheaded: list[Entry] = []
        self._unheaded_end = 0

    def read(self, of_class: bool) -> None:
        lines, depths, prose = self.lines, self.depths, self.prose
        within: int | None = None  # The depth of the `Returns` or other header that we are under.
        with_entries = ("parameters", "maybe", "attributes") if of_class else ("parameters", "maybe")
        example = fenced = False
        at = 0
        while at < len(lines):
            line, end = lines[at], at
            if line[:3] == "```" and line.count("```") == 1:
                fenced = not fenced
            elif line:
                if within is not None and depths[at] <= within:
                    within, example = None, False
                header = header_of(line)
                if header and header.kind in with_entries:
                    doubtful = within is not None or fenced or header.kind == "maybe"
                    if not example:
                        end = self._section(at, header.rest, doubtful)
                elif header and within is None:
                    within, example = depths[at], header.kind == "examples"
                elif line[0] in ":@" and not (example or fenced):
                    end = self._field(at)
                elif within is None and not (fenced or self.entries):
                    self._unheaded(at)
            if end == at:
                prose.append(" " * depths[at] + line if line else "")
                end += 1
            elif end < len(lines) and not lines[end] and prose and not prose[-1]:
                prose.pop()
            at = end

    def _unheaded(self, at: int) -> None:
        """`city: text` under no header is that parameter's text, and stays in the description too."""
        line, above = self.lines[at], self.lines[at - 1] if at else ""
        goes_on = self._unheaded_end == at and bool(self.unheaded)
        entry = entry_start(line, [], 0, self.names)[0] if ":" in line or "：" in line else None
        if entry and entry.marked and (goes_on or above[-1:] in ".:。："):
            if entry.names[0] not in self.names or entry.names[0] not in line:
                return
            self.unheaded.append(entry)
        elif goes_on:
            self.unheaded[-1].lines.append(line)
        else:
            return
        self._unheaded_end = at + 1

    def _field(self, at: int) -> int:
        """Read one Sphinx field, and return the index after it, or `at` if it is not about a parameter."""
        lines = self.lines
        if (field := re.match(FIELD, lines[at])) is None:
            return at
        head, *tail = re.split("[:：]", field["rest"], maxsplit=1)
        colon, text = bool(tail), "".join(tail)
        if not (words := WORD.findall(head)):
            return at
        name = words[-1]  # `:param int size:`
        if not colon or (name not in self.names and (words[0] in self.names or head.endswith(")"))):
            name = words[0]  # `:param size (int):`, or `@param size text`
            text = text if colon and head.endswith(")") else field["rest"].partition(name)[2]
        end = at + 1
        for index in range(end, len(lines)):
            if not (line := lines[index]):
                continue
            if re.match(ANY_FIELD, line) or re.match(FIELD, line):
                break
            if self.depths[index] <= self.depths[at] and (index > end or header_of(line)):
                break
            end = index + 1
        if not field["kind"].endswith("type"):
            self.entries.append(Entry([name], text.strip()))
            self.entries[-1].lines += lines[at + 1 : end]
            self.entries[-1].style = "sphinx"
        return end

    def _section(self, at: int, rest: str | None, doubtful: bool) -> int:
        """Take the section under a header and return the index after it, or `at` if it has no entry."""
        section = Section(self._source, at)
        section.collect(rest, doubtful)
        if not section.entries:
            return at
        self.entries += section.entries
        self.prose += section.prose
        return section.end
