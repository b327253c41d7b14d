"""Asks with an `InputRequiredEvent`, and ties each answer to one call.

`ctx.wait_for_event` is not enough for that. LlamaIndex enters the tool again for every answer that fits its
waiter, and keeps only the last. A waiter from a saved context fits any answer, and has little left but its id.
So the id holds the question's ticket and fingerprint, and the answer is looked up in the run's log of events.
"""

from typing import Any, NoReturn
from weakref import WeakKeyDictionary

from workflows import Context
from workflows.events import Event, HumanResponseEvent, InputRequiredEvent
from workflows.runtime.types.plugin import as_snapshottable_adapter
from workflows.runtime.types.results import (
    AddWaiter,
    DeleteWaiter,
    StepWorkerStateContextVar,
    WaitingForEvent,
)

from toolcast import Call, Result
from toolcast.adapting import Host
from toolcast_adapters._shared.approval_tickets import question_about, resume
from toolcast_adapters._shared.replies import is_yes

_ANSWERED: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # The calls of each run, by its store.


async def call_with_approval(host: Host, name: str, arguments: Any, about: dict[str, Any]) -> Result:
    """`host.call`, which raises `WaitingForEvent` until a person has answered about this very call."""
    if (step := StepWorkerStateContextVar.get(None)) is None:
        return await host.call(name, arguments, **about)
    context: Context = about["native"]
    # Providers repeat call ids, but each tool call is a work item of its own.
    this_call = f"toolcast-approval {step.state.work_item_id} {name} "
    answered = _ANSWERED.setdefault(context.store, set())
    if this_call in answered:  # To return would give the call a second result.
        _wait(f"{this_call}never never", "never")

    async def ask(call: Call) -> NoReturn:
        question = question_about(call)
        question.update(prefix=f"Run {call}? ", call_id=about["call_id"])
        event = InputRequiredEvent(**question)
        _wait(f"{this_call}{question['ticket']} {question['fingerprint']}", question["ticket"], event)

    waiter = next(
        (each for each in step.state.collected_waiters if each.waiter_id.startswith(this_call)), None
    )
    if waiter is None:
        return await host.call(name, arguments, ask=ask, **about)
    ticket, fingerprint = waiter.waiter_id.removeprefix(this_call).split()
    if (reply := _first_answer(context, ticket, waiter.resolved_event)) is None:
        _wait(waiter.waiter_id, ticket)
    answered.add(this_call)
    step.returns.return_values.append(DeleteWaiter(waiter_id=waiter.waiter_id))
    question, approved = {"ticket": ticket, "fingerprint": fingerprint}, is_yes(reply.get("response"))
    try:
        return await resume(
            host, name, arguments, question, approved, enters_again_after=(WaitingForEvent,), **about
        )
    except WaitingForEvent:  # The tool asks a question of its own.
        answered.discard(this_call)
        raise


def _first_answer(context: Context, ticket: str, last: Event | None) -> Event | None:
    log = as_snapshottable_adapter(context._require_internal("approval")._internal_adapter)
    events = [*(getattr(tick, "event", None) for tick in (log.replay() if log else ())), last]
    return next((e for e in events if isinstance(e, HumanResponseEvent) and e.get("ticket") == ticket), None)


def _wait(waiter_id: str, ticket: str, question: InputRequiredEvent | None = None) -> NoReturn:
    raise WaitingForEvent(
        AddWaiter(
            waiter_id=waiter_id,
            waiter_event=question,
            requirements={"ticket": ticket},
            timeout=None,
            event_type=HumanResponseEvent,
        )
    )
