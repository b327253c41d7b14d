"""Finds where a parameter section of a docstring ends, and which of its lines belong to which entry."""

import re
from collections.abc import Collection
from itertools import compress

from toolcast._introspect.doc_entries import Entry, entry_start
from toolcast._introspect.doc_headers import header_of

# Few docstrings need these two, so `re` compiles them on first use.
FIELD = r"[:@](?P<kind>param|parameter|arg|argument|key|keyword|ivar|var|type|vartype) +(?P<rest>.*)"
ANY_FIELD = r"[:@]\w+(?: [^:]*)?:(?!`)|@(?:param|returns?) "
WORD = re.compile(r"\w+")
_TRAILING_HEADER = re.compile(r"[.。!?]( +)(?=(?:Args|Arguments|Parameters)[:：])")
# Labels that go on with the entry above, unless a parameter has that name.
_ASIDES = frozenset(
    {"default", "defaults", "e.g.", "example", "examples", "format", "note", "options", "see"}
)


class Lines:
    """A docstring's lines, stripped, with the indent of each beside it."""

    __slots__ = ("_last", "indents", "names", "seen", "texts")

    def __init__(self, text: str, names: Collection[str]) -> None:
        if "\t" in text:  # In a file that is indented with tabs alone, each stands for one level.
            text = text.expandtabs(8 if "\n " in text else 4)
        raw = text.rstrip().splitlines() or [""]
        texts = self.texts = list(map(str.strip, raw))
        indents = list(map(str.find, raw, texts))
        # The first line follows the quotes, so it stands at the margin of the others.
        margin = indents[0] = min(compress(indents[1:], texts[1:]), default=0)
        self.indents = [indent - margin for indent in indents] if margin else indents
        if _TRAILING_HEADER.search(text):  # `Find a city. Args:` is two lines.
            for at, line in enumerate(texts):
                if found := _TRAILING_HEADER.search(line):
                    texts[at : at + 1] = line[: found.start(1)], line[found.end() :]
                    self.indents.insert(at, self.indents[at])
                    break
        self.names = names  # The real parameters.
        self.seen: set[str] = set()  # Those that have had an entry.
        self._last: dict[tuple[int, str], int] | None = None

    def is_underlined(self, at: int) -> bool:
        below = self.texts[at + 1] if at + 1 < len(self.texts) else ""
        return len(below) >= 3 and not below.strip("-=")

    def last_line_of(self, indent: int, name: str) -> int:
        """The last line at this indent that starts with a name, or 0."""
        if self._last is None:
            starts = enumerate(zip(self.indents, map(WORD.match, self.texts), strict=True))
            self._last = {(depth, word[0]): index for index, (depth, word) in starts if word}
        return self._last.get((indent, name), 0)


class Section:
    """The lines under one header, grouped into entries.

    Attributes:
        entries: Empty if the header turns out to start no parameter section.
        prose: Lines among the entries that belong to none of them.
        end: The index after the section's last line.
    """

    __slots__ = ("_level", "_lines", "_margin", "_numpy", "end", "entries", "prose")

    def __init__(self, lines: Lines, header: int) -> None:
        self._lines = lines
        self._numpy = lines.is_underlined(header)
        self._margin = lines.indents[header]
        self._level: int | None = None  # The indent of the entries.
        self.entries: list[Entry] = []
        self.prose: list[str] = []
        self.end = header + 1 + self._numpy

    def collect(self, rest: str | None, doubtful: bool) -> None:
        """Group the lines, starting with the `rest` of the header's own line.

        A `doubtful` header counts only if a real parameter's entry comes first under it.
        """
        texts, names, seen = self._lines.texts, self._lines.names, self._lines.seen
        if rest and rest.rstrip(".").lower() != "none" and not self._start_on_header(rest, doubtful):
            return
        at = self.end
        while at < len(texts):
            if not texts[at]:
                at += 1
                continue
            entry, after = entry_start(texts[at], texts, at + 1, names)
            known = entry if entry and entry.names[0] in names and entry.names[0] not in seen else None
            if self._ends_at(at, known) or (doubtful and not (self.entries or known)):
                return
            if entry and (not self._is_nested(at, entry) if known else self._is_stale_entry(at, entry)):
                self._add(entry, at, after)
            elif not self._continue(at):
                return
            at = self.end

    def _start_on_header(self, rest: str, doubtful: bool) -> bool:
        first, after = entry_start(rest, self._lines.texts, self.end, self._lines.names)
        if first is None or ((doubtful or not first.marked) and first.names[0] not in self._lines.names):
            return False
        self.entries.append(first)
        self._lines.seen.update(first.names)
        self.end = after
        return True

    def _add(self, entry: Entry, at: int, after: int) -> None:
        texts, indents = self._lines.texts, self._lines.indents
        if self._numpy:
            entry.style = "numpy"
        elif after < len(texts) and indents[after] > indents[at] and texts[after]:
            entry.drop_plain_type()
        self.entries.append(entry)
        self._lines.seen.update(entry.names)
        if self._level is None or indents[at] < self._level:
            self._level = indents[at]
        self.end = after

    def _continue(self, at: int) -> bool:
        """Take a line that starts no entry. False if it is outside the section."""
        after_gap, level = at > self.end, self._level
        is_flat = level is not None and level <= self._margin and not self._numpy
        if self._lines.indents[at] <= self._margin and (after_gap or not is_flat):
            return False
        if self.entries and (not after_gap or level is None or self._is_deeper(at)):
            self.entries[-1].lines += self._lines.texts[self.end : at + 1]
        else:
            self.prose.append(self._lines.texts[at])
        self.end = at + 1
        return True

    def _is_deeper(self, at: int) -> bool:
        return self._level is not None and self._lines.indents[at] > self._level

    def _ends_at(self, at: int, known: Entry | None) -> bool:
        """Whether this line starts another section. A parameter may be named like a header."""
        line, outside = self._lines.texts[at], self._lines.indents[at] <= self._margin
        if known and known.marked and line.lstrip("*").startswith(known.names[0]):
            return False
        if re.match(FIELD, line) or (outside and (line[0] == "#" or re.match(ANY_FIELD, line))):
            return True
        if self._is_deeper(at) and not outside:
            return False
        if header := header_of(line):
            # A header at the depth of the entries was indented by mistake, if nothing follows it on its line.
            return outside or not header.rest or line.lower().startswith(("return", "raise", "yield"))
        return self._lines.is_underlined(at)

    def _is_nested(self, at: int, entry: Entry) -> bool:
        """Whether an indented line that names a parameter is only a part of the entry above it."""
        if self._level is None or self._lines.indents[at] <= self._level:
            return False
        return entry.bullet or not entry.marked or self._lines.last_line_of(self._level, entry.names[0]) > at

    def _is_stale_entry(self, at: int, entry: Entry) -> bool:
        """`old_name: text` is an entry for no parameter. `Default: 5` or a stray word goes on with the one above."""
        if self._is_deeper(at) or not (entry.marked or self._numpy):
            return False
        is_outdented = self._level is not None and self._lines.indents[at] <= self._margin
        if is_outdented and ((self._level or 0) > self._margin or (at > self.end and not self._numpy)):
            return False
        is_aside = entry.names[0][0].isupper() or entry.names[0] in _ASIDES
        return not (is_aside and (self._lines.names or not entry.marked))
