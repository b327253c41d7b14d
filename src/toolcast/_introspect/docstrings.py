"""Splits a docstring into its description and the text of each parameter.

Only parameter entries leave the description. Every other line stays as it was written.
"""

import re
import sys
import warnings
from collections.abc import Collection
from typing import NamedTuple

from toolcast._introspect.doc_entries import Entry, read_entry

_HEADER = re.compile(
    r"""(?:\#+\ *)? [*_]{0,2} (?:
        (?P<sure> (?:(?:keyword|other|optional|required|positional|input)\ )?
                  (?:arg(?:ument)?s?|param(?:eter)?s) | kwargs )
      | (?P<of_class> attributes | fields )
      | (?P<maybe> inputs? | options | param(?:eter)? | paramètres | par[áâ]metros | argumentos | argumente
                 | параметры | аргументы | 参数 | 參數 | 引数 | 매개변수 )
      | returns? | yields? | raises? | (?P<example> examples? | usage ) | notes? | warnings? | see\ also
      | references? | todo | important | tips?
    ) [*_]{0,2} \ * (?: $ | [:：]+ [*_]{0,2} \ * (?P<rest>.*) )""",
    re.I | re.X,
)
_TRAILING_HEADER = re.compile(r"[.。!?]( +)(?=(?:Args|Arguments|Parameters)[:：])")
_UNDERLINE = re.compile(r"[-=]{3,}$")
_FIELD = re.compile(
    r"[:@](?P<kind>param|parameter|arg|argument|key|keyword|ivar|var|type|vartype) +(?P<rest>.*)"
)
_ANY_FIELD = re.compile(r"[:@]\w+(?: [^:]*)?:(?!`)|@(?:param|returns?) ")
_WORD = re.compile(r"\w+")
# Labels that go on with the entry above, unless a parameter has that name.
_ASIDES = frozenset(
    {"default", "defaults", "e.g.", "example", "examples", "format", "note", "options", "see"}
)


class Docstring(NamedTuple):
    description: str
    parameters: dict[str, str]


