"""For a framework that keeps its questions in a session, which can be saved, copied and resumed twice."""

import threading
import uuid
from collections.abc import Mapping
from typing import Any, NoReturn

from toolcast import Call, Result
from toolcast.adapting import Answer, Host, Pause
from toolcast_adapters._shared.recent import Recent

_USED: Recent[str, None] = Recent()  # For the whole process: a server may export anew for each request.
_LOCK = threading.Lock()


async def pause(call: Call) -> NoReturn:
    """An `ask` for `host.call`."""
    raise Pause(call)


def question_about(call: Call) -> dict[str, Any]:
    """What to save with a pause: the call to show a person, and a ticket that one answer uses up."""
    return {
        "tool": call.tool.name,
        "arguments": call.shown,
        "fingerprint": call.fingerprint,
        "ticket": uuid.uuid4().hex,
    }


def is_question(saved: object) -> bool:
    """Whether `question_about` made this. An answer to anyone else's question approves nothing of ours."""
    return isinstance(saved, Mapping) and "fingerprint" in saved and "ticket" in saved


async def resume(
    host: Host,
    name: str,
    arguments: Any,
    question: Mapping[str, Any],
    approved: bool,
    *,
    enters_again_after: tuple[type[BaseException], ...] = (),
    **about: Any,
) -> Result:
    """`host.call` with a person's answer. Only the first answer to a question can run the call.

    `enters_again_after` is the framework's own pause, if the function may raise that. The yes then still holds.
    """
    with _LOCK:
        is_used = question["ticket"] in _USED
        _USED[question["ticket"]] = None
    if is_used and approved:
        about.pop("on_progress", None)
        text = f"The question about this call to {name} was already answered; this answer ran nothing."
        return await host.refuse(name, Result(text, is_error=True), status="refused", **about)
    answer = Answer.APPROVED if approved else Answer.REFUSED
    try:
        return await host.call(name, arguments, answer=answer, fingerprint=question["fingerprint"], **about)
    except enters_again_after:
        with _LOCK:
            _USED.pop(question["ticket"], None)
        raise
