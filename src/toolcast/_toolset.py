"""A named group of tools."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack

from toolcast._arguments.parse import Arguments
from toolcast._call.call import Approve, Call, Middleware
from toolcast._call.caller import NO_LAYERS, NOBODY, Layers, Preprocess
from toolcast._call.outcome import Observer
from toolcast._context import Context, OnProgress
from toolcast._decorator import tool
from toolcast._errors import DefinitionError
from toolcast._frameworks import is_native_tool
from toolcast._introspect.callables import is_async
from toolcast._introspect.providers import Provider
from toolcast._result import Result
from toolcast._tool import Tool, unbound_error

if TYPE_CHECKING:
    from toolcast.dialects import Dialect

Tools: TypeAlias = "Toolset | Callable[..., Any] | Iterable[Toolset | Callable[..., Any]]"
"""What a toolset is made from, and what every `export` takes."""

# Claude joins it with a tool's name into at most 128 characters.
TOOLSET_NAME = re.compile(r"[A-Za-z0-9_-]{1,57}")


class Settings(TypedDict, total=False):
    """The keywords of `Toolset`, other than its name."""

    instructions: str | None
    middleware: Iterable[Middleware]
    observe: Observer | None
    preprocess: Preprocess | None
    overrides: Mapping[Any, Callable[..., Any]] | None
    max_result_chars: int | None


class Toolset(Mapping[str, Tool[..., Any]]):
    """An ordered, read-only mapping of name to `Tool`.

    What the keywords add stays with the tools wherever they go: into another toolset, or into an export.

    Args:
        items: Functions, tools and toolsets. A duplicate name is an error.
        name: The group's name, such as an MCP server's.
        instructions: How to use these tools together, for the targets that have a place for that. By default,
            those of the toolsets in `items`.
        middleware: Runs around each call, the first outermost.
        observe: Gets the `Outcome` of each attempted call, refused and unknown ones too. Sync or async.
        preprocess: `preprocess(name, arguments) -> arguments`, on the parsed JSON before validation.
        overrides: Replacements for the providers in `Depends`, at any depth.
        max_result_chars: The most text that the model gets from a tool that sets no limit of its own.
    """

    __slots__ = ("_instructions", "_layers", "_name", "_tools")

    def __init__(
        self,
        items: Tools = (),
        *,
        name: str = "tools",
        instructions: str | None = None,
        middleware: Iterable[Middleware] = (),
        observe: Observer | None = None,
        preprocess: Preprocess | None = None,
        overrides: Mapping[Any, Callable[..., Any]] | None = None,
        max_result_chars: int | None = None,
    ) -> None:
        if not isinstance(name, str) or not TOOLSET_NAME.fullmatch(name):
            raise DefinitionError(
                f"A toolset cannot be named {name!r}. Use 1 to 57 ASCII letters, digits, _ or -."
            )
        if not (instructions is None or isinstance(instructions, str)):
            raise DefinitionError(f"instructions= takes a string, not {type(instructions).__name__}.")
        layers = _layers_of(middleware, observe, preprocess, overrides or {}, max_result_chars)
        parts: list[Toolset] = []
        self._name = name
        self._tools: dict[str, Tool[..., Any]] = {}
        for item in _flatten(items, parts):
            if item._binds:
                raise unbound_error(item)
            if item.name in self._tools:
                raise DefinitionError(
                    f"The toolset {name!r} has two tools named {item.name!r}. "
                    "Rename one with tool(fn, name=...), or use Toolset.prefixed."
                )
            self._tools[item.name] = item if layers is NO_LAYERS else item._inside(layers)
        inherited = "\n\n".join(dict.fromkeys(part.instructions for part in parts if part.instructions))
        self._instructions = (inherited if instructions is None else instructions) or None
        # For a call to an unknown name, which belongs to no tool.
        self._layers: Layers = functools.reduce(Layers.around, (part._layers for part in parts), layers)

    @classmethod
    def of(cls, tools: Tools) -> Toolset:
        """`tools` itself if it is a toolset, else a toolset of it."""
        return tools if isinstance(tools, Toolset) else cls(tools)

    @classmethod
    def from_object(
        cls,
        obj: object,
        *,
        name: str = "tools",
        include: str | Iterable[str] | None = None,
        exclude: str | Iterable[str] = (),
        skip_invalid: bool = False,
        **settings: Unpack[Settings],
    ) -> Toolset:
        """An object's `@tool` methods or, if it has none, its public methods. A library base adds none.

        Args:
            obj: An instance, such as an SDK's client.
            name: The group's name.
            include: Only the methods with these names, or that fit these glob patterns.
            exclude: Names or patterns to leave out.
            skip_invalid: Log each method that cannot be a tool, and go on without it.
            settings: As for `Toolset`.
        """
        from toolcast._discovery.objects import object_tools

        found = object_tools(obj, include=include, exclude=exclude, skip_invalid=skip_invalid)
        return cls(found, name=name, **settings)

    @classmethod
    def from_module(
        cls,
        module: ModuleType | str | os.PathLike[str],
        *,
        name: str | None = None,
        **settings: Unpack[Settings],
    ) -> Toolset:
        """A module's toolset, else its `@tool`s, else the functions in its `__all__`.

        Args:
            module: The module, its dotted name, or the path of its file.
            name: By default, the name of the module's toolset.
            settings: As for `Toolset`.
        """
        from toolcast._discovery.modules import load_module, module_tools

        found = module_tools(load_module(module), Toolset, required=True)
        own = found[0].name if len(found) == 1 and isinstance(found[0], Toolset) else "tools"
        return cls(found, name=name or own, **settings)

    @classmethod
    def from_folder(
        cls, path: str | os.PathLike[str], *, name: str = "tools", **settings: Unpack[Settings]
    ) -> Toolset:
        """The tools of each public `.py` file in a folder. A file that fails to import is an error."""
        from toolcast._discovery.modules import folder_tools

        return cls(folder_tools(path, Toolset), name=name, **settings)

    @property
    def name(self) -> str:
        """The group's name."""
        return self._name

    @property
    def instructions(self) -> str | None:
        """How to use these tools together."""
        return self._instructions

    @property
    def searched(self) -> Toolset:
        """The tools that the model reaches only through `call_tool`. Empty unless `searchable` made this."""
        if not any(item._forwarder for item in self.values()):
            return self._holding(())
        from toolcast._search import hidden_tools

        return self._holding(hidden_tools(self).values())

    def _changed(
        self, change: Callable[[Iterable[Tool[..., Any]]], Iterable[Tool[..., Any]]], prefix: str = ""
    ) -> Toolset:
        """This toolset with a change made to its tools, and to those that `searchable` has hidden."""
        tools = change(self.values())
        if any(item._forwarder for item in self.values()):
            from toolcast._search import with_catalogues

            tools = with_catalogues(tools, change, prefix)
        return self._holding(tools)

    def _holding(self, tools: Iterable[Tool[..., Any]]) -> Toolset:
        """This toolset with other tools, which have its layers already."""
        other = Toolset(tools, name=self.name, instructions=self.instructions)
        other._layers = self._layers
        return other

    def prefixed(self, prefix: str) -> Toolset:
        """The same tools, named `prefix_name`. A prefix that ends in `_` or `-` is used as it is."""
        prefix += "" if not prefix or prefix.endswith(("_", "-")) else "_"
        return self._changed(lambda tools: (item._with(name=prefix + item.name) for item in tools), prefix)

    def filtered(self, predicate: Callable[[Tool[..., Any]], object]) -> Toolset:
        """The tools for which `predicate(tool)` holds, also among those behind `call_tool`."""
        return self._changed(lambda tools: filter(predicate, tools))

    def in_dialect(self, dialect: Dialect) -> Toolset:
        """Each tool in a dialect. One that would break a limit on the whole request goes out non-strict."""
        from toolcast.dialects._limits import fit_together

        return self._holding(fit_together(self.values(), dialect))

    def searchable(self, *, keep: str | Iterable[str] = (), limit: int = 5) -> Toolset:
        """Two tools in place of all these: `search_tools(query)` and `call_tool(name, arguments)`.

        A call through `call_tool` is the real tool's call, with its own validation, gates and dependencies.

        Args:
            keep: The names of tools that the model still sees from the start.
            limit: How many tools a search gives at most.
        """
        from toolcast._search import searchable_tools

        return self._holding(searchable_tools(self._tools, self._layers, keep=keep, limit=limit))

    def prepare(
        self, name: str, arguments: Arguments, context: Context[Any] | None = None, *, rounded: bool = False
    ) -> Call | Result:
        """`Tool.prepare`, by name. An unknown name gives an error result."""
        if isinstance(name, str) and name in self._tools:
            return self._tools[name].prepare(arguments, context, rounded=rounded)
        from toolcast._call import pipeline

        return pipeline.unknown(
            name, ((known, item.enabled) for known, item in self.items()), context, self._layers
        )

    async def invoke(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
    ) -> Result:
        """`Tool.invoke`, by name. An unknown name gives an error result."""
        if isinstance(name, str) and name in self._tools:
            return await self._tools[name].invoke(
                arguments, deps=deps, approve=approve, on_progress=on_progress
            )
        from toolcast._call import pipeline

        return await pipeline.run(self.prepare(name, arguments, Context(deps)), NOBODY)

    def invoke_sync(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
    ) -> Result:
        """`invoke`, from sync code."""
        if isinstance(name, str) and name in self._tools:
            return self._tools[name].invoke_sync(
                arguments, deps=deps, approve=approve, on_progress=on_progress
            )
        from toolcast._call import pipeline

        return pipeline.run_sync(self.prepare(name, arguments, Context(deps)), NOBODY)

    def __getitem__(self, name: str) -> Tool[..., Any]:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    def __repr__(self) -> str:
        return f"<Toolset {self.name}: {', '.join(self)}>"


