"""All that an adapter needs between its framework and the pipeline."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Awaitable, Coroutine, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from toolcast._arguments.parse import Arguments, Refused
from toolcast._call import concurrency, pipeline
from toolcast._call.approval import OpenQuestions
from toolcast._call.call import Approve, Call
from toolcast._call.caller import Answer, Caller, Passthrough
from toolcast._call.outcome import Failure, Status
from toolcast._context import Context, OnProgress, PerCall
from toolcast._result import Result
from toolcast._tool import Tool
from toolcast._toolset import Tools, Toolset

if TYPE_CHECKING:
    from toolcast.dialects import Dialect

T = TypeVar("T")
_NOT_ASKED = Answer.NOT_ASKED  # A global is quicker to look up than a member.


class Host:
    """One export: its tools and its settings. It takes each call from the name to the `Result`.

    Args:
        tools: A toolset, or a list of tools and functions.
        dialect: The dialect in which the framework gets the schemas. By default they are neutral.
        deps: Wins over the framework's own per-run deps. May be `per_call(fn)`.
        approve: Decides about approval, in place of the framework's own way to ask.
        on_progress: Hears progress, beside the framework's own listener.
        passthrough: The framework's control-flow exceptions, which are raised and not turned into results.
        rounds_numbers: Whether the framework puts every number through a float, as JavaScript does.
        max_result_chars: The most text that the framework or its provider takes.

    Attributes:
        tools: The toolset, in the dialect.
        originals: The toolset as it was given.

    Raises:
        DefinitionError: If a tool has a provider that cannot be called.
    """

    def __init__(
        self,
        tools: Tools,
        *,
        dialect: Dialect | None = None,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
        passthrough: Passthrough = (),
        rounds_numbers: bool = False,
        max_result_chars: int | None = None,
    ) -> None:
        for keyword, callback in (("approve", approve), ("on_progress", on_progress)):
            if callback is not None and not callable(callback):
                raise TypeError(f"{keyword}= takes a function, not {callback!r}.")
        self.originals = Toolset.of(tools)
        self.tools = self.originals.in_dialect(dialect) if dialect else self.originals
        self._items = dict(self.tools)
        self.deps, self.approve, self.on_progress = deps, approve, on_progress
        self._questions = OpenQuestions()
        self._running: set[object] = set()
        self._caller = Caller(
            ask=approve,
            questions=self._questions,
            passthrough=passthrough,
            rounds_numbers=rounds_numbers,
            max_result_chars=max_result_chars,
            running=self._running,
        )
        for item in (*self.tools.values(), *self.tools.searched.values()):
            item._check_before_export()

    @property
    def observed(self) -> bool:
        """Whether any observer wants to hear of the calls that the framework itself turns away."""
        return bool(self.tools._layers.observers) or any(
            item._layers.observers for item in self.tools.values()
        )

    def offers(self, tool: Tool[..., Any], *, native: Any = None, deps: Any = None) -> bool:
        """Whether `enabled` lets the model see a tool in this run."""
        return pipeline.is_offered(tool.name, tool.enabled, deps if self.deps is None else self.deps, native)

    def offered(self, *, native: Any = None, deps: Any = None) -> list[Tool[..., Any]]:
        """The tools that the model may see in this run."""
        return [item for item in self.tools.values() if self.offers(item, native=native, deps=deps)]

    def may_ask(self, tool: Tool[..., Any]) -> bool:
        """Whether a call of this tool can need the framework's own way to ask for approval."""
        return bool(tool.approval) and self.approve is None

    def returns_direct(self, name: str, arguments: Arguments) -> bool:
        """Whether this is a call of a `return_direct` tool, which may be behind `call_tool`."""
        if (item := self.tools.get(name)) is not None and item._forwarder:
            try:
                item = item._forwarder.tools.get(item._plan.read(arguments, False)["name"])
            except Refused:
                return False
        return item is not None and item.return_direct

    def call(
        self,
        name: str,
        arguments: Arguments,
        *,
        call_id: str | None = None,
        native: Any = None,
        deps: Any = None,
        on_progress: OnProgress | None = None,
        answer: Answer = Answer.NOT_ASKED,
        ask: Approve | None = None,
        fingerprint: str | None = None,
    ) -> Coroutine[Any, Any, Result]:
        """Await it to validate a call, see to its approval, and run it. Whatever goes wrong is an error result.

        Args:
            name: The name that the model sent, known or not.
            arguments: JSON text, bytes or a mapping.
            call_id: The id that the model or the framework gave the call.
            native: The framework's own context object.
            deps: The framework's own per-run deps.
            on_progress: The framework's own listener.
            answer: What a person said before the framework resumed. It is final.
            ask: The framework's way to ask now, if approval is needed and nobody was asked yet. It answers
                True or False, or raises `Pause` or one of the `passthrough` exceptions.
            fingerprint: `Call.fingerprint` from before the pause. Other values than were shown do not run.
        """
        caller = self._caller
        if ask is not None or answer is not _NOT_ASKED:
            caller = self._caller_with(answer, ask, fingerprint)
        try:
            plan = self._items[name]._plan
        except (KeyError, TypeError):
            unknown = self._prepare(name, arguments, self._context(name, call_id, native, deps, None))
            return pipeline.run(unknown, caller)
        if plan.is_plain and not plan.sees_context and caller.is_plain and type(self.deps) is not PerCall:
            return pipeline.attempt(plan, arguments, None, caller)  # Nothing would look at a context.
        return pipeline.attempt(
            plan, arguments, self._context(name, call_id, native, deps, on_progress), caller
        )

    def call_sync(
        self,
        name: str,
        arguments: Arguments,
        *,
        call_id: str | None = None,
        native: Any = None,
        deps: Any = None,
        on_progress: OnProgress | None = None,
        answer: Answer = Answer.NOT_ASKED,
        ask: Approve | None = None,
        fingerprint: str | None = None,
    ) -> Result:
        """`call`, from sync code."""
        call = self._prepare(name, arguments, self._context(name, call_id, native, deps, on_progress))
        return pipeline.run_sync(call, self._caller_with(answer, ask, fingerprint))

    async def question(
        self,
        name: str,
        arguments: Arguments,
        *,
        call_id: str | None = None,
        native: Any = None,
        deps: Any = None,
    ) -> Call | None:
        """The call to put to a person, for a framework that asks before it enters a tool. Nothing runs.

        None means that there is nothing to ask: go on to `call`, which refuses whatever is wrong with it.
        """
        if not (isinstance(name, str) and name in self.tools and self.may_ask(self.tools[name])):
            return None
        call = self._prepare(name, arguments, self._context(name, call_id, native, deps, None))
        try:
            if not (isinstance(call, Call) and await call.needs_approval()):
                return None
        except Exception:
            return None
        self._questions.open(call)
        return call._fresh()

    def check(
        self, name: str, arguments: Arguments, *, native: Any = None, deps: Any = None
    ) -> Result | None:
        """The error for invalid arguments, so that nobody is asked about them. Pass it on with `refuse`."""
        if (item := self.tools.get(name)) is None:
            return None
        if item._plan.forward is None:
            return item.check(arguments, rounded=self._caller.rounds_numbers)
        # What `call_tool` says about a tool depends on whether that is enabled for these deps.
        call = self._prepare(name, arguments, self._context(name, None, native, deps, None))
        return call if isinstance(call, Failure) and call.status == "invalid" else None

    async def refuse(
        self,
        name: str,
        result: Result,
        *,
        status: Status = "invalid",
        call_id: str | None = None,
        native: Any = None,
        deps: Any = None,
    ) -> Result:
        """Answer a call with the adapter's own error, such as for one that was cut off. Observers see it."""
        known = isinstance(name, str) and name in self.tools
        layers = self.tools[name]._plan.layers if known else self.tools._layers
        context = self._context(name, call_id, native, deps, None)
        failure = pipeline.rejected(Failure(status, result.text), str(name), context, layers)
        return await pipeline.run(failure, self._caller)

    async def drain(self, seconds: float) -> bool:
        """Wait for this export's calls to end, those that timed out or were cancelled too. Says if they did."""
        import anyio

        deadline = time.monotonic() + seconds
        with anyio.CancelScope(shield=True):
            while self._running and time.monotonic() < deadline:
                await anyio.sleep(0.01)
        return not self._running

    @staticmethod
    async def gather(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        """Run coroutines concurrently, on asyncio or trio. The results are in the same order."""
        return await concurrency.gather(works)

    @staticmethod
    def wait(work: Awaitable[T]) -> T:
        """Wait for an awaitable from sync code, even where an event loop is running."""
        return concurrency.run_blocking(work)

    def _context(
        self, name: str, call_id: str | None, native: Any, deps: Any, on_progress: OnProgress | None
    ) -> Context[Any]:
        context = Context(deps if self.deps is None else self.deps, call_id, name, native, self.on_progress)
        if on_progress is not None:
            context._listeners += (on_progress,)
        return context

    def _prepare(self, name: str, arguments: Arguments, context: Context[Any]) -> Call | Result:
        return self.tools.prepare(name, arguments, context, rounded=self._caller.rounds_numbers)

    def _caller_with(self, answer: Answer, ask: Approve | None, fingerprint: str | None) -> Caller:
        if type(answer) is not Answer:
            raise TypeError(
                f"answer= takes Answer.NOT_ASKED, Answer.APPROVED or Answer.REFUSED, not {answer!r}"
            )
        if self.approve is not None and answer is not Answer.REFUSED:
            return self._caller  # `approve` decides, though it cannot overrule a person's no.
        return dataclasses.replace(self._caller, ask=ask, answer=answer, fingerprint=fingerprint)
