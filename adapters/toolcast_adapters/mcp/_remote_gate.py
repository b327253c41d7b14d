"""A toolcast server's approval gate, put before the approver on this side of `connect`."""

import functools
import hashlib
import json
import secrets
import threading
from collections.abc import Mapping
from typing import Any

from mcp import Client, MCPError, types
from pydantic import BaseModel, Field

from toolcast import Call, Context, ToolError, adapting
from toolcast_adapters._shared.mcp_wire import APPROVAL_KEY, NEEDS_APPROVAL_METHOD
from toolcast_adapters.mcp._connection import Connection

_MAX_OPEN_QUESTIONS = 1024


class _Verdict(BaseModel):
    needs_approval: bool = Field(default=True, alias="needsApproval")
    shown: dict[str, Any] | None = None
    id: str | None = None
    fingerprint: str | None = None


class RemoteGate:
    """Asks the server what a person must approve, and later tells it which of those questions got a yes."""

    def __init__(self, connection: Connection, remote: types.Tool) -> None:
        self._connection = connection
        self._name = remote.name
        self._always_asks = (remote.meta or {}).get(APPROVAL_KEY) == "always"
        # None where two callers have used one call id and were shown different values.
        self._questions: dict[tuple[object, str], _Verdict | None] = {}
        self._lock = threading.Lock()

    async def needs_approval(self, call: Call) -> bool:
        """The tool's `approval` predicate. Nothing runs."""
        arguments = adapting.handler_arguments(call)
        verdict = await self._connection.request(call.tool.name, functools.partial(self._ask, arguments))
        if verdict.shown is not None:  # Only the server knows what is secret, and what its validators do.
            adapting.show_as(call, verdict.shown)
            self._remember(arguments, call.context, verdict)
        return verdict.needs_approval or self._always_asks

    def approval_of(self, arguments: Mapping[str, Any], ctx: Context[Any]) -> dict[str, str | None]:
        """What an approved call carries, so that the server runs the values that were shown, once."""
        with self._lock:
            question = self._questions.pop(_key(arguments, ctx), _Verdict())
        if question is None:
            raise ToolError(
                f"It is not clear which call to {ctx.tool_name} was approved; it did not run. Call it again."
            )
        return {"id": question.id or secrets.token_hex(16), "fingerprint": question.fingerprint}

    async def _ask(self, arguments: dict[str, Any], client: Client) -> _Verdict:
        params = {"name": self._name, "arguments": arguments}
        request = types.Request[dict[str, Any], str](method=NEEDS_APPROVAL_METHOD, params=params)
        try:
            return await client.session.send_request(request, _Verdict)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:  # Behind a proxy or in FastMCP. Asking is the safe side.
                return _Verdict()
            raise

    def _remember(self, arguments: Mapping[str, Any], ctx: Context[Any], verdict: _Verdict) -> None:
        key = _key(arguments, ctx)
        with self._lock:
            earlier = self._questions.pop(key, verdict)
            is_clear = ctx.call_id is None or (
                earlier is not None and earlier.fingerprint == verdict.fingerprint
            )
            self._questions[key] = verdict if is_clear else None
            if len(self._questions) > _MAX_OPEN_QUESTIONS:
                del self._questions[next(iter(self._questions))]


def _key(arguments: Mapping[str, Any], ctx: Context[Any]) -> tuple[object, str]:
    """A call without an id cannot be paused, so its context is still the same object when it runs."""
    sent = json.dumps(arguments, sort_keys=True, default=str).encode()
    return ctx.call_id or id(ctx), hashlib.sha256(sent).hexdigest()
