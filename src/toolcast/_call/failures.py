"""Which exceptions become an error result, and which go on to the caller."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from toolcast._call import messages
from toolcast._call.caller import Passthrough
from toolcast._call.concurrency import is_being_cancelled, is_cancellation
from toolcast._call.crash_log import Sent, log_crash
from toolcast._call.messages import Stage
from toolcast._call.outcome import Failure
from toolcast._render.errors import NoJsonForm, TooLarge

if TYPE_CHECKING:
    from toolcast._call.call import Call


class Pause(Exception):
    """Raise this in the `ask` of `Host.call`, and catch it around that, to stop and put a question to a person.

    Attributes:
        call: The call to ask about.
    """

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.call = call


class ProviderFailed(Exception):
    """A dependency failed to open or to close. It pickles, since that may happen in another process."""

    def __init__(self, error: BaseException, stage: Stage) -> None:
        super().__init__(error, stage)
        self.error, self.stage = error, stage


def result_for(error: BaseException, call: Call, passthrough: Passthrough, stage: Stage) -> Failure:
    """The result for an exception. The framework's control flow and a cancellation are raised again.

    Call this after the `except` block, where `sys.exception()` is what the caller is handling, if anything.
    """
    plan, sent = call._plan, Sent(call._sent, call._plan.reader, call._own_view)
    if isinstance(error, ProviderFailed):
        stage = error.stage
        error = error.error
    if isinstance(error, (Pause, *passthrough)):
        raise error
    if (cancellation := _cancellation_behind(error)) and is_being_cancelled():
        if cancellation is not error:
            log_crash(f"{plan.name} failed while it was being cancelled", error, sent)
        raise cancellation
    # With nobody cancelling us, a cancellation is a crash: the tool awaited a task that someone else cancelled.
    if not isinstance(error, (Exception, SystemExit)) and cancellation is not error:
        raise error
    rolled_back = plan.dependencies is not None and any(step.yields for step in plan.dependencies.steps)
    if isinstance(error, TooLarge):
        return messages.too_large(plan.name, rolled_back=rolled_back)
    if isinstance(error, NoJsonForm):
        return messages.no_json_form(plan.name, error.__cause__ or error, sent, rolled_back=rolled_back)
    return messages.failed(plan.name, error, stage, sent)


def _cancellation_behind(error: BaseException | None) -> BaseException | None:
    """This cancellation, or the one that clean-up code was handling when it raised this."""
    seen, todo = {id(sys.exception())}, [error]
    for each in todo:
        if each is not None and id(each) not in seen:
            if is_cancellation(each):
                return each
            seen.add(id(each))
            todo += [each.__context__, *(each.exceptions if isinstance(each, BaseExceptionGroup) else ())]
    return None
