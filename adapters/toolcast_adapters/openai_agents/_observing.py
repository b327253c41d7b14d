"""Tells observers of the calls that the SDK answers itself: unknown, disabled or rejected."""

import uuid
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from agents import RunContextWrapper, ToolErrorFormatterArgs

from toolcast import Result
from toolcast.adapting import Answer, Host
from toolcast_adapters._shared.recent import Recent
from toolcast_adapters.openai_agents._saved import fingerprints

# The exports with observers that each run has met, by the id of their toolset.
_EXPORTS: WeakKeyDictionary[RunContextWrapper[Any], dict[int, "TurnedAway"]] = WeakKeyDictionary()
# The ids of each run's rejected calls that observers have been told of.
_REPORTED: WeakKeyDictionary[RunContextWrapper[Any], set[str]] = WeakKeyDictionary()
_NO_SUCH_CALL = uuid.uuid4().hex


class TurnedAway:
    """One export's calls that never enter its tools.

    The SDK tells the run's `tool_error_formatter` of them, but not of a rejection that came with a message.
    So each resume also looks up the answers to the questions that the run has paused for.
    """

    def __init__(self, host: Host, deps_of: Callable[[Any], Any]) -> None:
        self.host, self._deps_of = host, deps_of
        self._questions: defaultdict[str, Recent[str, Any]] = defaultdict(Recent)  # Arguments, by call id.

    def asked(self, name: str, call_id: str, arguments: Any) -> None:
        self._questions[name][call_id] = arguments

    async def watch(self, ctx: RunContextWrapper[Any], name: str) -> None:
        _EXPORTS.setdefault(ctx, {})[id(self.host.originals)] = self
        asked = fingerprints(ctx, name) if self.host.may_ask(self.host.tools[name]) else {}
        # With `always_reject`, the calls that were approved before it might look rejected too.
        if asked and ctx.is_tool_approved(name, _NO_SUCH_CALL) is None:
            for call_id in list(asked):
                if (approved := ctx.is_tool_approved(name, call_id)) is False:
                    await self.rejected(ctx, name, call_id)
                elif approved:
                    self._questions[name].pop(call_id, None)

    async def rejected(self, ctx: RunContextWrapper[Any], name: str, call_id: str) -> None:
        if call_id in (reported := _REPORTED.setdefault(ctx, set())):
            return
        reported.add(call_id)
        fingerprints(ctx, name).pop(call_id, None)  # Or a later resume would report it again.
        if (arguments := self._questions[name].pop(call_id, None)) is not None:
            await self.not_run(ctx, name, call_id, arguments)
        else:  # Another process asked, and the SDK does not say what the arguments were.
            result = Result(f"The call to {name} was not approved; it did not run.", is_error=True)
            deps = self._deps_of(ctx.context)
            await self.host.refuse(name, result, status="refused", call_id=call_id, native=ctx, deps=deps)

    async def not_run(self, ctx: RunContextWrapper[Any], name: str, call_id: str, arguments: Any) -> None:
        deps = self._deps_of(ctx.context)
        await self.host.call(name, arguments, call_id=call_id, native=ctx, deps=deps, answer=Answer.REFUSED)


async def report(error: ToolErrorFormatterArgs[Any]) -> None:
    """Pass on what the SDK tells a `tool_error_formatter`."""
    ctx, exports = error.run_context, list(_EXPORTS.get(error.run_context, {}).values())
    if error.kind == "approval_rejected":
        name = error.tool_name.rpartition(".")[2]  # Without its namespace.
        for export in (export for export in exports if name in export.host.tools):
            await export.rejected(ctx, name, error.call_id)
    elif error.kind == "tool_not_found":
        # A disabled tool concerns its own toolset. An unknown name concerns them all.
        for export in [export for export in exports if error.tool_name in export.host.tools] or exports:
            await export.not_run(ctx, error.tool_name, error.call_id, {})
