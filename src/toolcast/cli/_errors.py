"""How a user hears of a mistake: a message and their own frames, never ours."""

import logging
import sysconfig
import traceback
from pathlib import Path

import click

import toolcast
import toolcast_adapters
from toolcast._introspect.injection import MissingDeps
from toolcast.cli._streams import say, visible


class Mistake(click.ClickException):
    """Wrong usage, or something that does not load. The user sees the message, and the status is 2."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(visible(message))


def is_library(file: str | Path) -> bool:
    """Whether a file belongs to Python, toolcast or an installed package, and so not to the user."""
    path = Path(file)
    homes = [sysconfig.get_path("stdlib"), *toolcast.__path__, *toolcast_adapters.__path__]
    return any(map(path.is_relative_to, homes)) or not {"site-packages", "dist-packages"}.isdisjoint(
        path.parts
    )


def shown_path(file: str | Path) -> str:
    """A path, from the current folder if it is inside that."""
    path = Path(file)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def explain(error: BaseException) -> str:
    """An exception, with the lines of the user's code that led to it, and its cause."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not (frame.filename.startswith("<") or is_library(frame.filename))]
    places = [(frame.filename, frame.lineno, frame.line) for frame in own[-8:]]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1, (error.text or "").strip()))
        text = error.msg
    if not isinstance(error, toolcast.DefinitionError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    lines = [
        text,
        *(f"  at {shown_path(file)}:{line}: {code}".removesuffix(": ") for file, line, code in places),
    ]
    if isinstance(error, BaseExceptionGroup):
        lines += map(explain, error.exceptions)
    elif error.__cause__ and error.__cause__ is not error and not error.__cause__.__cause__:
        lines.append(f"Caused by {explain(error.__cause__)}")
    return "\n".join(lines)


class _Reporter(logging.Handler):
    def __init__(self, cause_only: bool) -> None:
        super().__init__()
        self._cause_only = cause_only

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if not (error and self._cause_only):
            say(record.getMessage())
        if isinstance(error, MissingDeps):
            say(f"Error: {str(error).removesuffix(': pass deps=')}. Use --deps module:name.")
        elif error:
            say(explain(error))


def report_failures(*, cause_only: bool = False) -> None:
    """Show on standard error what the pipeline logs about a failed call.

    Args:
        cause_only: Leave out the sentence that the result has too.
    """
    logger = logging.getLogger("toolcast")
    logger.addHandler(_Reporter(cause_only))
    logger.propagate = False
