"""Approval through Claude's `can_use_tool`: asked exactly once for a call, whatever the CLI's settings."""

import json
from typing import Any

from claude_agent_sdk import CanUseTool, PermissionResult, PermissionResultAllow, PermissionResultDeny
from claude_agent_sdk.types import ToolPermissionContext

from toolcast import Call, Host, Result, ToolError, Toolset

_MOST_PENDING = 1024


class Permissions:
    """Notes what the user's callback allows when the CLI asks it.

    An allow-list, a hook or a permission mode makes the CLI skip the callback. Then `run` finds no note, and
    asks the callback itself.
    """

    def __init__(self, toolset: Toolset, host: Host, callback: CanUseTool) -> None:
        self._host, self._callback = host, callback
        self._prefix = f"mcp__{toolset.name}__"
        self._gated = {self._prefix + name: item for name, item in toolset.items() if item.approval}
        self._allowed: dict[str, None] = {}

    async def can_use_tool(
        self, name: str, arguments: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        if (item := self._gated.get(name)) is None:
            return await self._callback(name, arguments, context)
        if invalid := item.check(arguments, rounded=True):
            return PermissionResultDeny(message=invalid.text)
        decision = await self._callback(name, arguments, context)
        if isinstance(decision, PermissionResultAllow):
            final = arguments if decision.updated_input is None else decision.updated_input
            self._allowed[_note(context.tool_use_id, item.name, final)] = None
            if len(self._allowed) > _MOST_PENDING:
                del self._allowed[next(iter(self._allowed))]
        return decision

    async def run(self, call: Call, arguments: dict[str, Any]) -> Result:
        item, context = call.tool, call.context
        note = _note(context.call_id, item.name, arguments)
        if note in self._allowed:
            del self._allowed[note]
            return await self._host.run(call, approved=True)
        changed: list[dict[str, Any]] = []

        async def ask(call: Call) -> bool:
            shown = json.loads(json.dumps(arguments))
            about = ToolPermissionContext(tool_use_id=context.call_id)
            decision = await self._callback(self._prefix + item.name, shown, about)
            if not isinstance(decision, PermissionResultAllow):
                if getattr(decision, "message", None):
                    raise ToolError(decision.message)
                return False
            final = shown if decision.updated_input is None else decision.updated_input
            changed.extend([final] * (final != arguments))
            return not changed

        result = await self._host.run(call, ask=ask)
        if changed:  # What was approved is not the call that the model made.
            return await self._host.run(item.prepare(changed[0], context), approved=True)
        return result


def _note(call_id: str | None, name: str, arguments: dict[str, Any]) -> str:
    # The arguments come back through JavaScript, which writes 5.0 as 5.
    return json.dumps([call_id, name, json.loads(json.dumps(arguments), parse_int=float)], sort_keys=True)
