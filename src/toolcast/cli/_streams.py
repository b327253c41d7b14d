"""Keeps standard output for results, and keeps users' text from acting on a terminal."""

from __future__ import annotations

import json
import os
import re
import sys
import textwrap
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console

# Control characters but tab and newline, line separators, direction overrides and lone surrogates.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Text that a terminal shows and does not obey. The escapes are JSON's, so JSON stays valid."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """`visible`, for text that must not pass for a second line of a report."""
    return visible(text).replace("\n", "\\n")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def as_json(data: Any) -> str:
    """JSON for people and for version control."""
    return json.dumps(data, indent=2, ensure_ascii=False)


def say(text: str) -> None:
    """Tell the user something that is not a result."""
    print(visible(text), file=sys.stderr, flush=True)


def claim_output() -> TextIO:
    """The real standard output. All else that is written there goes to standard error from now on.

    The descriptor itself is moved, for C code and child processes, and is never moved back, for exit handlers.
    """
    results = open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace", newline="\n")  # noqa: SIM115
    os.dup2(2, 1)
    # The old object still takes descriptor 1 for what it was, and would seek in a pipe as if in a file.
    moved = open(1, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    sys.stdout = sys.__stdout__ = moved  # type: ignore[misc]
    return results


def claim_input() -> TextIO:
    """The real standard input. Any other reader finds it empty from now on."""
    requests = open(os.dup(0), encoding="utf-8", errors="replace")  # noqa: SIM115
    with open(os.devnull, "rb") as empty:
        os.dup2(empty.fileno(), 0)
    return requests


def emit(results: TextIO, text: str) -> None:
    """Write a result and a newline: exact to a pipe or a file, `visible` to a terminal."""
    print(visible(text) if results.isatty() else text, file=results, flush=True)


def emit_line(results: TextIO, text: str, indent: int) -> None:
    """Write one line of a report. On a terminal it is wrapped between words, with the rest indented."""
    text = one_line(text)
    if results.isatty() and (width := os.get_terminal_size(results.fileno()).columns) > 2 * indent:
        text = textwrap.fill(
            text, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
        )
    emit(results, text)


def console(file: TextIO, **settings: Any) -> Console:
    """A rich console that reads no markup in what it prints."""
    from rich.console import Console

    return Console(file=file, markup=False, emoji=False, highlight=False, **settings)
