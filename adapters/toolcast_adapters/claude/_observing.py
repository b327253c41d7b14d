"""Tells observers of the calls that Claude's CLI answers itself: unknown, disabled, unreadable or denied."""

from typing import Any

from toolcast.adapting import Answer, Host
from toolcast_adapters._shared.recent import Recent


class TurnedAway:
    """Finds the calls of a turn that never arrived at our server."""

    def __init__(self, host: Host) -> None:
        self._host, self._prefix = host, f"mcp__{host.tools.name}__"
        self._arrived: Recent[str, bool] = Recent()

    def arrived(self, call_id: str) -> None:
        self._arrived[call_id] = True

    async def report(self, batch: Any, tool_use_id: str | None, context: Any) -> dict[str, Any]:
        """The `PostToolBatch` hook, which is the only one that the CLI runs for every call."""
        for call in batch["tool_calls"]:
            name, call_id = call["tool_name"].removeprefix(self._prefix), call["tool_use_id"]
            # With `__` in the rest of an unknown name, the server is another whose name starts like ours.
            is_ours = name != call["tool_name"] and (name in self._host.tools or "__" not in name)
            if is_ours and not self._arrived.pop(call_id, False):
                await self._host.call(name, call["tool_input"], call_id=call_id, answer=Answer.REFUSED)
        return {}
