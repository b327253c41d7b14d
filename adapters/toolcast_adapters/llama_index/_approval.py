"""Asks with an `InputRequiredEvent`. LlamaIndex enters the tool again for each answer that fits its waiter.

A saved context keeps little of a waiter but its id, so the id holds the question's ticket and fingerprint.
"""

from typing import Any, NoReturn
from weakref import WeakKeyDictionary

from workflows import Context
from workflows.events import HumanResponseEvent, InputRequiredEvent
from workflows.runtime.types.results import AddWaiter, StepWorkerStateContextVar, WaitingForEvent

from toolcast import Call, Result
from toolcast.adapting import Host
from toolcast_adapters._shared.approval_tickets import question_about, resume
from toolcast_adapters._shared.replies import is_yes

_PREFIX = "toolcast-approval"
_ANSWERED: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # The tickets of each run, by its store.


async def call_with_approval(host: Host, name: str, arguments: Any, about: dict[str, Any]) -> Result:
    """`host.call`, which raises `WaitingForEvent` until a person has answered about this very call."""
    if (step := StepWorkerStateContextVar.get(None)) is None:
        return await host.call(name, arguments, **about)
    # Providers repeat call ids, but each tool call is a work item of its own.
    start = f"{_PREFIX} {step.state.work_item_id} {name} "
    waiter = next((each for each in step.state.collected_waiters if each.waiter_id.startswith(start)), None)

    async def ask(call: Call) -> NoReturn:
        question = question_about(call)
        event = InputRequiredEvent(prefix=f"Run {call}? ", call_id=about["call_id"], **question)
        _wait(f"{start}{question['ticket']} {question['fingerprint']}", question["ticket"], event)

    if waiter is None:
        return await host.call(name, arguments, ask=ask, **about)
    ticket, fingerprint = waiter.waiter_id.removeprefix(start).split()
    context: Context = about["native"]
    answered, reply = _ANSWERED.setdefault(context.store, set()), waiter.resolved_event
    # A waiter that was just restored takes any answer, and a second answer would give the call a second result.
    if reply is None or reply.get("ticket") != ticket or ticket in answered:
        _wait(waiter.waiter_id, ticket)
    answered.add(ticket)
    await context.wait_for_event(HumanResponseEvent, waiter_id=waiter.waiter_id)  # Ends the waiter.
    question = {"ticket": ticket, "fingerprint": fingerprint}
    try:
        return await resume(host, name, arguments, question, is_yes(reply.get("response")), **about)
    except WaitingForEvent:  # The tool asks a question of its own, and will be entered again.
        answered.discard(ticket)
        raise


def _wait(waiter_id: str, ticket: str, question: InputRequiredEvent | None = None) -> NoReturn:
    """`wait_for_event` would return an answer that was meant for another call."""
    raise WaitingForEvent(
        AddWaiter(
            waiter_id=waiter_id,
            waiter_event=question,
            requirements={"ticket": ticket},
            timeout=None,
            event_type=HumanResponseEvent,
        )
    )
