"""Finds the tools of a module or a folder.

`Toolset` calls this module, so it passes its own class. Among what is found, a toolset is the only mapping.
"""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from toolcast._discovery.file_loader import load_file
from toolcast._errors import DefinitionError
from toolcast._tool import Tool, wrapped_tool

if TYPE_CHECKING:
    from toolcast._toolset import Toolset


def module_tools(module: ModuleType, toolset_class: type[Toolset], *, required: bool) -> list[Any]:
    """A module's own tools. If it is `required` to have some, those that it only imports will do."""
    listed = [getattr(module, name, None) for name in getattr(module, "__all__", ())]
    marked = {name: value for name, value in vars(module).items() if _is_marked(value, toolset_class)}
    named = [value for value in listed if _is_marked(value, toolset_class)]
    made = _distinct(named or [value for name, value in marked.items() if not name.startswith("_")])
    own = [item for item in made if named or not _is_imported(item, module)]
    functions = [value for value in listed if callable(value) and not isinstance(value, type)]
    if not own and functions:  # A private toolset may hold these functions, with gates that they lack.
        own = _distinct(value for value in marked.values() if not _is_imported(value, module))
    found = _choose(own) or _distinct(functions) or (_choose(made) if required else [])
    if required and not found:
        raise DefinitionError(
            f"{getattr(module, '__file__', None) or module.__name__} has no tools. Give it a Toolset, "
            "mark functions with @tool, or list them in __all__."
        )
    return found


def _is_marked(value: Any, toolset_class: type) -> bool:
    """Whether this is a toolset or a tool, perhaps below another decorator."""
    return isinstance(value, (Tool, toolset_class)) or (
        inspect.isfunction(value) and wrapped_tool(value) is not None
    )


def _is_imported(item: Tool[..., Any] | Toolset, module: ModuleType) -> bool:
    """Whether another module made this. A package's own submodules do not count as others."""
    homes = {part.__module__ for part in (item.values() if isinstance(item, Mapping) else [item])}
    return any(
        value is item
        for home in homes
        if not f"{home}.".startswith(f"{module.__name__}.")
        for value in list(getattr(sys.modules.get(home), "__dict__", {}).values())
    )


def _choose(items: list[Any]) -> list[Any]:
    return _outermost(items) or items


def _outermost(items: list[Any]) -> list[Toolset]:
    """The toolsets among the items, but for those that another holds whole. Of two alike, the later stands."""
    toolsets: list[Any] = [item for item in items if isinstance(item, Mapping)]
    for part in list(toolsets):
        if any(other is not part and _sources(part) <= _sources(other) for other in toolsets):
            toolsets = [other for other in toolsets if other is not part]
    return toolsets


def _sources(toolset: Toolset) -> set[tuple[int, ...]]:
    return set(map(_source, toolset.values()))


def _source(item: Any) -> tuple[int, ...]:
    """What stays the same in a tool's copies. With other gates it is another tool, and must not be dropped."""
    gates = (item.approval, item.enabled) if isinstance(item, Tool) else (False, None)
    return tuple(map(id, (getattr(item, "fn", item), *gates)))


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({id(value): value for value in values}.values())


def folder_tools(path: str | os.PathLike[str], toolset_class: type[Toolset]) -> list[Any]:
    """The tools and toolsets of each public file in a folder. One error tells of all the files that fail."""
    folder = Path(path)
    if not folder.is_dir():
        raise DefinitionError(f"{folder} is not a folder.")
    files = sorted(
        file for file in folder.glob("*.py") if not file.name.startswith(("_", ".")) and not file.is_dir()
    )
    found: list[Any] = []
    errors: list[DefinitionError] = []
    for file in files:
        try:
            found += _file_tools(file, toolset_class)
        except DefinitionError as error:
            errors.append(error)
    if errors:
        raise errors[0] if len(errors) == 1 else DefinitionError("\n".join(map(str, errors)))
    found = _distinct(found)
    if not found:
        raise DefinitionError(f"No file in {folder} has a Toolset, a @tool or functions in __all__.")
    # One file may put another's tools in its toolset.
    toolsets = _outermost(found)
    grouped = {source for toolset in toolsets for source in _sources(toolset)}
    return [
        item
        for item in found
        if any(item is toolset for toolset in toolsets)
        or not (isinstance(item, Mapping) or _source(item) in grouped)
    ]


def _file_tools(file: Path, toolset_class: type[Toolset]) -> list[Any]:
    found = module_tools(load_module(file), toolset_class, required=False)
    try:
        for item in toolset_class(found).values():
            item.context_parameters  # noqa: B018  # Finishes a definition that waited for a later name.
    except DefinitionError as error:
        raise DefinitionError(f"In {file}: {error}") from None
    return found


def load_module(module: ModuleType | str | os.PathLike[str]) -> ModuleType:
    """A module, from itself, its dotted name or its path. A failed import is an error that names it."""
    if isinstance(module, ModuleType):
        return module
    if not isinstance(module, (str, os.PathLike)):
        raise DefinitionError(f"{module!r} is not a module, a dotted name or the path of a file.")
    try:
        if isinstance(module, str) and not module.endswith(".py"):
            return importlib.import_module(module)
        return load_file(Path(module).resolve(strict=True))
    except (Exception, SystemExit) as error:
        raise DefinitionError(
            f"Cannot import {os.fspath(module)}: {type(error).__name__}: {error}"
        ) from error
