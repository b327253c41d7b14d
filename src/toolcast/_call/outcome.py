"""How an attempted call ended."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from toolcast._context import Context
from toolcast._result import Result

if TYPE_CHECKING:
    from toolcast._call.call import Call
    from toolcast._call.caller import Layers

Status: TypeAlias = Literal[
    "ok", "error", "crashed", "timed_out", "invalid", "unknown", "disabled", "refused", "cancelled"
]


class Outcome(NamedTuple):
    """What an observer is told about one attempted call. It prints without secrets.

    Attributes:
        status: `ok`, `error` (a `ToolError`), `crashed`, `timed_out`, `invalid`, `unknown`, `disabled`,
            `refused` or `cancelled`.
        name: The tool's name. For `unknown`, it is whatever the model sent.
        context: The call's deps, id and native context.
        call: The validated call, if it got that far.
        result: What the model is told. None for `cancelled`.
        duration: In seconds, any wait for `approve` included.
    """

    status: Status
    name: str
    context: Context[Any]
    call: Call | None
    result: Result | None
    duration: float


Observer: TypeAlias = Callable[[Outcome], object]
"""A sync or async callback that sees how each attempted call ended."""


class Failure(Result):
    """An error result of toolcast's own, which knows why the call failed.

    Attributes:
        status: For observers.
        attempt: The name, context and layers of a call that failed before it became a `Call`.
    """

    __slots__ = ("attempt", "status")

    def __init__(self, status: Status, text: str, exception: BaseException | None = None) -> None:
        super().__init__(text, True, None, exception)
        self.status = status
        self.attempt: tuple[str, Context[Any], Layers] | None = None


def status_of(result: Result) -> Status:
    if isinstance(result, Failure):
        return result.status
    return "error" if result.is_error else "ok"
