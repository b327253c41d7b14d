"""What the five provider modules share: the object for a hand-written loop."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from toolcast import Approve, Host, OnProgress, Result, Tool, Toolset

Json = dict[str, Any]
CUT_OFF = "{"  # The arguments of a call that the token limit cut short. They read as broken JSON.


class Request(NamedTuple):
    """One call in a model's response."""

    id: str | None
    name: str
    arguments: Any


class Wire(NamedTuple):
    """One provider's formats."""

    define: Callable[[list[Tool]], list[Json]]
    read: Callable[[Any], Iterable[Request]]
    write: Callable[[list[tuple[Request, Result]]], list[Json]]
    rounds_numbers: bool = False


def get(source: Any, *names: str) -> Any:
    """The first of these fields that an SDK's object, or a plain dict, has."""
    for name in names:
        value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
        if value is not None:
            return value
    return None


def described(item: Tool) -> Json:
    """A tool's name and description. Some providers refuse an empty description."""
    return {"name": item.name, "description": item.description} if item.description else {"name": item.name}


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
        """
        host = Host(deps=deps, approve=approve, on_progress=on_progress)
        requests = list(self._wire.read(response))
        rounded = self._wire.rounds_numbers
        calls = [
            self.tools.prepare(name, arguments, host.context(name, call_id, response), rounded=rounded)
            for call_id, name, arguments in requests
        ]
        return self._wire.write(list(zip(requests, await host.run_all(calls), strict=True))) if calls else []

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
