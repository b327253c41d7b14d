"""Finds the tools of an object, a module or a folder."""

import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from toolcast._errors import DefinitionError
from toolcast._tool import Tool
from toolcast._toolset import Toolset


def object_tools(obj: object) -> list[Any]:
    if isinstance(obj, type):
        raise DefinitionError(f"Toolset.from_object takes an instance. Pass {obj.__name__}(), not the class.")
    members: dict[str, Any] = {}
    inherited: set[str] = set()
    for cls in reversed(type(obj).__mro__):
        members.update(vars(cls))
        if _is_library_base(cls, type(obj)):
            inherited.update(
                vars(cls)
            )  # An override of a library's hook, such as model_post_init, is no tool.
    members.update(
        {name: value for name, value in getattr(obj, "__dict__", {}).items() if isinstance(value, Tool)}
    )
    functions = {name: getattr(member, "__func__", member) for name, member in members.items()}
    names = [name for name, function in functions.items() if isinstance(function, Tool)] or [
        name
        for name, function in functions.items()
        if callable(function) and inspect.isroutine(function) and not name.startswith("_")
        if name not in inherited and name not in _validators(obj)
    ]
    if not names:
        raise DefinitionError(f"{type(obj).__name__} has no @tool method and no public method of its own.")
    return [getattr(obj, name) for name in names]


def _validators(obj: object) -> set[str]:
    decorators = getattr(type(obj), "__pydantic_decorators__", None)
    kinds = ("field_validators", "model_validators", "field_serializers", "model_serializers", "validators")
    return {name for kind in kinds for name in getattr(decorators, kind, ())}


def _is_library_base(base: type, cls: type) -> bool:
    package = base.__module__.partition(".")[0]
    if package == cls.__module__.partition(".")[0]:
        return False
    parts = Path(getattr(sys.modules.get(package), "__file__", None) or "").parts
    return package in sys.stdlib_module_names or "site-packages" in parts or "dist-packages" in parts


def module_tools(module: ModuleType, *, required: bool) -> list[Any]:
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    toolsets = _distinct(value for value in public.values() if isinstance(value, Toolset))
    # A toolset that another one holds whole is only a part of that one.
    for part in list(toolsets):
        if any(other is not part and _sources(part) <= _sources(other) for other in toolsets):
            toolsets = [other for other in toolsets if other is not part]
    listed = [getattr(module, name, None) for name in getattr(module, "__all__", ())]
    found = (
        toolsets
        or _distinct(value for value in public.values() if isinstance(value, Tool))
        or [value for value in listed if callable(value) and not isinstance(value, type)]
    )
    if required and not found:
        raise DefinitionError(
            f"{getattr(module, '__file__', None) or module.__name__} has no tools. Give it a Toolset, "
            "mark functions with @tool, or list them in __all__."
        )
    return found


def _sources(toolset: Toolset) -> set[int]:
    return {id(item.fn) for item in toolset.values()}


def _distinct(values: Any) -> list[Any]:
    return list({id(value): value for value in values}.values())


def folder_tools(path: str | os.PathLike[str]) -> list[Any]:
    folder = Path(path)
    if not folder.is_dir():
        raise DefinitionError(f"{folder} is not a folder.")
    files = sorted(file for file in folder.glob("*.py") if not file.name.startswith(("_", ".")))
    found = _distinct(item for file in files for item in module_tools(load_module(file), required=False))
    if not found:
        raise DefinitionError(f"No file in {folder} has a Toolset, a @tool or functions in __all__.")
    # One file may import another's tools, to call them or to put them in its toolset.
    grouped = {source for item in found if isinstance(item, Toolset) for source in _sources(item)}
    return [
        item for item in found if isinstance(item, Toolset) or id(getattr(item, "fn", item)) not in grouped
    ]


def load_module(module: ModuleType | str | os.PathLike[str]) -> ModuleType:
    """A module, from itself, its dotted name or its path. A failed import is an error that names it."""
    if isinstance(module, ModuleType):
        return module
    try:
        if isinstance(module, str) and not module.endswith(".py"):
            return importlib.import_module(module)
        return _load_file(Path(module).resolve(strict=True))
    except (Exception, SystemExit) as error:
        raise DefinitionError(
            f"Cannot import {os.fspath(module)}: {type(error).__name__}: {error}"
        ) from error


def _load_file(file: Path) -> ModuleType:
    """Import a file as a member of a package made for its folder, so that no name clashes with another's.

    Its siblings can be imported both relatively and, while it loads, by their plain names.
    """
    folder = str(file.parent)
    plain = sys.modules.get(file.stem)
    if getattr(plain, "__file__", None) == str(file) and plain is not None:
        return plain
    package = f"_toolcast_{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}"
    if package not in sys.modules:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [folder]
    name = f"{package}.{file.stem.replace('.', '_')}"
    if name in sys.modules:
        return sys.modules[name]
    importlib.invalidate_caches()
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    loaded = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(folder)
    try:
        spec.loader.exec_module(loaded)
    except BaseException:
        del sys.modules[name]
        raise
    finally:
        sys.path.remove(folder)
    return loaded
