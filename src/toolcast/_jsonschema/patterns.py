r"""Regular expressions in JSON Schema's own flavour: ECMA-262 with the `u` flag.

Real schemas hold patterns written for Python, Java, Go or JavaScript without that flag, such as `[\w-.]`,
`\d{3}\-\d{4}` or `(?i)^yes\Z`. One of them makes a strict reader refuse the whole list of tools.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any

_ESCAPE = (
    r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|[pP]\{[\w=]+\}|[ux]\{[0-9a-fA-F]+\}|[pPc][A-Za-z]|k<\w+>"
    r"|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|\d+|.)"
)
_POSIX_NAME = r"\[:[a-z]+:\]"
# To most engines, a `]` that comes first in a class is one of its characters. JavaScript has `[^]` for "anything".
_CLASS = rf"\[(?:\^(?:\](?=[^\[]*\]))?|\])?(?:{_POSIX_NAME}|\\.|[^\]\\])*\]"
_GROUP = r"\((?:\?(?:[:=!>]|<[=!]|P?<\w+>|P=\w+\)|[a-z]+[:)]))?"
_QUANTIFIER = r"(?:[*+?]|\{\d+(?:,\d*)?\}|\{,\d+\})[?+]?"
_TOKEN = (
    rf"(?s)(?P<escape>{_ESCAPE})|(?P<set>{_CLASS})|(?P<open>{_GROUP})|(?P<repeat>{_QUANTIFIER})|(?P<other>.)"
)
_CLASS_ITEM = rf"(?s){_POSIX_NAME}|{_ESCAPE}|."

_SYNTAX = "^$\\.*+?()[]{}|/"
_CONTROLS = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "0": 0}
_FOREIGN_CONTROLS = {"a": 7, "e": 27}
_ASSERTIONS = {r"\A": "^", r"\Z": "$", r"\z": "$", r"\b": r"\b", r"\B": r"\B"}
_POSIX = {
    "alnum": "A-Za-z0-9", "alpha": "A-Za-z", "ascii": r"\x00-\x7F", "blank": r" \t", "cntrl": r"\x00-\x1F\x7F",
    "digit": "0-9", "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~", "space": r"\s",
    "upper": "A-Z", "word": r"\w", "xdigit": "0-9A-Fa-f",
}  # fmt: skip
_SCRIPT = "Arabic|Armenian|Cyrillic|Devanagari|Georgian|Greek|Han|Hangul|Hebrew|Hiragana|Katakana|Latin|Thai"
_PROPERTY = (
    rf"(?:Script|Script_Extensions|sc|scx)=(?:{_SCRIPT})|(?:gc=|General_Category=)?(?:L[ultmoC]?|M[nce]?|N[dlo]?"
    r"|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfson]?|(?:Uppercase_|Lowercase_)?Letter|(?:Decimal_)?Number|Mark|Punctuation"
    r"|Symbol|Separator|Control)|Any|ASCII|Alpha(?:betic)?|(?:Upper|Lower)(?:case)?|White_Space|Hex_Digit|Emoji"
    r"|Emoji_Presentation|Extended_Pictographic|X?ID_(?:Start|Continue)"
)


class _Untranslatable(Exception):
    pass


def tokens(pattern: str) -> list[tuple[str, str]]:
    """A pattern's parts, each with its kind: `escape`, `set`, `open`, `repeat` or `other`."""
    return [(str(match.lastgroup), match[0]) for match in re.finditer(_TOKEN, pattern)]


def class_items(text: str) -> tuple[bool, list[str]]:
    """Whether a character class is negated, and its characters and escapes."""
    negated = text.startswith("[^")
    return negated, re.findall(_CLASS_ITEM, text[1 + negated : -1])


@functools.lru_cache(maxsize=1024)
def ecma_pattern(pattern: str) -> str | None:
    """A pattern as valid ECMA-262 with the `u` flag, which is how JSON Schema validators read it.

    Returns:
        What its author meant, changed as little as possible. None if it is broken, or uses
        something for which no spelling is known here.
    """
    try:
        return "".join(_Translator().translate(tokens(pattern)))
    except (_Untranslatable, ValueError):
        return None


