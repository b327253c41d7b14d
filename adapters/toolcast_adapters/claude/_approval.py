"""Approval through Claude's `can_use_tool`: asked exactly once for a call, whatever the CLI's settings."""

import dataclasses
import json
from typing import Any

from claude_agent_sdk import CanUseTool, PermissionResult, PermissionResultAllow, PermissionResultDeny
from claude_agent_sdk.types import ToolPermissionContext

from toolcast import Call, Result, ToolError
from toolcast.adapting import Answer, Host, Pause
from toolcast_adapters._shared.edited_arguments import arguments_to_run
from toolcast_adapters._shared.recent import Recent


@dataclasses.dataclass(kw_only=True)
class ApprovalContext(ToolPermissionContext):
    """The context that `can_use_tool` gets for a call that needs approval. The CLI asks it about others too.

    Attributes:
        call: The validated call. `str(call)` is fit to show a person.
    """

    call: Call


class Permissions:
    """Stands in front of the user's callback, and notes what it approves when the CLI asks.

    An allow-list, a hook or a permission mode makes the CLI skip the callback. Then `call` finds no note, and
    asks the callback itself.
    """

    def __init__(self, host: Host, callback: CanUseTool) -> None:
        self._host, self._callback = host, callback
        self._prefix = f"mcp__{host.tools.name}__"
        self._gated = {self._prefix + name: name for name, item in host.tools.items() if host.may_ask(item)}
        self._approved: Recent[str, str | None] = Recent()  # Each call's fingerprint, unless it was edited.

    async def can_use_tool(
        self, full_name: str, arguments: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        if (name := self._gated.get(full_name)) is None:
            return await self._callback(full_name, arguments, context)
        call = await self._host.question(name, arguments, call_id=context.tool_use_id)
        if call is None:
            if invalid := self._host.check(name, arguments):
                return PermissionResultDeny(message=invalid.text)
            return await self._callback(full_name, arguments, context)
        decision = await self._ask(name, arguments, call, context)
        if isinstance(decision, PermissionResultAllow):
            edited = decision.updated_input
            key = _key(context.tool_use_id, name, arguments if edited is None else edited)
            self._approved[key] = call.fingerprint if edited is None else None
        return decision

    async def call(self, name: str, arguments: dict[str, Any], *, call_id: str | None, native: Any) -> Result:
        """`Host.call`, with the callback's earlier answer, or else with the callback to ask."""
        about: dict[str, Any] = {"call_id": call_id, "native": native}
        if self._prefix + name not in self._gated:
            return await self._host.call(name, arguments, **about)
        if (key := _key(call_id, name, arguments)) in self._approved:
            fingerprint = self._approved.pop(key)
            return await self._host.call(
                name, arguments, answer=Answer.APPROVED, fingerprint=fingerprint, **about
            )
        edited = None

        async def ask(call: Call) -> bool:
            nonlocal edited
            decision = await self._ask(name, arguments, call, ToolPermissionContext(tool_use_id=call_id))
            if not isinstance(decision, PermissionResultAllow):
                if getattr(decision, "message", None):
                    raise ToolError(decision.message)
                return False
            if (edited := decision.updated_input) is not None:
                raise Pause(call)  # What was approved is not the call that the model made.
            return True

        try:
            return await self._host.call(name, arguments, ask=ask, **about)
        except Pause:
            return await self._host.call(name, edited, answer=Answer.APPROVED, **about)

    async def _ask(
        self, name: str, sent: dict[str, Any], call: Call, context: ToolPermissionContext
    ) -> PermissionResult:
        """The callback's decision. It has an `updated_input` only if the callback really changed something."""
        shown, about = call.shown, ApprovalContext(**vars(context), call=call)
        unedited = json.dumps(shown, sort_keys=True)
        decision = await self._callback(self._prefix + call.tool.name, shown, about)
        if not isinstance(decision, PermissionResultAllow):
            return decision
        approved = shown if decision.updated_input is None else decision.updated_input
        if json.dumps(approved, sort_keys=True) == unedited:
            return dataclasses.replace(decision, updated_input=None)
        try:
            return dataclasses.replace(decision, updated_input=arguments_to_run(name, sent, call, approved))
        except ToolError as error:
            return PermissionResultDeny(message=str(error))


def _key(call_id: str | None, name: str, arguments: dict[str, Any]) -> str:
    # The arguments come back through JavaScript, which writes 5.0 as 5.
    return json.dumps([call_id, name, json.loads(json.dumps(arguments), parse_int=float)], sort_keys=True)
