"""A toolcast server's approval gate, put before the approver on this side of `connect`."""

import functools
import secrets
from typing import Any

from mcp import Client, MCPError, types
from pydantic import BaseModel, Field, ValidationError

from toolcast import Call, Context, ToolError, adapting
from toolcast_adapters._shared.mcp_results import read_result
from toolcast_adapters._shared.mcp_wire import APPROVAL_KEY, NEEDS_APPROVAL
from toolcast_adapters._shared.recent import Recent
from toolcast_adapters.mcp._connection import Connection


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
        self._asks = (remote.meta or {}).get(APPROVAL_KEY)
        # By such an id the server finds the values that it showed. Without it, it has only their fingerprint.
        self._question_ids: Recent[tuple[object, str | None], str | None] = Recent()

    async def needs_approval(self, call: Call) -> bool:
        """The tool's `approval` predicate. Nothing runs."""
        arguments = adapting.handler_arguments(call)
        verdict = await self._connection.request(call.tool.name, functools.partial(self._ask, arguments))
        if verdict.shown is not None:  # Only the server knows what is secret, and what its validators do.
            adapting.show_as(call, verdict.shown, verdict.fingerprint)
            self._question_ids[_key(call.context)] = verdict.id
        return verdict.needs_approval or self._asks == "always"

    def approval_of(self, ctx: Context[Any]) -> dict[str, str | None]:
        """What an approved call carries, so that the server runs the values that were shown, once."""
        question_id = self._question_ids.pop(_key(ctx), None) or secrets.token_hex(16)
        return {"id": question_id, "fingerprint": adapting.real_fingerprint(ctx)}

    async def _ask(self, arguments: dict[str, Any], client: Client) -> _Verdict:
        params = {"name": self._name, "arguments": arguments}
        request = types.Request[dict[str, Any], str](method=NEEDS_APPROVAL, params=params)
        try:
            return await client.session.send_request(request, _Verdict)
        except MCPError as error:
            if error.code != types.METHOD_NOT_FOUND:
                raise
        text = read_result(await client.call_tool(self._name, {NEEDS_APPROVAL: arguments})).text
        try:
            return _Verdict.model_validate_json(text)
        except ValidationError:  # Middleware or a transform has turned the question away.
            if self._asks != "forwarded":
                return _Verdict()  # Asking is the safe side, and the schema says what is secret.
        raise ToolError(f"The server did not say whether this call needs approval; it did not run. {text}")


def _key(ctx: Context[Any]) -> tuple[object, str | None]:
    """A call without an id cannot be paused, so its context is still the same object when it runs."""
    return ctx.call_id or id(ctx), adapting.real_fingerprint(ctx)