def matches(pattern: str, text: str) -> bool:
    """Whether a schema's pattern is found in the text. Python's own engine could take exponential time."""
    validator = _validator(pattern)
    return validator is None or bool(validator.is_valid(text))


@functools.lru_cache(maxsize=256)
def _validator(pattern: str) -> Any:
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for({"pattern": ecma_pattern(pattern) or pattern})
    except ValueError:
        return None


class _Translator:
    def __init__(self) -> None:
        # Each open group's opening, and the flags inside it.
        self._groups: list[tuple[str, str]] = [("", "")]
        self._names: list[str] = []  # Of the capturing groups.
        self._references: list[str] = []
        self._can_repeat = False

    def translate(self, parts: list[tuple[str, str]]) -> Iterator[str]:
        has_nested_set = False
        for kind, text in parts:
            if text == "]" and has_nested_set:  # `[a-z&&[^b]]`: Java's and Rust's operations on classes.
                raise _Untranslatable
            has_nested_set |= kind == "set" and "[" in class_items(text)[1]
            yield self._translate(kind, text)
        known = {*self._names, *map(str, range(1, len(self._names) + 1))}
        if len(self._groups) > 1 or not known.issuperset(self._references):
            raise _Untranslatable

    def _translate(self, kind: str, text: str) -> str:
        flags = self._groups[-1][1]
        could_repeat, self._can_repeat = self._can_repeat, True
        if kind == "repeat":
            self._can_repeat = False
            return _quantifier(text, could_repeat)
        if kind == "set":
            return _character_class(text, ignore_case="i" in flags)
        if kind == "open":
            return self._open(text)
        if text == ")":
            if len(self._groups) == 1:
                raise _Untranslatable
            self._can_repeat = not self._groups.pop()[0].endswith(("=", "!"))
            return text
        if text in ("^", "$", "|") or text in _ASSERTIONS:
            self._can_repeat = False
            by_line = {"^": r"(?<![^\n])", "$": r"(?![^\n])"} if "m" in flags else {}
            return by_line.get(text) or _ASSERTIONS.get(text, text)
        if text == ".":
            return r"[\s\S]" if "s" in flags else text
        if reference := re.fullmatch(r"\\(?:([1-9]\d*)|k<(\w+)>)", text):
            self._references.append(reference[1] or reference[2])
            return text
        if text in ("[", "\\"):
            raise _Untranslatable
        return _single(text, ignore_case="i" in flags)

    def _open(self, text: str) -> str:
        opening, flags = self._groups[-1]
        self._can_repeat = False
        if text.startswith("(?P="):
            return self._translate("escape", rf"\k<{text[4:-1]}>")
        if added := re.fullmatch(r"\(\?([a-z]+)([:)])", text):
            if not set(added[1]) <= set("imsu"):
                raise _Untranslatable
            flags, text = flags + added[1], "(?:"
            if added[2] == ")":
                self._groups[-1] = opening, flags
                return ""
        text = text.replace("(?P<", "(?<")
        name = text[3:-1]
        if text == "(?>" or (name and (name in self._names or name[0].isdigit())):
            raise _Untranslatable
        if text == "(" or text.endswith(">"):
            self._names.append(name)
        self._groups.append((text, flags))
        return text


def _quantifier(text: str, has_subject: bool) -> str:
    counts = [*map(int, re.findall(r"\d+", text))]
    is_possessive = len(text) > 1 and text.endswith("+")
    if not has_subject or is_possessive or counts != sorted(counts):
        raise _Untranslatable
    return text.replace("{,", "{0,")


