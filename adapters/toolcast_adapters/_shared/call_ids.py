"""Gives each call of a response an id of its own, so that an answer can only be about one call."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping

from toolcast.adapting import Answer
from toolcast_adapters._shared.responses import Request


def distinct_ids(requests: list[Request]) -> list[str]:
    """The provider's ids, but where one is missing or repeated. The same response gives the same ids anywhere."""
    uses = Counter(request.id for request in requests)
    return [
        request.id if request.id and uses[request.id] == 1 else _made_up_id(request, position)
        for position, request in enumerate(requests)
    ]


def _made_up_id(request: Request, position: int) -> str:
    # The position tells equal calls apart. The hash keeps an answer from fitting a call of another response.
    call = json.dumps([request.name, request.arguments], sort_keys=True, default=repr)
    return f"{request.id or 'call'}-{position}-{hashlib.sha256(call.encode()).hexdigest()[:16]}"


def answer_for(call_id: str, request: Request, answers: Mapping[str, bool]) -> Answer:
    """Only `True` approves. Under an id that several calls share, a no refuses all, and a yes approves none."""
    if request.id is not None and answers.get(request.id, True) is not True:
        return Answer.REFUSED
    if call_id not in answers:
        return Answer.NOT_ASKED
    return Answer.APPROVED if answers[call_id] is True else Answer.REFUSED