def _layers_of(
    middleware: Iterable[Middleware],
    observe: Observer | None,
    preprocess: Preprocess | None,
    overrides: Mapping[Any, Callable[..., Any]],
    limit: int | None,
) -> Layers:
    if not isinstance(middleware, Iterable) or not all(map(callable, listed := tuple(middleware))):
        raise DefinitionError("middleware= takes a list of async functions: middleware=[first, second].")
    if observe is not None and not callable(observe):
        raise DefinitionError("observe= takes one function, which gets each call's Outcome.")
    if preprocess is not None and (not callable(preprocess) or is_async(preprocess)):
        raise DefinitionError("preprocess= takes a sync function: preprocess(name, arguments) -> arguments.")
    if not (limit is None or (type(limit) is int and limit > 0)):
        raise DefinitionError(f"max_result_chars= takes a positive integer, not {limit!r}.")
    if not all(callable(original) and callable(other) for original, other in overrides.items()):
        raise DefinitionError(
            "overrides= maps a provider to another provider. For a fixed value, use lambda: value."
        )
    layers = Layers(
        listed,
        () if observe is None else (observe,),
        () if preprocess is None else (preprocess,),
        tuple((original, Provider.of(other, {})) for original, other in overrides.items()),
        limit,
    )
    return NO_LAYERS if layers == NO_LAYERS else layers


def _flatten(items: Any, parts: list[Toolset]) -> Iterator[Tool[..., Any]]:
    """Each tool in `items`. The toolsets among them are added to `parts`."""
    if isinstance(items, Tool):
        yield items
    elif isinstance(items, Toolset):
        parts.append(items)
        yield from items.values()
    elif type(items) is not FunctionType and is_native_tool(items):
        raise DefinitionError(
            f"{type(items).__name__} {getattr(items, 'name', '')!r} is a framework's own tool. "
            "Bring it in with adopt(), from that framework's module in toolcast_adapters."
        )
    elif type(items) is not FunctionType and hasattr(type(items), "include_router"):
        raise DefinitionError(
            f"{type(items).__name__} is no tool. List the functions of the routes that you want."
        )
    elif isinstance(items, Iterable) and not isinstance(items, (str, bytes, Mapping)) and not callable(items):
        for item in items:
            yield from _flatten(item, parts)
    elif callable(items) or isinstance(items, classmethod):
        yield tool(items)
    else:
        found = "None" if items is None else f"{type(items).__name__} objects"
        raise DefinitionError(
            f"A toolset is made from functions, tools and toolsets, not from {found}. "
            "For an object's methods or a module's functions, use Toolset.from_object or Toolset.from_module."
        )
