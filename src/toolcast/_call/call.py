"""One validated call."""

from __future__ import annotations

import contextlib
import copy
import inspect
from collections.abc import Awaitable, Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic_core import to_json

from toolcast._arguments.parse import Arguments
from toolcast._context import Context
from toolcast._result import Result

if TYPE_CHECKING:
    from toolcast._call.plan import Plan
    from toolcast._tool import Tool


class Call:
    """A call whose arguments are valid and whose context is filled, and that has not run yet. Read-only."""

    __slots__ = ("_context", "_hidden", "_plan", "_sent", "_values", "_view")

    _plan: Plan
    _sent: Arguments
    _values: dict[str, Any]  # What the model sent, validated.
    _hidden: dict[str, Any] | None  # The values of the context parameters.
    _context: Context[Any] | None
    _view: Mapping[str, Any]

    @property
    def tool(self) -> Tool[..., Any]:
        """The tool that is called."""
        return self._plan.tool

    @property
    def arguments(self) -> Mapping[str, Any]:
        """The arguments in their declared types, with defaults and the values from `bind` filled in."""
        if not hasattr(self, "_view"):
            from toolcast._arguments import approval_view
            from toolcast._call.copying import copied

            values = approval_view.with_defaults(self._plan.reader, self._values)
            # A copy, so that no predicate, approver or middleware can change what runs.
            copies = {name: copied(value) for name, value in values.items()}
            pinned = {
                name: copy.copy(value) if type(value) in (list, dict, set) else value
                for name, value in self._plan.pinned.items()
            }
            self._view = MappingProxyType(copies | pinned)
        return self._view

    @property
    def context(self) -> Context[Any]:
        """The call's context."""
        if self._context is None:
            self._context = Context(None, None, self._plan.name)
        return self._context

    async def needs_approval(self) -> bool:
        """Whether the tool's `approval` covers this call. A predicate that returns None counts as yes."""
        approval = self._plan.approval
        if not callable(approval):
            return approval
        verdict = approval(self._fresh())
        if inspect.isawaitable(verdict):
            verdict = await verdict
        return verdict is None or bool(verdict)

    def _for_one_run(self) -> Call:
        """A call whose values the function may change. A retry and the observers keep them as they are now."""
        from toolcast._call.copying import copied

        own = self._fresh()
        own._values = self._values.copy()
        for name, value in own._values.items():
            with contextlib.suppress(Exception):  # Such as a model that holds a lock.
                self._values[name] = copied(value)
        return own

    def _fresh(self) -> Call:
        """The same call, without whatever an earlier reader did to its copy of the arguments."""
        fresh = Call()
        fresh._plan, fresh._context = self._plan, self.context
        fresh._sent, fresh._values, fresh._hidden = self._sent, self._values, self._hidden
        return fresh

    @property
    def shown(self) -> dict[str, Any]:
        """The values that will run, as JSON for a person to approve, with secrets masked."""
        from_owner = self.context._shown
        return self._own_view() if from_owner is None else copy.deepcopy(from_owner)

    def _own_view(self) -> dict[str, Any]:
        from toolcast._arguments import approval_view

        return approval_view.shown(
            self._plan.reader, self._values, sent=self._sent, sent_to=self._plan.dialect_reader
        )

    @property
    def fingerprint(self) -> str:
        """A digest of the name and the values. An adapter keeps it over a pause, to tie the answer to them."""
        own, real = digest([self._plan.name, self._own_view()]), self.context._real_fingerprint
        return f"{own}.{real}" if real else own

    def __str__(self) -> str:
        """`name({"argument": ...})`: `shown`, with control characters escaped."""
        shown = to_json(self.shown).decode()
        if not shown.isprintable():
            shown = "".join(c if c.isprintable() else f"\\u{ord(c):04x}" for c in shown)
        return f"{self._plan.name}({shown})"

    def __repr__(self) -> str:
        return f"<Call {self}>"


def digest(data: Any) -> str:
    """The same text for the same JSON data, in whichever order its keys come."""
    import hashlib
    import json

    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()


Approve: TypeAlias = Callable[[Call], bool | Awaitable[bool]]
"""Decides about one call, sync or async. Only `True` approves."""

Middleware: TypeAlias = Callable[[Call, Callable[[], Awaitable[Result]]], Awaitable[Result]]
"""`async def middleware(call, proceed) -> Result`, where `await proceed()` runs the rest."""
