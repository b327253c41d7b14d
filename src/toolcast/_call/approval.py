"""The gate: the one place that decides whether a call that may need approval runs."""

from __future__ import annotations

import contextlib
import inspect
import threading
from collections import OrderedDict, deque

from pydantic_core import from_json

from toolcast._arguments.parse import as_text
from toolcast._arguments.reader import Values
from toolcast._call import messages
from toolcast._call.call import Call, digest
from toolcast._call.caller import Answer, Caller
from toolcast._call.concurrency import in_thread
from toolcast._call.failures import Pause
from toolcast._call.outcome import Failure
from toolcast._context import Context
from toolcast._introspect.callables import is_async

_MAX_OPEN_QUESTIONS = 100_000
_MAX_KEPT_VALUES = 1024  # Of older questions only the fingerprint is kept.
_MAX_ASKERS = 8  # Of one call id with the same arguments.
_MAX_KEPT_BYTES = 64 << 10  # Of larger arguments only the fingerprint is kept.


async def refusal_of(call: Call, caller: Caller) -> Failure | None:
    """Why the call may not run, or None if it may. An answer is final: the predicate is not asked again."""
    name = call._plan.name
    if caller.answer is Answer.NOT_ASKED:
        if not await call.needs_approval():
            return None
        if caller.ask is None:
            return messages.not_approved(name, asked=False)
        approved = await _ask(call, caller)
    else:
        approved = caller.answer is Answer.APPROVED
    shown_before = caller.questions.close(call) if caller.questions else {}
    if not approved:
        return messages.not_approved(name, asked=True)
    if caller.answer is Answer.NOT_ASKED and caller.fingerprint is None:
        shown_before = {}  # `ask` has just been shown these very values.
    if not _use_values_that_were_shown(call, shown_before, caller.fingerprint):
        return messages.changed_since_approval(name)
    for each in (call.context, *(call._hidden or {}).values()):  # A subclass of `Context` is a copy.
        if isinstance(each, Context):
            each._approved = True
    return None


async def _ask(call: Call, caller: Caller) -> bool:
    assert caller.ask is not None
    ask, question = caller.ask, call._fresh()
    try:
        # A sync callback may wait for a person, so it gets a thread.
        verdict = ask(question) if is_async(ask) else await in_thread(ask, question)
        return (await verdict if inspect.isawaitable(verdict) else verdict) is True
    except BaseException as error:
        if caller.questions is not None and isinstance(error, (Pause, *caller.passthrough)):
            caller.questions.open(call)
        raise


def _use_values_that_were_shown(call: Call, shown: dict[str, Values | None], fingerprint: str | None) -> bool:
    """A validator that reads the clock or a price gives other values after a pause. Those must not run."""
    if fingerprint is None:
        # With several, two runs gave a call the same id, and the answer could be either's.
        if len(shown) != 1:
            return not shown
        [fingerprint] = shown
    own, _, real = fingerprint.partition(".")
    call.context._real_fingerprint = real or None  # The tool that this one stands for checks that part.
    if call.fingerprint.partition(".")[0] == own:
        return True
    if (values := shown.get(fingerprint)) is not None:
        call._values = values
    return values is not None


class OpenQuestions:
    """The values of the calls that a person has been shown, while their framework is paused."""

    def __init__(self) -> None:
        self._shown: OrderedDict[str, dict[str, Values | None]] = OrderedDict()
        self._with_values: deque[dict[str, Values | None]] = deque()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._shown)

    def open(self, call: Call) -> None:
        key, fingerprint = _key(call), call.fingerprint
        values = call._values if len(as_text(call._sent)) <= _MAX_KEPT_BYTES else None
        with self._lock:
            shown = self._shown.setdefault(key, {})
            shown[fingerprint] = values
            if len(shown) > _MAX_ASKERS:
                del shown[next(iter(shown))]
            if len(self._shown) > _MAX_OPEN_QUESTIONS:
                self._shown.popitem(last=False)
            self._with_values.append(shown)
            if len(self._with_values) > _MAX_KEPT_VALUES:
                oldest = self._with_values.popleft()
                oldest.update(dict.fromkeys(oldest))

    def close(self, call: Call) -> dict[str, Values | None]:
        """What was shown for this call, by fingerprint."""
        key = _key(call)
        with self._lock:
            kept = self._shown.pop(key, {})
            shown = dict(kept)
            kept.clear()
        return shown


def _key(call: Call) -> str:
    sent: object = (text := as_text(call._sent))
    with contextlib.suppress(ValueError):
        sent = from_json(text)  # A framework may hand over text before its pause, and a dict after it.
    return digest([call._plan.name, call.context.call_id, sent])
