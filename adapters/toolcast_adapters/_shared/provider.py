"""What the five provider modules share: the object for a hand-written loop."""

from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, NamedTuple

from toolcast import Approve, Call, OnProgress, Result, Tool, Tools, Toolset
from toolcast.adapting import Host, with_note
from toolcast.dialects import PORTABLE, Dialect
from toolcast_adapters._shared.call_ids import answer_for, distinct_ids
from toolcast_adapters._shared.not_run import cut_off
from toolcast_adapters._shared.responses import Json, NotAResponse, Request
from toolcast_adapters._shared.result_limits import Limits, fit


class Reply(NamedTuple):
    """What answers one call."""

    request: Request
    result: Result  # Within the provider's limits.
    had_media: bool  # It then goes out as a list of blocks, even if a line of text stands for each.


class Wire(NamedTuple):
    """One provider's formats.

    Attributes:
        name: The API's name, for error messages.
        define: Writes the request's tools.
        read: Finds the calls in a response, or raises `NotAResponse`.
        write: Writes the messages that answer the calls.
        limits: What the provider takes in results.
        limits_for: Adjusts the limits to the platform that a response came from.
        most_tools: How many tools a request may have.
        rounds_numbers: Whether the provider puts every number through a float.
    """

    name: str
    define: Callable[[list[Tool]], list[Json]]
    read: Callable[[Any], Iterable[Request]]
    write: Callable[[list[Reply]], list[Json]]
    limits: Limits
    limits_for: Callable[[Any, Limits], Limits] = lambda response, limits: limits
    most_tools: int | None = None
    rounds_numbers: bool = False


def described(item: Tool) -> Json:
    """A tool's name and description. Some providers refuse an empty description."""
    return {"name": item.name} | ({"description": item.description} if item.description.strip() else {})


def choose_dialect(
    dialect: Dialect | None, *, strict: bool | None, strict_dialect: Dialect, default: Dialect
) -> Dialect:
    """The dialect that `export`'s two options ask for."""
    if dialect is None:
        return default if strict is None else strict_dialect if strict else PORTABLE
    if not isinstance(dialect, Dialect):
        raise TypeError(f"dialect= takes one of toolcast.dialects, such as LOCAL, and not {dialect!r}")
    if strict is not None and strict != dialect.strict:
        raise ValueError(f"strict={strict} contradicts the dialect {dialect.name}. Leave strict= out.")
    return dialect


class Messages(list[Json]):
    """The messages to append after a response. It is empty if the response had no calls.

    Attributes:
        direct: The first successful result of a tool with `return_direct`, or None. End the loop with it.
    """

    direct: Result | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # A history is often stored, and a tool's value may not allow that.


