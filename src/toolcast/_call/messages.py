"""Every sentence that toolcast itself says to a model when a call fails."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from pydantic_core import ValidationError

from toolcast._arguments.parse import Refused
from toolcast._call.outcome import Failure, Status
from toolcast._frameworks import message_for_model
from toolcast._jsonschema.walk import show_path
from toolcast._render.errors import MAX_RESULT_BYTES
from toolcast._result import encodable

if TYPE_CHECKING:
    from toolcast._call.crash_log import Sent

MAX_ERROR_CHARACTERS = 2000


class ToolError(Exception):
    """Raise this in a tool to tell the model what went wrong.

    The message goes to the model as an error result, the run goes on, and nothing is logged.
    """

    @classmethod
    def invalid(
        cls, tool_name: str, error: ValidationError, schema: dict[str, Any] | None = None
    ) -> ToolError:
        """Word the failure of a pydantic validation that a tool does itself, like any other bad call.

        With the tool's input `schema`, a message that might quote a secret field is left out.
        """
        from toolcast._arguments.explain import explain_unseen, faults_of
        from toolcast._jsonschema.refs import Document

        return cls(
            invalid_arguments(tool_name, explain_unseen(faults_of(error), Document(schema or {}))).text
        )


def _error(status: Status, text: str, exception: BaseException | None = None) -> Failure:
    return Failure(status, encodable(text), exception)


def shorten(text: str, length: int) -> str:
    text = text if len(text) <= length else f"{text[: length // 2]}...{text[-length // 2 + 3 :]}"
    return text if text.isprintable() else repr(text)[1:-1][:length]


def invalid_arguments(name: str, refusal: Refused) -> Failure:
    text, shown = f"Invalid arguments for {name}; it did not run.", 0
    for path, problem in refusal.problems:
        line = f"\n- {shorten(show_path(path), 120) or 'arguments'}: {shorten(problem, 600)}"
        if len(text) + len(line) > MAX_ERROR_CHARACTERS - 40:
            break
        text, shown = text + line, shown + 1
    return _error("invalid", f"{text}\n(There are more problems.)" if refusal.total > shown else text)


def unknown_tool(name: object, names: Iterable[str]) -> Failure:
    from toolcast._arguments.explain import nearest

    return _error("unknown", f"Unknown tool {shorten(str(name), 80)}. {nearest(str(name), names)}".strip())


def disabled(name: str) -> Failure:
    return _error("disabled", f"{name} is not available now; it did not run.")


def not_approved(name: str, *, asked: bool) -> Failure:
    if asked:
        return _error("refused", f"The call to {name} was not approved; it did not run.")
    return _error(
        "refused", f"{name} needs approval, and there is no way to ask for it here; it did not run."
    )


def changed_since_approval(name: str) -> Failure:
    return _error(
        "refused", f"{name} did not run: its arguments now have other values than those that were approved."
    )


def timed_out(name: str, seconds: float, *, started: bool, stopped: bool) -> Failure:
    if not started:
        outcome = "while waiting for its turn; it did not run."
    elif stopped:
        outcome = (
            "and was cancelled. Work that it had begun may still take effect; check before you call it again."
        )
    else:
        outcome = "and could not be stopped, so the outcome is unknown. Check before you call it again."
    return _error(
        "timed_out", f"{name} timed out after {seconds:g} s {outcome}", TimeoutError(f"{name} timed out")
    )


def too_large(name: str, *, rolled_back: bool = False) -> Failure:
    limit = f"is over the limit of {MAX_RESULT_BYTES >> 20} MiB"
    return _error("crashed", f"{_ran_but(name, limit, rolled_back)}. Ask for less.")


def no_json_form(name: str, error: BaseException, sent: Sent, *, rolled_back: bool) -> Failure:
    return _logged(_ran_but(name, "has no JSON form", rolled_back), error, sent)


def _ran_but(name: str, fault: str, rolled_back: bool) -> str:
    return (
        f"{name} did run, but its result {fault}"
        + rolled_back * ", so any transaction of its was rolled back"
    )


def text_for_model(error: BaseException) -> str | None:
    """The message of an exception that is meant for the model."""
    cause = _without_groups(error)
    return str(cause) if isinstance(cause, ToolError) else message_for_model(cause)


def _without_groups(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:  # From a task group.
        error = error.exceptions[0]
    return error


Stage: TypeAlias = Literal["before", "running", "closing"]
_INTERNAL_ERROR: dict[Stage, str] = {
    "before": "{} did not run, because of an internal error",
    "running": "{} failed with an internal error",
    "closing": "{} failed with an internal error as it was finishing, so its changes may not have been saved",
}


def failed(name: str, error: BaseException, stage: Stage, sent: Sent | None = None) -> Failure:
    """The result for an exception. Only one that is meant for the model shows its text."""
    if isinstance(error, Refused):
        return invalid_arguments(name, error)
    if (text := text_for_model(error)) is None:
        return _logged(_INTERNAL_ERROR[stage].format(name), error, sent)
    if len(text) > MAX_RESULT_BYTES:
        return too_large(name)
    return _error("error", text.strip() or f"{name} failed.", _without_groups(error))


def _logged(sentence: str, error: BaseException, sent: Sent | None) -> Failure:
    from toolcast._call.crash_log import log_crash

    text = f"{sentence} (id {os.urandom(4).hex()})."
    log_crash(text, error, sent)
    return _error("crashed", text, error)