def read_docstring(text: str | None, names: Collection[str] = (), *, of_class: bool = False) -> Docstring:
    """Read a docstring in Google, NumPy or Sphinx style, however loosely it is laid out.

    Args:
        text: The docstring.
        names: The real parameter names. They settle whether a doubtful line starts an entry.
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
    texts: dict[str, list[str]] = {}
    for entry in reading.entries or reading.unheaded:
        if said := entry.text():
            for name in entry.names:
                texts.setdefault(name, []).append(said)
    parameters = {
        name: said[0] if len(said) == 1 else " ".join(dict.fromkeys(said)) for name, said in texts.items()
    }
    return Docstring("\n".join(reading.prose).strip(), parameters)


class _Reading:
    """One pass over a docstring. Each line is kept stripped, with its depth beside it."""

    __slots__ = ("_last", "_unheaded_end", "depths", "entries", "lines", "names", "prose", "seen", "unheaded")

    def __init__(self, text: str, names: Collection[str]) -> None:
        raw = text.expandtabs().rstrip().splitlines() or [""]
        lines = self.lines = [line.strip() for line in raw]
        depths = [len(line) - len(line.lstrip()) for line in raw]
        margin = min([depths[at] for at in range(1, len(lines)) if lines[at]], default=0)
        self.depths = [0, *[depth - margin for depth in depths[1:]]]
        if _TRAILING_HEADER.search(text):  # `Find a city. Args:` is two lines.
            for at, line in enumerate(lines):
                if found := _TRAILING_HEADER.search(line):
                    lines[at : at + 1] = line[: found.start(1)], line[found.end() :]
                    self.depths.insert(at, self.depths[at])
                    break
        self.names = names
        self.prose: list[str] = []
        self.entries: list[Entry] = []
        self.unheaded: list[Entry] = []
        self._unheaded_end = 0
        self.seen: set[str] = set()
        self._last: dict[tuple[int, str], int] | None = None

    def read(self, of_class: bool) -> None:
        lines, depths, prose = self.lines, self.depths, self.prose
        within: int | None = None  # The depth of the `Returns` or other header that we are under.
        example = fenced = False
        at = 0
        while at < len(lines):
            line, end = lines[at], at
            if line.startswith("```") and line.count("```") == 1:
                fenced = not fenced
            elif line:
                if within is not None and depths[at] <= within:
                    within, example = None, False
                header = _HEADER.match(line)
                if header and (header["sure"] or header["maybe"] or (of_class and header["of_class"])):
                    doubtful = within is not None or fenced or bool(header["maybe"])
                    if not example:
                        end = self._section(at, header["rest"], doubtful)
                elif header and within is None:
                    within, example = depths[at], bool(header["example"])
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
        entry = read_entry(line, [], 0, self.names)[0] if ":" in line or "：" in line else None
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
        if (field := _FIELD.match(lines[at])) is None:
            return at
        head, *tail = re.split("[:：]", field["rest"], maxsplit=1)
        colon, text = bool(tail), "".join(tail)
        if not (words := _WORD.findall(head)):
            return at
        name = words[-1]  # `:param int size:`
        if not colon or (name not in self.names and (words[0] in self.names or head.endswith(")"))):
            name = words[0]  # `:param size (int):`, or `@param size text`
            text = text if colon and head.endswith(")") else field["rest"].partition(name)[2]
        end = at + 1
        for index in range(end, len(lines)):
            if not (line := lines[index]):
                continue
            if _ANY_FIELD.match(line) or _FIELD.match(line):
                break
            if self.depths[index] <= self.depths[at] and (index > end or _HEADER.match(line)):
                break
            end = index + 1
        if not field["kind"].endswith("type"):
            self.entries.append(Entry([name], text.strip()))
            self.entries[-1].lines += lines[at + 1 : end]
        return end

    def _section(self, at: int, rest: str | None, doubtful: bool) -> int:
        """Read the section under a header and return the index after it, or `at` if it has no entry.

        A `doubtful` header counts only if a real parameter's entry comes first under it.
        """
        lines, depths, names, seen = self.lines, self.depths, self.names, self.seen
        numpy, margin = self._is_title(at), depths[at]
        end = index = at + 1 + numpy
        found: list[Entry] = []
        stray: list[str] = []
        level: int | None = None  # The depth of the entries.
        if rest and rest.rstrip(".").lower() != "none":
            first, end = read_entry(rest, lines, index, names)
            if first is None or ((doubtful or not first.marked) and first.names[0] not in names):
                return at
            found.append(first)
            seen.update(first.names)
            index = end
        while index < len(lines):
            start, line, depth = index, lines[index], depths[index]
            index += 1
            if not line:
                continue
            entry, after = read_entry(line, lines, index, names)
            known = entry is not None and entry.names[0] in names and entry.names[0] not in seen
            deeper = level is not None and depth > level
            certain = (
                entry is not None and known and entry.marked and line.lstrip("*").startswith(entry.names[0])
            )
            if not certain and self._ends_section(start, margin, deeper):
                break
            if doubtful and not (found or known):
                return at
            if entry and known:
                entry = None if deeper and self._is_nested(start, level, entry) else entry
            elif entry:
                # `Default: 5` or a stray word goes on with the entry above; `old_name: text` is a stale entry.
                aside = entry.names[0][0].isupper() or entry.names[0] in _ASIDES
                left = (
                    level is not None and depth <= margin and (level > margin or (start > end and not numpy))
                )
                if deeper or left or not (entry.marked or numpy) or (aside and (names or not entry.marked)):
                    entry = None
            if entry:
                if numpy or (after < len(lines) and depths[after] > depth and lines[after]):
                    entry.drop_type(numpy=numpy)
                found.append(entry)
                seen.update(entry.names)
                level = depth if level is None or depth < level else level
                index = after
            elif depth <= margin and (start > end or level is None or level > margin or numpy):
                break
            elif found and (start == end or level is None or deeper):
                found[-1].lines += lines[end:index]
            else:
                stray.append(line)
            end = index
        if not found:
            return at
        self.entries += found
        self.prose += stray
        return end

    def _is_title(self, at: int) -> bool:
        return at + 1 < len(self.lines) and _UNDERLINE.match(self.lines[at + 1]) is not None

    def _ends_section(self, at: int, margin: int, deeper: bool) -> bool:
        line, outside = self.lines[at], self.depths[at] <= margin
        if line[0] in ":@#" and (
            _FIELD.match(line) or (outside and (line[0] == "#" or _ANY_FIELD.match(line)))
        ):
            return True
        if deeper and not outside:
            return False
        if header := _HEADER.match(line):
            # A header at the depth of the entries was indented by mistake, if nothing follows it on its line.
            return outside or not header["rest"] or line.lower().startswith(("return", "raise", "yield"))
        return self._is_title(at)

    def _is_nested(self, at: int, level: int | None, entry: Entry) -> bool:
        """Whether an indented line that names a parameter is only a part of the entry above it."""
        if entry.bullet or not entry.marked:
            return True
        if self._last is None:
            starts = enumerate(zip(self.depths, map(_WORD.match, self.lines), strict=True))
            self._last = {(depth, word[0]): index for index, (depth, word) in starts if word}
        return (
            self._last.get((level or 0, entry.names[0]), 0) > at
        )  # It has an entry of its own further down.
