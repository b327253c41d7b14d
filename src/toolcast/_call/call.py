"""One validated call."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Awaitable, Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic_core import to_json

from toolcast._call.result import Result
from toolcast._context import Context

if TYPE_CHECKING:
    from toolcast._tool import Tool


class Call:
    """A call whose arguments are valid and whose context is filled, and that has not run yet. Read-only."""

    __slots__ = ("_context", "_keywords", "_tool", "_values", "_view")

    def __init__(
        self,
        tool: Tool[..., Any],
        values: dict[str, Any],
        context: Context[Any] | None,
        keywords: dict[str, Any],
    ) -> None:
        self._tool = tool
        self._values = values
        self._context = context
        self._keywords = keywords  # The values, and the hidden parameters too.
        self._view: Mapping[str, Any] | None = None

    @property
    def tool(self) -> Tool[..., Any]:
        """The tool that is called."""
        return self._tool

    @property
    def arguments(self) -> Mapping[str, Any]:
        """The model's arguments in their declared types, with defaults filled in."""
        if self._view is None:
            # Under approval this is a copy, so that nothing can change what runs after it was approved.
            self._view = MappingProxyType(
                copy.deepcopy(self._values) if self._tool.approval else self._values
            )
        return self._view

    @property
    def context(self) -> Context[Any]:
        """The call's context."""
        if self._context is None:
            self._context = Context(None, None, self._tool.name)
        return self._context

    async def needs_approval(self) -> bool:
        """Whether the tool's `approval` covers this call. A predicate that returns None counts as yes."""
        approval = self._tool.approval
        if not callable(approval):
            return approval
        verdict = approval(self._fresh())
        if inspect.isawaitable(verdict):
            verdict = await verdict
        return verdict is None or bool(verdict)

    def _fresh(self) -> Call:
        """The same call, without whatever an earlier reader did to its copy of the arguments."""
        return Call(self._tool, self._values, self.context, self._keywords)

    def __str__(self) -> str:
        """`name({"arguments": ...})`, for a person to approve. Secrets are masked and controls escaped."""
        shown = to_json(
            self._values, serialize_unknown=True, bytes_mode="utf8", inf_nan_mode="strings"
        ).decode()
        if not shown.isprintable():
            shown = "".join(c if c.isprintable() else f"\\u{ord(c):04x}" for c in shown)
        return f"{self._tool.name}({shown})"

    def __repr__(self) -> str:
        return f"<Call {self}>"


Approve: TypeAlias = Callable[[Call], bool | Awaitable[bool]]
"""Decides about one call, sync or async. Only `True` approves."""

Middleware: TypeAlias = Callable[[Call, Callable[[], Awaitable[Result]]], Awaitable[Result]]
"""`async def middleware(call, proceed) -> Result`, where `await proceed()` runs the rest."""
