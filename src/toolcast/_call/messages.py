"""Every sentence that toolcast itself says to a model when a call fails."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic_core import ValidationError

from toolcast._arguments.explain import explain_unseen, faults_of, nearest
from toolcast._arguments.parse import Refused
from toolcast._errors import ToolError
from toolcast._frameworks import lineage
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema, show_path
from toolcast._render.collect import MAX_RESULT_BYTES
from toolcast._result import Result

if TYPE_CHECKING:
    import logging

MAX_ERROR_CHARACTERS = 2000
# Frameworks' own ways to say "tell the model this".
_MEANT_FOR_MODEL = {
    ("pydantic_ai", "ModelRetry"),
    ("pydantic_ai", "ToolFailed"),
    ("langchain_core", "ToolException"),
    ("mcp", "ToolError"),
    ("fastmcp", "ToolError"),
}


def logger() -> logging.Logger:
    import logging

    return logging.getLogger("toolcast")


def _error(text: str, exception: BaseException | None = None) -> Result:
    text = text if text.isascii() else text.encode(errors="backslashreplace").decode()
    return Result(text, True, None, exception)


def shorten(text: str, length: int) -> str:
    text = text if len(text) <= length else f"{text[: length // 2]}...{text[-length // 2 + 3 :]}"
    return text if text.isprintable() else repr(text)[1:-1][:length]


def refused(name: str, refusal: Refused) -> Result:
    text, shown = f"Invalid arguments for {name}; it did not run.", 0
    for path, problem in refusal.problems:
        line = f"\n- {shorten(show_path(path), 120) or 'arguments'}: {shorten(problem, 600)}"
        if len(text) + len(line) > MAX_ERROR_CHARACTERS - 40:
            break
        text, shown = text + line, shown + 1
    return _error(f"{text}\n(There are more problems.)" if refusal.total > shown else text)


def invalid(name: str, error: ValidationError, schema: Schema) -> Result:
    return refused(name, explain_unseen(faults_of(error), Document(schema)))


def unknown_tool(name: object, names: Iterable[str]) -> Result:
    return _error(f"Unknown tool {shorten(str(name), 80)}. {nearest(str(name), names)}".strip())


def disabled(name: str) -> Result:
    return _error(f"{name} is not available now; it did not run.")


def not_approved(name: str, *, asked: bool) -> Result:
    if asked:
        return _error(f"The call to {name} was not approved; it did not run.")
    return _error(f"{name} needs approval, and there is no way to ask for it here; it did not run.")


def timed_out(name: str, seconds: float, *, started: bool, stopped: bool) -> Result:
    if not started:
        outcome = "while waiting for its turn; it did not run."
    elif stopped:
        outcome = (
            "and was cancelled. Work that it had begun may still take effect; check before you call it again."
        )
    else:
        outcome = "and could not be stopped, so the outcome is unknown. Check before you call it again."
    return _error(f"{name} timed out after {seconds:g} s {outcome}", TimeoutError(f"{name} timed out"))


def too_large(name: str, limit: int) -> Result:
    return _error(f"{name} did run, but its result is over the limit of {limit >> 20} MiB. Ask for less.")


def unreadable(name: str, error: BaseException) -> Result:
    return _logged(f"{name} did run, but its result has no JSON form", error)


def failed(name: str, error: BaseException, *, started: bool) -> Result:
    """The result for an exception. Only one that is meant for the model shows its text."""
    if isinstance(error, Refused):
        return refused(name, error)
    cause = error
    while isinstance(cause, BaseExceptionGroup) and len(cause.exceptions) == 1:  # From a task group.
        cause = cause.exceptions[0]
    if isinstance(cause, ToolError) or not _MEANT_FOR_MODEL.isdisjoint(lineage(type(cause))):
        message = str(cause).strip() or f"{name} failed."
        return (
            _error(message, cause) if len(message) <= MAX_RESULT_BYTES else too_large(name, MAX_RESULT_BYTES)
        )
    if started:
        return _logged(f"{name} failed with an internal error", error)
    return _logged(f"{name} did not run, because of an internal error", error)


def _logged(sentence: str, error: BaseException) -> Result:
    text = f"{sentence} (id {os.urandom(4).hex()})."
    logger().error("%s", text, exc_info=error)
    return _error(text, error)
