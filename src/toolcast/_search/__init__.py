"""`Toolset.searchable`: two tools that stand for a whole catalogue."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from toolcast._arguments.explain import nearest
from toolcast._arguments.reader import Values
from toolcast._call import pipeline
from toolcast._call.call import Call
from toolcast._call.caller import Layers
from toolcast._call.concurrency import in_thread
from toolcast._context import Context
from toolcast._errors import DefinitionError
from toolcast._jsonschema import markers
from toolcast._result import Result
from toolcast._search.index import Index
from toolcast._tool import Tool

# Only the real tool knows which of its arguments are secret, so an error here must repeat none of them.
_Arguments = Annotated[dict[str, Any], Field(json_schema_extra={markers.SECRET: True})]


def searchable_tools(
    tools: Mapping[str, Tool[..., Any]], layers: Layers, *, keep: str | Iterable[str], limit: int
) -> list[Tool[..., Any]]:
    """The kept tools, `search_tools` and `call_tool`."""
    if any(item._forwarder and item.enabled for item in tools.values()):
        raise DefinitionError(
            "A searchable toolset whose call_tool has enabled= cannot be put inside another."
        )
    tools = {name: item for name, item in tools.items() if not _catalogue_of(item)} | hidden_tools(tools)
    kept = [keep] if isinstance(keep, str) else list(dict.fromkeys(keep))
    for name in kept:
        if name not in tools:
            raise DefinitionError(
                f"keep= names {name!r}, which is not in the toolset. {nearest(name, tools)}".strip()
            )
    if type(limit) is not int or limit < 1:
        raise DefinitionError(f"limit= takes a positive integer, not {limit!r}.")
    catalogue = Catalogue(tools, limit)
    search = Tool(catalogue.search_tools, read_only=True)
    # `approval` only has each framework set up its pause. Whether a call needs it is the real tool's to say.
    call = Tool(catalogue.call_tool, approval=any(item.approval for item in tools.values()))
    # Middleware and overrides belong to the real tools, which have them already.
    shared = layers._replace(middleware=(), overrides=())
    return [
        *(tools[name] for name in kept),
        search._inside(shared),
        call._for_catalogue(call.fn, catalogue)._inside(shared),
    ]


def hidden_tools(tools: Mapping[str, Tool[..., Any]]) -> dict[str, Tool[..., Any]]:
    """The tools that are reached only through a `call_tool` among these, inside the layers around that."""
    return {
        name: item._inside(caller._layers)
        for caller in tools.values()
        if caller._forwarder
        for name, item in caller._forwarder.tools.items()
        if name not in tools
    }


def with_catalogues(
    tools: Iterable[Tool[..., Any]],
    change: Callable[[Iterable[Tool[..., Any]]], Iterable[Tool[..., Any]]],
    prefix: str,
) -> Iterator[Tool[..., Any]]:
    """These tools, with a change made to those behind each `search_tools` and `call_tool` among them."""
    changed: dict[Catalogue, Catalogue] = {}
    for item in tools:
        if old := _catalogue_of(item):
            if old not in changed:
                changed[old] = Catalogue({each.name: each for each in change(old.tools.values())}, old.limit)
            item = item._for_catalogue(
                getattr(changed[old], item.fn.__name__), item._forwarder and changed[old]
            )
            item = item._with(
                description=re.sub(r"[\w-]*(search_tools|call_tool)", rf"{prefix}\g<0>", item.description)
            )
        yield item


def _catalogue_of(item: Tool[..., Any]) -> Catalogue | None:
    owner = getattr(item.fn, "__self__", None)
    return owner if isinstance(owner, Catalogue) else None


class Catalogue:
    """The tools behind `search_tools` and `call_tool`."""

    def __init__(self, tools: Mapping[str, Tool[..., Any]], limit: int) -> None:
        self.tools, self.limit = tools, limit
        self._index = Index(tools.values())

    async def search_tools(self, ctx: Context, query: str) -> Any:
        """Find tools for a task. Many more are available than are listed. Run one with call_tool.

        Args:
            query: A few words on what you want to do, or a tool's name.
        """
        if not self._index.is_built:
            await in_thread(self._index.build)
        ranked = self._index.search(query)
        offered = (
            item for item in ranked if pipeline.is_offered(item.name, item.enabled, ctx.deps, ctx.native)
        )
        return [
            {"name": item.name, "description": item.description, "input_schema": item.input_schema}
            for item in itertools.islice(offered, self.limit)
        ]

    def call_tool(self, name: str, arguments: _Arguments = {}) -> Any:  # noqa: B006
        """Run a tool that search_tools found.

        Args:
            name: The tool's name.
            arguments: Its arguments, as its input_schema describes them.
        """
        raise DefinitionError("call_tool has no function of its own. Use .invoke(), or call the real tool.")

    def forward_inside(self, layers: Layers) -> Callable[[Values, Context[Any], bool], Call | Result]:
        """What makes the real tool's call, inside the layers that toolsets have put around `call_tool`."""
        wrapped: dict[str, Tool[..., Any]] = {}

        def forward(values: Values, context: Context[Any], rounded: bool) -> Call | Result:
            if (name := values["name"]) not in self.tools:
                known = ((item.name, item.enabled) for item in self.tools.values())
                return pipeline.unknown(name, known, context, layers)
            if name not in wrapped:
                wrapped[name] = self.tools[name]._inside(layers)
            return wrapped[name].prepare(values["arguments"], context, rounded)

        return forward

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalogue, (self.tools, self.limit)
