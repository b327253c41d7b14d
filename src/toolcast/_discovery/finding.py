"""Finds the tools of an object, a module or a folder."""

import functools
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from toolcast._decorator import tool
from toolcast._discovery.file_loader import is_library, load_file
from toolcast._errors import DefinitionError
from toolcast._tool import Tool, wrapped_tool
from toolcast._toolset import Toolset


def object_tools(obj: object) -> list[Any]:
    if isinstance(obj, type):
        raise DefinitionError(f"Toolset.from_object takes an instance. Pass {obj.__name__}(), not the class.")
    members: dict[str, Any] = {}
    overriding: set[str] = set()
    hooks = _validators(obj)
    for cls in reversed(type(obj).__mro__):
        for name, member in vars(cls).items():
            if (old := wrapped_tool(members.get(name))) and _is_method(member) and not wrapped_tool(member):
                if old._has_rules:
                    raise DefinitionError(
                        f"{cls.__name__}.{name} overrides a tool and would lose its options. Mark it with @tool too."
                    )
                overriding.add(name)
        members.update(vars(cls))
        if _is_library_base(cls, type(obj)):
            # An override of a library's hook, such as model_post_init, is no tool either.
            hooks.update(vars(cls).keys() - getattr(cls, "__abstractmethods__", ()))
    members.update(
        {name: value for name, value in getattr(obj, "__dict__", {}).items() if isinstance(value, Tool)}
    )
    marked: dict[int, str] = {}  # A tool that has two names in its class is still one tool.
    public: list[str] = []
    for name, member in members.items():
        function = member.__func__ if isinstance(member, (classmethod, staticmethod)) else member
        if _is_method(function) and (wrapped_tool(function) or name in overriding):
            marked.setdefault(id(function), name)
        elif _is_method(function) and not name.startswith("_") and name not in hooks:
            public.append(name)
    if marked:
        return [getattr(obj, name) for name in marked.values()]
    if not public:
        raise DefinitionError(f"{type(obj).__name__} has no @tool method and no public method of its own.")
    # By the attribute's name: a decorator without `wraps` leaves every method named `wrapper`.
    return _each(functools.partial(tool, getattr(obj, name), name=name) for name in public)


def _is_method(member: Any) -> bool:
    return (callable(member) and inspect.isroutine(member)) or isinstance(member, functools.partialmethod)


def _each(steps: Iterable[Callable[[], Any]]) -> list[Any]:
    """What each step gives. If some fail, one error tells of them all."""
    results, errors = [], []
    for step in steps:
        try:
            results.append(step())
        except DefinitionError as error:
            errors.append(error)
    if len(errors) > 1:
        raise DefinitionError("\n".join(map(str, errors))) from errors[0]
    if errors:
        raise errors[0]
    return results


def _validators(obj: object) -> set[str]:
    decorators = getattr(type(obj), "__pydantic_decorators__", None)
    kinds = ("field_validators", "model_validators", "field_serializers", "model_serializers", "validators")
    return {name for kind in kinds for name in getattr(decorators, kind, ())}


def _is_library_base(base: type, cls: type) -> bool:
    return base.__module__.partition(".")[0] != cls.__module__.partition(".")[0] and is_library(
        base.__module__
    )


def module_tools(module: ModuleType, *, required: bool) -> list[Any]:
    """A module's own tools. If it is `required` to have some, those that it only imports will do."""
    listed = [getattr(module, name, None) for name in getattr(module, "__all__", ())]
    marked = {name: value for name, value in vars(module).items() if _is_marked(value)}
    named = list(filter(_is_marked, listed))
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


def _is_marked(value: Any) -> bool:
    """Whether this is a toolset or a tool, perhaps below another decorator."""
    return isinstance(value, (Tool, Toolset)) or (
        inspect.isfunction(value) and wrapped_tool(value) is not None
    )


def _is_imported(item: Tool[..., Any] | Toolset, module: ModuleType) -> bool:
    """Whether another module made this. A package's own submodules do not count as others."""
    homes = {part.__module__ for part in (item.values() if isinstance(item, Toolset) else [item])}
    return any(
        value is item
        for home in homes
        if not f"{home}.".startswith(f"{module.__name__}.")
        for value in list(getattr(sys.modules.get(home), "__dict__", {}).values())
    )


def _choose(items: list[Any]) -> list[Any]:
    return _outermost([item for item in items if isinstance(item, Toolset)]) or items


def _outermost(toolsets: list[Toolset]) -> list[Toolset]:
    """A toolset that another one holds whole is only a part of that one. Of two alike, the later stands."""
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


def folder_tools(path: str | os.PathLike[str]) -> list[Any]:
    folder = Path(path)
    if not folder.is_dir():
        raise DefinitionError(f"{folder} is not a folder.")
    files = sorted(
        file for file in folder.glob("*.py") if not file.name.startswith(("_", ".")) and not file.is_dir()
    )
    by_file = _each(functools.partial(_file_tools, file) for file in files)
    found = _distinct(item for items in by_file for item in items)
    if not found:
        raise DefinitionError(f"No file in {folder} has a Toolset, a @tool or functions in __all__.")
    # One file may put another's tools in its toolset.
    toolsets = _outermost([item for item in found if isinstance(item, Toolset)])
    grouped = {source for toolset in toolsets for source in _sources(toolset)}
    return [
        item
        for item in found
        if any(item is toolset for toolset in toolsets)
        or not (isinstance(item, Toolset) or _source(item) in grouped)
    ]


def _file_tools(file: Path) -> list[Any]:
    found = module_tools(load_module(file), required=False)
    try:
        for item in Toolset(found).values():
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
