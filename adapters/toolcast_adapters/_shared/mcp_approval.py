"""Asks an MCP client's user about a call, on every revision. The `mcp` and `fastmcp` servers share this.

Before 2026-07-28, the server asks in the middle of the call. Since then, the question is the call's result, and
the client repeats the call with the answer and our `requestState`. The SDK seals that state, and ties it to the
user, the tool and the arguments. What it leaves to us is that an answer counts only once.
"""

import hashlib
import heapq
import inspect
import json
import logging
import secrets
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from mcp import types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from toolcast import Call, Result
from toolcast.adapting import Answer, Host, Pause
from toolcast_adapters._shared.mcp_wire import APPROVAL_KEY, APPROVED_KEY, NEEDS_APPROVAL

ClaimAnswer: TypeAlias = Callable[[str], bool | Awaitable[bool]]
"""Takes an answer's id, and gives True only the first time that any process sees it."""

_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}
_REPLAY_SECONDS = 600  # For how long a repeat of a request from `mcp.connect` is recognised.
_STATE_PREFIX = "toolcast-approval:"  # A tool that asks questions of its own has other states.


class _Question(NamedTuple):
    """What the server must remember of a question. It travels in `requestState`."""

    id: str
    expires: float
    call_id: str
    fingerprint: str | None
    # Once the call is approved, the function may ask questions of its own, with a state of its own.
    is_approved: bool = False
    functions_state: str | None = None


