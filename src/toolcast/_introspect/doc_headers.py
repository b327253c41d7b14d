"""Recognises the line that starts a section of a docstring, such as `Args:` or `## Returns`."""

import re
from typing import Literal

Kind = Literal[
    "parameters",
    "attributes",  # Parameters, in the docstring of a class.
    "maybe",  # Parameters, if a real parameter's entry comes first under it.
    "examples",
    "other",
]

_LINE = re.compile(r"(?:#+ *)?[*_]{0,2}([^\W_]++(?: [^\W_]++)?)[*_]{0,2} *(?:$|[:：]+[*_]{0,2} *(.*))")
_PARAMETERS = [
    qualifier + word
    for qualifier in ("", "keyword ", "other ", "optional ", "required ", "positional ", "input ")
    for word in ("arg", "args", "argument", "arguments", "params", "parameters")
]
_TITLES: dict[Kind, tuple[str, ...]] = {
    "parameters": (*_PARAMETERS, "kwargs"),
    "attributes": ("attributes", "fields"),
    "maybe": (
        "input", "inputs", "options", "param", "parameter", "paramètres", "parámetros", "parâmetros",
        "argumentos", "argumente", "параметры", "аргументы", "参数", "參數", "引数", "매개변수",
    ),
    "examples": ("example", "examples", "usage"),
    "other": (
        "return", "returns", "yield", "yields", "raise", "raises", "note", "notes", "warning", "warnings",
        "see also", "reference", "references", "todo", "important", "tip", "tips",
    ),
}  # fmt: skip
_KINDS = {title: kind for kind, titles in _TITLES.items() for title in titles}


class Header:
    """`rest` is what follows the colon on the same line."""

    __slots__ = ("kind", "rest")

    def __init__(self, kind: Kind, rest: str | None) -> None:
        self.kind, self.rest = kind, rest


def header_of(line: str) -> Header | None:
    """The header that a stripped line is, if it is one."""
    found = _LINE.match(line)
    kind = found and _KINDS.get(found[1].lower())
    return Header(kind, found[2]) if found and kind else None
