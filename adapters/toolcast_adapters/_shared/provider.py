"""What the five provider modules share: the object for a hand-written loop."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from pydantic_core import from_json

from toolcast import Approve, Host, OnProgress, Result, Tool, Toolset, adapting

Json = dict[str, Any]


class Request(NamedTuple):
    """One call in a model's response."""

    id: str | None
    name: str
    arguments: Any
    cut_off: bool  # The model did not get to finish it.
    echo: Mapping[str, Any] = {}  # Fields of the call that its result must repeat.


class Wire(NamedTuple):
    """One provider's formats. What `read` takes has at least one of `fields`."""

    fields: tuple[str, ...]
    define: Callable[[list[Tool]], list[Json]]
    read: Callable[[Any], Iterable[Request]]
    write: Callable[[list[tuple[Request, Result]]], list[Json]]
    rounds_numbers: bool = False
    takes_list: bool = False


def get(source: Any, *names: str) -> Any:
    """The first of these fields that an SDK's object, or a plain dict, has."""
    fields = _fields(source)
    for name in names:
        if (value := getattr(source, name, None) if fields is None else fields.get(name)) is not None:
            return value
    return None


def _fields(source: Any) -> Mapping[str, Any] | None:
    if type(source) is dict:
        return source
    if hasattr(source, "__pydantic_extra__"):  # To ask a model for an attribute that it lacks is slow.
        return {**vars(source), **extra} if (extra := source.__pydantic_extra__) else vars(source)
    return source if isinstance(source, Mapping) else None


def echo(call: Any, *names: str) -> Json:
    """Those of these fields that a call has, as plain data."""
    found = {name: value for name in names if (value := get(call, name)) is not None}
    return {
        name: value.model_dump() if hasattr(value, "model_dump") else value for name, value in found.items()
    }


def is_whole(arguments: Any) -> bool:
    """Whether JSON text has its end. Cut off before it began, it would read as a wish for every default."""
    try:
        from_json(arguments)
    except (ValueError, TypeError):
        return False
    return True


def described(item: Tool) -> Json:
    """A tool's name and description. Some providers refuse an empty description."""
    return {"name": item.name} | ({"description": item.description} if item.description.strip() else {})


class Api:
    """A toolset for one provider's API.

    Attributes:
        tools: The toolset, in the provider's dialect. Each tool's `notes` say what was rewritten.
    """

    def __init__(self, tools: Toolset, wire: Wire) -> None:
        self.tools = tools
        self._wire = wire

    @property
    def definitions(self) -> list[Json]:
        """The value for the request's `tools`."""
        return self._wire.define(list(self.tools.values()))

    def definitions_for(self, deps: Any) -> list[Json]:
        """The same, without the tools that are not `enabled` for these deps."""
        host = Host(deps=deps)
        return self._wire.define([item for item in self.tools.values() if host.offers(item)])

    async def run(
        self,
        response: Any,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[Json]:
        """Run a response's calls concurrently, and return the messages to append after that response.

        Each call gets exactly one result, in order. The list is empty if there was no call.

        Args:
            response: The official SDK's response object, or the same as a plain dict.
            deps: The tools' deps, or `per_call(fn)`, whose `fn` gets the response.
            approve: Decides about approval. Without it, a call that needs approval does not run.
            on_progress: Hears the tools' progress.

        Raises:
            TypeError: If this is no such response. To return nothing would end the caller's loop in silence.
        """
        if not self._is_response(response):
            raise TypeError(
                f"run takes this API's whole response, which has {self._wire.fields[0]!r}, as an object or a "
                f"dict, and this {type(response).__name__} is not one. Collect a stream first."
            )
        host = Host(deps=deps, approve=approve, on_progress=on_progress)
        requests = list(self._wire.read(response))
        rounded = self._wire.rounds_numbers
        calls = [
            adapting.cut_off(name)
            if cut
            else self.tools.prepare(name, arguments, host.context(name, call_id, response), rounded=rounded)
            for call_id, name, arguments, cut, _ in requests
        ]
        return self._wire.write(list(zip(requests, await host.run_all(calls), strict=True))) if calls else []

    def _is_response(self, response: Any) -> bool:
        if isinstance(response, list):
            return self._wire.takes_list
        names = self._wire.fields
        return any(
            name in response if isinstance(response, Mapping) else hasattr(response, name) for name in names
        )

    def run_sync(
        self,
        response: Any,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[Json]:
        """`run`, from sync code."""
        return Host.wait(self.run(response, deps=deps, approve=approve, on_progress=on_progress))
