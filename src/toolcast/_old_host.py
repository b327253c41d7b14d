"""What every adapter needs between its framework and the pipeline."""

from __future__ import annotations

from collections.abc import Awaitable, Coroutine, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from toolcast._call import messages, pipeline
from toolcast._call.call import Approve, Call
from toolcast._call.concurrency import gather, run_blocking
from toolcast._call.plan import Answer, Caller, Passthrough
from toolcast._context import Context, OnProgress, PerCall
from toolcast._result import Result

if TYPE_CHECKING:
    from toolcast._tool import Tool

T = TypeVar("T")


class Host:
    """The settings of one `export`, applied to each call in the same way for every target.

    Args:
        deps: Wins over the framework's own per-run deps. May be `per_call(fn)`.
        approve: Wins over the framework's own way to ask.
        on_progress: Hears progress, beside the framework's own listener.
        passthrough: The framework's control-flow exceptions.
    """

    __slots__ = ("approve", "deps", "on_progress", "passthrough")

    def __init__(
        self,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
        passthrough: Passthrough = (),
    ) -> None:
        self.deps = deps
        self.approve = approve
        self.on_progress = on_progress
        self.passthrough = passthrough

    def context(
        self,
        name: str,
        call_id: str | None = None,
        native: Any = None,
        deps: Any = None,
        on_progress: OnProgress | None = None,
    ) -> Context[Any]:
        """One call's context, from the framework's own context, per-run deps and progress listener."""
        context = Context(deps if self.deps is None else self.deps, call_id, name, native, self.on_progress)
        if on_progress is not None:
            context._listeners += (on_progress,)
        return context

    def wants_context(self, tool: Tool[..., Any]) -> bool:
        """Whether anything can see this tool's context. If not, give `prepare` None and save making one."""
        return tool._plan.needs_context or not tool._plan.is_plain or type(self.deps) is PerCall

    def offers(self, tool: Tool[..., Any], native: Any = None, deps: Any = None) -> bool:
        """Whether the model should see a tool in this run. A predicate that raises hides it."""
        if tool.enabled is None:
            return True
        deps = deps if self.deps is None else self.deps
        try:
            return pipeline.is_enabled(tool.enabled, deps.fn(native) if type(deps) is PerCall else deps)
        except Exception:
            messages.logger().exception("Hiding %s, because its enabled predicate failed", tool.name)
            return False

    async def must_ask(self, call: Call | Result) -> bool:
        """Whether the framework's own way to ask for approval is needed for what `prepare` gave."""
        if self.approve is not None or isinstance(call, Result):
            return False
        try:
            return await call.needs_approval()
        except Exception:
            return False  # `run` meets the same fault, logs it and refuses the call.

    def run(
        self, call: Call | Result, approved: bool = False, ask: Approve | None = None
    ) -> Coroutine[Any, Any, Result]:
        """Run what `prepare` gave; an error result passes through. Await it.

        Args:
            call: The call, or the error result.
            approved: Whether the framework already has approval for exactly this call.
            ask: The framework's own way to ask now.
        """
        if self.approve is None:
            return pipeline.run(
                call,
                Caller(ask, Answer.APPROVED if approved else Answer.NOT_ASKED, passthrough=self.passthrough),
            )
        return pipeline.run(call, Caller(self.approve, passthrough=self.passthrough))

    def run_sync(self, call: Call | Result, *, ask: Approve | None = None) -> Result:
        """`run`, from sync code."""
        return pipeline.run_sync(
            call, Caller(ask if self.approve is None else self.approve, passthrough=self.passthrough)
        )

    async def run_all(self, calls: Sequence[Call | Result]) -> list[Result]:
        """Run calls concurrently. The results are in the same order."""
        if len(calls) < 2:
            return [await self.run(call) for call in calls]
        return await gather([self.run(call) for call in calls])

    @staticmethod
    def wait(work: Awaitable[T]) -> T:
        """Wait for an awaitable from sync code, even where an event loop is running."""
        return run_blocking(work)