def _single(text: str, *, ignore_case: bool) -> str:
    """A character or an escape, outside a class."""
    if (code := code_point(text)) is None:
        members = _named_set(text.replace(r"\P", r"\p"))
        if members.startswith((r"\p", r"\P")) or members == text:
            return _named_set(text)
        return f"[^{members}]" if text[1] == "P" else f"[{members}]"
    if ignore_case and (others := _other_cases(code, code)):
        return f"[{_character(text, code)}{others}]"
    return f"\\{text}" if text in "{}]" else "-" if text == r"\-" else _character(text, code)


def _character_class(text: str, *, ignore_case: bool) -> str:
    negated, items = class_items(text)
    codes = [8 if item == r"\b" else code_point(item) for item in items]
    written, at = [], 0
    while at < len(items):
        first = last = codes[at]
        if first is None:
            written.append(_named_set(items[at]))
        elif at + 2 < len(items) and items[at + 1] == "-" and (end := codes[at + 2]) is not None:
            if (last := end) < first:
                raise _Untranslatable
            written.append(f"{_character(items[at], first)}-{_character(items[at + 2], last)}")
            at += 2
        elif items[at] == "-" and 0 < at < len(items) - 1 and None in (codes[at - 1], codes[at + 1]):
            written.append(r"\-")  # No range starts or ends at `\w`, so this is a hyphen.
        else:
            written.append(_character(items[at], first))
        if ignore_case and first is not None and last is not None:
            written.insert(len(written) - 1, _other_cases(first, last))
        at += 1
    return f"[{'^' * negated}{''.join(written)}]"


def code_point(text: str) -> int | None:
    """The one character that a literal or an escape stands for. None for a set, such as a digit's."""
    if len(text) == 1:
        return ord(text)
    if text.startswith("[:") or text[1] in "dDsSwWpP":
        return None
    if len(text) == 2 and not (text[1].isascii() and text[1].isalnum()):
        return ord(text[1])
    if (control := (_CONTROLS | _FOREIGN_CONTROLS).get(text[1:])) is not None:
        return control
    if text[1] == "c" and len(text) == 3:
        return ord(text[2]) % 32
    if text[1] == "0":
        return int(text[1:], 8)
    if text[1] not in "uUx":
        raise _Untranslatable
    units = [int(digits.removeprefix("{").removesuffix("}"), 16) for digits in text[2:].split(r"\u")]
    return (
        ord(chr(units[0])) if len(units) == 1 else 0x10000 + ((units[0] & 0x3FF) << 10) + (units[1] & 0x3FF)
    )


def _character(text: str, code: int) -> str:
    """One character, as it was written if that is valid inside a class."""
    if len(text) == 1:
        # To Rust's and Java's engines, `[` opens a class within.
        return f"\\{text}" if text in "[]" else text
    if text[1] in f"{_SYNTAX}-bcutnvfr" or text == r"\0" or (text[1] == "x" and "{" not in text):
        return text
    if len(text) == 2 and code == ord(text[1]):
        return text[1]
    return rf"\u{code:04X}" if code <= 0xFFFF else chr(code)


def _named_set(text: str) -> str:
    """A set that has a name, as it is written inside a class."""
    if len(text) == 2 and text[1] not in "pP":
        return text
    name = text[2:].strip("{}:]").removeprefix("Is")
    if not text.startswith("[") and re.fullmatch(_PROPERTY, name):
        return f"{text[:2]}{{{name}}}"
    if re.fullmatch(_SCRIPT, name):
        return f"{text[:2]}{{Script={name}}}"
    if name.lower() not in _POSIX or text.startswith(r"\P"):
        raise _Untranslatable
    return _POSIX[name.lower()]


def _other_cases(first: int, last: int) -> str:
    """The letters that differ only in case from those of a range."""
    if last - first > 255:
        raise _Untranslatable
    others = (chr(code).swapcase() for code in range(first, last + 1))
    letters = "".join(other for other in others if len(other) == 1 and not first <= ord(other) <= last)
    is_run = len(letters) > 2 and all(
        ord(letter) == ord(letters[0]) + at for at, letter in enumerate(letters)
    )
    return f"{letters[0]}-{letters[-1]}" if is_run else letters
