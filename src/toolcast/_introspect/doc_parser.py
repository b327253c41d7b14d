"""Writes entries out in the strict layout of their style, and has docstring-parser read them."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any

from docstring_parser import google, numpydoc, rest

from toolcast._introspect.doc_entries import Entry

_BLANK = "¶"  # Stands for a blank line, which the parser drops if it is an entry's second.
_GOOGLE = google.GoogleParser([google.Section("Args", "param", google.SectionType.MULTIPLE)])
_NUMPY = numpydoc.ParamSection("Parameters", "param")
_BRACKETED = r"\[[^\[\]]*\]+|\([^()]*\)|\{[^{}]*\}"
_NUMPY_TYPE = r"\S*(?: (?:or|of|\|) \S*)* ?"
_WRAP = r"\n(?<!\n\n)(?!\n|[-*•] |\d+[.)] )"
_LATE_TYPE = r"\([^()]*\) ?: "


def parameter_texts(entries: list[Entry]) -> dict[str, str]:
    """The text of each parameter. Where one has several entries, their texts are joined."""
    texts: dict[str, str] = {}
    repeated: dict[str, list[str]] = {}
    for style, group in groupby(entries, _style):
        for parameter in _PARSERS[style](group):
            if text := _unwrapped(parameter.description or ""):
                for name in parameter.arg_name.split(","):
                    if name in texts:
                        repeated.setdefault(name, [texts[name]]).append(text)
                    texts[name] = text
    for name, parts in repeated.items():
        texts[name] = " ".join(dict.fromkeys(parts))
    return texts


def _parse_google(entries: Iterable[Entry]) -> list[Any]:
    """`parse` would only split the section again, which takes longer than to read its entries."""
    return [_GOOGLE._build_meta(_written(entry), "Args") for entry in entries]


def _parse_sphinx(entries: Iterable[Entry]) -> list[Any]:
    return rest.parse("\n:param ".join(["", *map(_written, entries)])).params


def _parse_numpy(entries: Iterable[Entry]) -> list[Any]:
    return list(_NUMPY.parse("\n".join(map(_written_for_numpy, entries))))


_PARSERS = {"google": _parse_google, "sphinx": _parse_sphinx, "numpy": _parse_numpy}
_style = attrgetter("style")


def _written(entry: Entry) -> str:
    text = entry.lines[0]
    if len(entry.lines) > 1:
        text = "\n    ".join([text, *[line or _BLANK for line in entry.lines[1:]]])
    return f"{','.join(entry.names)}: {text}"


def _written_for_numpy(entry: Entry) -> str:
    """In this style the first line is the type, but people also start the text there."""
    first = re.sub(_BRACKETED, "", entry.lines[0]).partition(",")[0]
    is_type = re.fullmatch(_NUMPY_TYPE, first) and not first.endswith((".", "。"))
    return ",".join(entry.names) + " : " + "\n    ".join(entry.lines if is_type else ["", *entry.lines])


def _unwrapped(text: str) -> str:
    """The lines joined, with paragraphs and list items kept apart."""
    text = text.strip(" ")
    if "\n" in text:
        lines = map(str.strip, text.split("\n"))
        text = re.sub(_WRAP, " ", "\n".join("" if line == _BLANK else line for line in lines).strip())
    late = text[:1] == "(" and re.match(_LATE_TYPE, text)  # `size: (int): text`
    return text[late.end() :] if late else text
