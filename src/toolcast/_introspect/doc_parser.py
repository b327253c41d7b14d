"""Writes entries out in the strict layout of their style, and has docstring-parser read them."""

import re
from collections.abc import Iterator

from docstring_parser import DocstringParam, google, numpydoc, rest

from toolcast._introspect.doc_entries import Entry

_BLANK = "¶"  # Stands for a blank line, which the parser drops if it is an entry's second.
_GOOGLE = google.GoogleParser([google.Section("Args", "param", google.SectionType.MULTIPLE)])
_NUMPY = numpydoc.ParamSection("Parameters", "param")
_BRACKETED = re.compile(r"\[[^\[\]]*\]+|\([^()]*\)|\{[^{}]*\}")
_NUMPY_TYPE = re.compile(r"\S*(?: (?:or|of|\|) \S*)* ?")
_WRAP = re.compile(r"\n(?<!\n\n)(?!\n|[-*•] |\d+[.)] )")
_LATE_TYPE = re.compile(r"\([^()]*\) ?: ")


def parameter_texts(entries: list[Entry]) -> dict[str, str]:
    """The text of each parameter. Where one has several entries, their texts are joined."""
    texts: dict[str, list[str]] = {}
    for parameter in _parse(entries):
        if text := _unwrapped((parameter.description or "").strip(" ")):
            for name in parameter.arg_name.split(","):
                texts.setdefault(name, []).append(text)
    return {name: " ".join(dict.fromkeys(parts)) for name, parts in texts.items()}


def _parse(entries: list[Entry]) -> Iterator[DocstringParam]:
    by_style: dict[str, list[Entry]] = {}
    for entry in entries:
        by_style.setdefault(entry.style, []).append(entry)
    for style, group in by_style.items():
        if style == "google":
            yield from _GOOGLE.parse("\nArgs:" + "".join([f"\n {_written(entry)}" for entry in group])).params
        elif style == "sphinx":
            yield from rest.parse("".join([f"\n:param {_written(entry)}" for entry in group])).params
        else:
            section = _NUMPY.parse("\n".join(map(_written_for_numpy, group)))
            yield from (item for item in section if isinstance(item, DocstringParam))


def _written(entry: Entry) -> str:
    return (
        ",".join(entry.names)
        + ": "
        + "\n    ".join([entry.lines[0], *(line or _BLANK for line in entry.lines[1:])])
    )


def _written_for_numpy(entry: Entry) -> str:
    """In this style the first line is the type, but people also start the text there."""
    first = _BRACKETED.sub("", entry.lines[0]).partition(",")[0]
    is_type = _NUMPY_TYPE.fullmatch(first) and not first.endswith((".", "。"))
    return ",".join(entry.names) + " : " + "\n    ".join(entry.lines if is_type else ["", *entry.lines])


def _unwrapped(text: str) -> str:
    """The lines joined, with paragraphs and list items kept apart."""
    if "\n" in text:
        lines = map(str.strip, text.split("\n"))
        text = _WRAP.sub(" ", "\n".join("" if line == _BLANK else line for line in lines).strip())
    late = text[:1] == "(" and _LATE_TYPE.match(text)  # `size: (int): text`
    return text[late.end() :] if late else text