class Api:
    """A toolset for one provider's API.

    Attributes:
        tools: The toolset, in the provider's dialect. Each tool's `notes` say what was rewritten.
        instructions: The toolset's instructions, for the system prompt. Empty if it has none.
    """

    def __init__(self, tools: Tools, dialect: Dialect | None, wire: Wire) -> None:
        self._host = Host(tools, dialect=dialect, rounds_numbers=wire.rounds_numbers)
        self._wire = wire
        self.tools = _noting_too_many(self._host.tools, wire)
        self.instructions: str = self.tools.instructions or ""

    @property
    def definitions(self) -> list[Json]:
        """The value for the request's `tools`."""
        return self._wire.define(list(self.tools.values()))

    def definitions_for(self, deps: Any) -> list[Json]:
        """The same, without the tools that are not `enabled` for these deps."""
        return self._wire.define(self._host.offered(deps=deps))

    async def pending(self, response: Any, *, deps: Any = None) -> list[Call]:
        """The calls of a response that need approval. Nothing runs.

        Show each to a person, and give `run` the decisions, each under its `call.context.call_id`.

        Raises:
            TypeError: If this is not a response of this API.
        """
        questions = [
            await self._host.question(
                request.name, request.arguments, call_id=call_id, native=response, deps=deps
            )
            for call_id, request in self._read(response)
            if request.finished and request.namespace is None
        ]
        return [call for call in questions if call is not None]

    async def run(
        self,
        response: Any,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
        answers: Mapping[str, bool] | None = None,
        fingerprints: Mapping[str, str] | None = None,
    ) -> Messages:
        """Run a response's calls concurrently, and return the messages to append after that response.

        Each call gets exactly one result, in order. The list is empty if there was no call.

        Args:
            response: The official SDK's response object, or the same as a plain dict.
            deps: The tools' deps, or `per_call(fn)`, whose `fn` gets the response.
            approve: Decides about a call that needs approval and has no answer. Without it, that call does not run.
            on_progress: Hears the tools' progress.
            answers: A person's decisions about the `pending` calls, by call id. Only `True` approves, and
                anything else is a final refusal.
            fingerprints: The `fingerprint` of each pending call, by call id. With it, a call whose values have
                changed since it was shown does not run, even in another process.

        Raises:
            TypeError: If this is not a response of this API. To return nothing would end the loop in silence.
        """
        if answers is not None and not isinstance(answers, Mapping):
            raise TypeError(
                f"answers= takes a dict of call ids to True or False, not {type(answers).__name__}"
            )

        def attempt(call_id: str, request: Request) -> Coroutine[Any, Any, Result]:
            if not request.finished:
                error = cut_off(str(request.name)[:80])
                return self._host.refuse(request.name, error, call_id=call_id, native=response, deps=deps)
            return self._host.call(
                _full_name(request),
                request.arguments,
                call_id=call_id,
                native=response,
                deps=deps,
                on_progress=on_progress,
                answer=answer_for(call_id, request, answers or {}),
                ask=approve,
                fingerprint=(fingerprints or {}).get(call_id),
            )

        calls = self._read(response)
        results = await Host.gather([attempt(call_id, request) for call_id, request in calls])
        return self._messages(response, [request for _, request in calls], results)

    def pending_sync(self, response: Any, *, deps: Any = None) -> list[Call]:
        """`pending`, from sync code."""
        return Host.wait(self.pending(response, deps=deps))

    def run_sync(
        self,
        response: Any,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
        answers: Mapping[str, bool] | None = None,
        fingerprints: Mapping[str, str] | None = None,
    ) -> Messages:
        """`run`, from sync code."""
        return Host.wait(
            self.run(
                response,
                deps=deps,
                approve=approve,
                on_progress=on_progress,
                answers=answers,
                fingerprints=fingerprints,
            )
        )

    def _read(self, response: Any) -> list[tuple[str, Request]]:
        try:
            requests = list(self._wire.read(response))
        except NotAResponse:
            raise TypeError(
                f"Expected a whole response of {self._wire.name}, as an object or a dict, and this "
                f"{type(response).__name__} is not one. Collect the chunks of a stream first."
            ) from None
        return list(zip(distinct_ids(requests), requests, strict=True))

    def _messages(self, response: Any, requests: list[Request], results: list[Result]) -> Messages:
        if not requests:
            return Messages()
        fitted = fit(results, self._wire.limits_for(response, self._wire.limits))
        had_media = (result.has_media for result in results)
        messages = Messages(self._wire.write([*map(Reply, requests, fitted, had_media)]))
        for request, result in zip(requests, results, strict=True):
            if not result.is_error and self._host.returns_direct(request.name, request.arguments):
                messages.direct = result
                break
        return messages


def _noting_too_many(tools: Toolset, wire: Wire) -> Toolset:
    """This is no error, since `enabled` may hide some of them, and other servers with this API take more."""
    if wire.most_tools is None or len(tools) <= wire.most_tools:
        return tools
    note = f"(root): past the {wire.most_tools} tools that {wire.name} takes; use Toolset.searchable"
    noted = [
        item if at < wire.most_tools else with_note(item, note) for at, item in enumerate(tools.values())
    ]
    return Toolset(noted, name=tools.name, instructions=tools.instructions)


def _full_name(request: Request) -> str:
    """No tool of ours has a dot in its name, so a call to another namespace is one to an unknown tool."""
    return request.name if request.namespace is None else f"{request.namespace}.{request.name}"
