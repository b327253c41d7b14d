"""A named group of tools."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from toolcast._arguments.parse import Arguments
from toolcast._call import messages, pipeline
from toolcast._call.call import Approve, Call, Middleware
from toolcast._context import Context, OnProgress
from toolcast._decorator import tool
from toolcast._errors import DefinitionError
from toolcast._host import Host
from toolcast._result import Result
from toolcast._tool import Tool, unbound_error

if TYPE_CHECKING:
    from toolcast.dialects import Dialect

Tools: TypeAlias = "Toolset | Callable[..., Any] | Iterable[Toolset | Callable[..., Any]]"
"""What a toolset is made from, and what every `export` takes."""

# Claude joins it with a tool's name into at most 128 characters.
TOOLSET_NAME = re.compile(r"[A-Za-z0-9_-]{1,57}")


class Toolset(Mapping[str, Tool[..., Any]]):
    """An ordered, read-only mapping of name to `Tool`.

    Args:
        items: Functions, tools and toolsets. A duplicate name is an error.
        name: The group's name, such as an MCP server's.
        middleware: Runs around each call, the first outermost. It stays with the tools wherever they go.
    """

    __slots__ = ("_name", "_tools")

    def __init__(
        self, items: Tools = (), *, name: str = "tools", middleware: Iterable[Middleware] = ()
    ) -> None:
        if not isinstance(name, str) or not TOOLSET_NAME.fullmatch(name):
            raise DefinitionError(
                f"A toolset cannot be named {name!r}. Use 1 to 57 ASCII letters, digits, _ or -."
            )
        layers = tuple(middleware)
        self._name = name
        self._tools: dict[str, Tool[..., Any]] = {}
        for item in _flatten(items):
            if item._binds:
                raise unbound_error(item)
            if item.name in self._tools:
                raise DefinitionError(
                    f"The toolset {name!r} has two tools named {item.name!r}. "
                    "Rename one with tool(fn, name=...), or use Toolset.prefixed."
                )
            self._tools[item.name] = item._with(_middleware=layers + item._middleware) if layers else item

    @classmethod
    def of(cls, tools: Tools) -> Toolset:
        """`tools` itself if it is a toolset, else a toolset of it."""
        return tools if isinstance(tools, Toolset) else cls(tools)

    @classmethod
    def from_object(
        cls, obj: object, *, name: str = "tools", middleware: Iterable[Middleware] = ()
    ) -> Toolset:
        """An object's `@tool` methods or, if it has none, its public methods. A library base adds none."""
        from toolcast._discovery.finding import object_tools

        return cls(object_tools(obj), name=name, middleware=middleware)

    @classmethod
    def from_module(
        cls,
        module: ModuleType | str | os.PathLike[str],
        *,
        name: str | None = None,
        middleware: Iterable[Middleware] = (),
    ) -> Toolset:
        """A module's toolset, else its `@tool`s, else the functions in its `__all__`.

        Args:
            module: The module, its dotted name, or the path of its file.
            name: By default, the name of the module's toolset.
            middleware: As for `Toolset`.
        """
        from toolcast._discovery.finding import load_module, module_tools

        found = module_tools(load_module(module), required=True)
        own = found[0].name if len(found) == 1 and isinstance(found[0], Toolset) else "tools"
        return cls(found, name=name or own, middleware=middleware)

    @classmethod
    def from_folder(
        cls, path: str | os.PathLike[str], *, name: str = "tools", middleware: Iterable[Middleware] = ()
    ) -> Toolset:
        """The tools of each public `.py` file in a folder. A file that fails to import is an error."""
        from toolcast._discovery.finding import folder_tools

        return cls(folder_tools(path), name=name, middleware=middleware)

    @property
    def name(self) -> str:
        """The group's name."""
        return self._name

    def prefixed(self, prefix: str) -> Toolset:
        """The same tools, named `prefix_name`. A prefix that ends in `_` or `-` is used as it is."""
        prefix += "" if not prefix or prefix.endswith(("_", "-")) else "_"
        return Toolset((item._with(name=prefix + name) for name, item in self.items()), name=self.name)

    def filtered(self, predicate: Callable[[Tool[..., Any]], object]) -> Toolset:
        """The tools for which `predicate(tool)` holds."""
        return Toolset([item for item in self.values() if predicate(item)], name=self.name)

    def in_dialect(self, dialect: Dialect) -> Toolset:
        """Each tool in a dialect. One that would break a limit on the whole request goes out non-strict."""
        from toolcast.dialects._limits import fit_together

        return Toolset(fit_together(self.values(), dialect), name=self.name)

    def prepare(
        self, name: str, arguments: Arguments, context: Context[Any] | None = None, *, rounded: bool = False
    ) -> Call | Result:
        """`Tool.prepare`, by name. An unknown name gives an error result."""
        if isinstance(name, str) and name in self._tools:
            return self._tools[name].prepare(arguments, context, rounded=rounded)
        host = Host(deps=context and context.deps)
        offered = (known for known, item in self.items() if host.offers(item, context and context.native))
        return messages.unknown_tool(name, offered)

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
        call = self.prepare(name, arguments, Context(deps, None, name, None, on_progress))
        return await pipeline.run(call, approve, False, ())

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
        call = self.prepare(name, arguments, Context(deps, None, name, None, on_progress))
        return pipeline.run_sync(call, approve, ())

    def __getitem__(self, name: str) -> Tool[..., Any]:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    def __repr__(self) -> str:
        return f"<Toolset {self.name}: {', '.join(self)}>"


def _flatten(items: Any) -> Iterator[Tool[..., Any]]:
    if isinstance(items, Toolset):
        yield from items.values()
    elif isinstance(items, Iterable) and not isinstance(items, (str, bytes, Mapping)) and not callable(items):
        for item in items:
            yield from _flatten(item)
    elif _is_native(items):
        raise DefinitionError(
            f"{type(items).__name__} {getattr(items, 'name', '')!r} is a framework's own tool. "
            "Bring it in with adopt(), from that framework's module in toolcast_adapters."
        )
    elif items is None:
        raise DefinitionError("A toolset is made from functions, tools and toolsets, not from None.")
    else:
        yield tool(items)


def _is_native(item: object) -> bool:
    return type(item).__module__.partition(".")[0] in (
        "agents",
        "claude_agent_sdk",
        "langchain_core",
        "pydantic_ai",
    )