class _UsedAnswers:
    """The ids of the answers that this process has taken, each kept until its question expires."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._by_expiry: list[tuple[float, str]] = []
        self._lock = threading.Lock()  # Servers on several event loops may share a key.

    def claim(self, question: _Question) -> bool:
        with self._lock:
            now = time.time()
            while self._by_expiry and self._by_expiry[0][0] < now:
                self._ids.remove(heapq.heappop(self._by_expiry)[1])
            if question.expires < now or question.id in self._ids:
                return False
            self._ids.add(question.id)
            heapq.heappush(self._by_expiry, (question.expires, question.id))
            return True


_used_answers = _UsedAnswers()


class Approvals:
    """Runs the calls of tools that may need approval.

    Args:
        host: Runs them.
        ttl: For how many seconds a question can be answered.
        claim_answer: A record of used answers that several processes share.
    """

    def __init__(self, host: Host, *, ttl: float, claim_answer: ClaimAnswer | None = None) -> None:
        self._host = host
        self._ttl = ttl
        self._claim_answer = claim_answer

    async def call(
        self, request: ServerRequestContext[Any], name: str, arguments: Any, *, native: Any, deps: Any
    ) -> Result | types.InputRequiredResult:
        """The call's result, or the question that the client must answer first."""
        if arguments and arguments.keys() == {NEEDS_APPROVAL}:
            verdict = await self.describe(name, arguments[NEEDS_APPROVAL], native=native, deps=deps)
            return Result(json.dumps(verdict), is_error=True)
        answer, question = self._answer_in(request)
        call_id = question.call_id if question else str(request.request_id)
        if question and not await self._claim(question) and answer is Answer.APPROVED:
            used = Result(f"That approval cannot be used, or was used before; {name} did not run.", True)
            return await self._host.refuse(
                name, used, status="refused", call_id=call_id, native=native, deps=deps
            )
        try:
            result = await self._host.call(
                name,
                arguments,
                call_id=call_id,
                native=native,
                deps=deps,
                on_progress=request.session.report_progress,
                answer=answer,
                ask=_way_to_ask(request),
                fingerprint=question.fingerprint if question else None,
            )
        except Pause as pause:
            return self._ask_in_result(pause.call, call_id)
        own_question = getattr(result.native, "input_required", result.native)  # FastMCP wraps it.
        if question and isinstance(own_question, types.InputRequiredResult):
            state = self._state(call_id, question.fingerprint, True, own_question.request_state)
            return own_question.model_copy(update={"request_state": state})
        return result

    async def describe(self, name: str, arguments: Any, *, native: Any, deps: Any) -> dict[str, Any]:
        """The question about a call, for `mcp.connect` to put to its own approver. Nothing runs."""
        question_id = secrets.token_hex(16)
        call = await self._host.question(
            name, arguments, call_id=_call_id_of(question_id), native=native, deps=deps
        )
        if call is None:
            return {"needsApproval": False}
        is_forwarded = call.tool.name != name  # By `call_tool`.
        shown = {"name": call.tool.name, "arguments": call.shown} if is_forwarded else call.shown
        return {"needsApproval": True, "shown": shown, "id": question_id, "fingerprint": call.fingerprint}

    def _answer_in(self, request: ServerRequestContext[Any]) -> tuple[Answer, _Question | None]:
        params = request.params or {}
        reply = (params.get("inputResponses") or {}).get(APPROVAL_KEY)
        state = params.get("requestState") or ""
        question = None
        if state.startswith(_STATE_PREFIX):
            question = _Question(*json.loads(state.removeprefix(_STATE_PREFIX)))
        if question and question.is_approved:
            request.params = {**params, "requestState": question.functions_state}
            return Answer.APPROVED, question
        if question or reply is not None:
            if not _accepts(reply):
                return Answer.REFUSED, question
            return (Answer.APPROVED if question else Answer.NOT_ASKED), question
        # `mcp.connect` has asked its user before the call. That is the same trust as a form's answer needs.
        approval = (request.meta or {}).get(APPROVED_KEY)
        if isinstance(approval, Mapping) and isinstance(approval.get("id"), str):
            call_id, expires = _call_id_of(approval["id"]), time.time() + _REPLAY_SECONDS
            fingerprint = str(given) if (given := approval.get("fingerprint")) else None
            return Answer.APPROVED, _Question(call_id, expires, call_id, fingerprint)
        return Answer.NOT_ASKED, None

    async def _claim(self, question: _Question) -> bool:
        if not _used_answers.claim(question):
            return False
        if self._claim_answer is None:
            return True
        try:
            is_first = self._claim_answer(question.id)
            return (await is_first if inspect.isawaitable(is_first) else is_first) is True
        except Exception:
            logging.getLogger("toolcast").exception("Refusing an approval, because claim_answer failed")
            return False

    def _ask_in_result(self, call: Call, call_id: str) -> types.InputRequiredResult:
        form = types.ElicitRequestFormParams(message=_message(call), requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(
            input_requests={APPROVAL_KEY: types.ElicitRequest(params=form)},
            request_state=self._state(call_id, call.fingerprint),
        )

    def _state(self, *details: Any) -> str:
        return _STATE_PREFIX + json.dumps(_Question(secrets.token_hex(16), time.time() + self._ttl, *details))


def _way_to_ask(request: ServerRequestContext[Any]) -> Callable[[Call], Awaitable[bool]] | None:
    async def pause(call: Call) -> bool:
        raise Pause(call)

    async def ask_now(call: Call) -> bool:
        reply = await request.session.elicit_form(_message(call), _NO_FIELDS, request.request_id)
        return _accepts(reply.model_dump())

    ability = getattr(request.session.client_capabilities, "elicitation", None)
    if ability is None or (ability.form is None and ability.url is not None):
        return None
    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return pause
    return ask_now if request.session.can_send_request else None


def _call_id_of(question_id: str) -> str:
    """The client sends this id, and a digest of it is safe as a key in any store."""
    return hashlib.sha256(question_id.encode(errors="backslashreplace")).hexdigest()[:32]


def _message(call: Call) -> str:
    return f"Allow {call}?"


def _accepts(reply: object) -> bool:
    if not isinstance(reply, Mapping) or reply.get("action") != "accept":
        return False
    # The form has no fields, but a client that adds its own "confirm: false" has not said yes.
    return all(value is not False for value in (reply.get("content") or {}).values())
