"""Imports a Python file by its path, without touching `sys.path` or taking a top-level name.

A file outside any package joins one that is made for its folder. So two folders can each have a
`helpers.py`, and a file that is imported both by us and by its sibling runs once.
"""

import builtins
import hashlib
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_PREFIX = "_toolcast_"
_lock = threading.RLock()


def is_library(module: str) -> bool:
    """Whether a module belongs to the standard library or to an installed package."""
    if module.partition(".")[0] in sys.stdlib_module_names:
        return True
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(_location(module)).parts)


def _location(module: str) -> str:
    """The file or folder that importing this name would read, or nothing."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        return str(file)
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return ""
    return (spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), ""))) or ""


def _is_at(module: str, file: Path) -> bool:
    return bool(location := _location(module)) and Path(location).resolve() == file


def load_file(file: Path) -> ModuleType:
    """The module of a resolved path. A file outside a package is run again if a file of its folder has changed."""
    importlib.invalidate_caches()
    if name := _real_name(file):
        return importlib.import_module(name)
    package = f"{_PREFIX}{hashlib.sha256(os.fsencode(file.parent)).hexdigest()[:12]}"
    name = f"{package}.{file.stem.replace('.', '_')}"
    with _lock:
        _prepare(package, file.parent)
        if name not in sys.modules:
            spec: Any = importlib.util.spec_from_file_location(name, file, loader=_Loader(name, str(file)))
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


def _real_name(file: Path) -> str | None:
    """The file's own module name, if it is already imported or lies in a package that can be."""
    folders = list(reversed(file.parents))
    parts = [folder.name for folder in folders] + ([] if file.stem == "__init__" else [file.stem])
    for at in range(len(parts)):
        name = ".".join(parts[at:])
        if name in sys.modules and _is_at(name, file):
            return name
        init = Path(*folders[at : at + 1], "__init__.py")
        if (
            at < len(folders)
            and all(map(str.isidentifier, parts[at:]))
            and init.is_file()
            and _is_at(parts[at], init)
        ):
            return name
    return None


def _prepare(package: str, folder: Path) -> None:
    members = [name for name in list(sys.modules) if name.partition(".")[0] == package]
    loaders = (getattr(sys.modules[name].__spec__, "loader", None) for name in members)
    if any(isinstance(loader, _Loader) and loader.is_stale() for loader in loaders):
        for name in members:
            del sys.modules[name]
    if package not in sys.modules:
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    """Gives our loader to the files that a loaded file imports from its folder."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if path and name.startswith(_PREFIX) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    _source: bytes | None = None

    def get_code(self, fullname: str) -> CodeType:
        # No cached bytecode: it is dated to the second, and would hide a quick edit.
        self._source = self.get_data(self.path)
        return compile(self._source, self.path, "exec", dont_inherit=True)

    def is_stale(self) -> bool:
        return not os.path.isfile(self.path) or self._source not in (None, self.get_data(self.path))

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        super().exec_module(module)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """`import helpers` finds a sibling, as in a script, unless a library has that name."""
        package, top = self.name.partition(".")[0], name.partition(".")[0]
        if (
            level
            or package not in sys.modules
            or not _is_sibling(top, Path(sys.modules[package].__path__[0]))
        ):
            return builtins.__import__(name, globals, locals, fromlist, level)
        return builtins.__import__(name, {"__package__": package}, None, fromlist, 1)


def _is_sibling(name: str, folder: Path) -> bool:
    if name in sys.stdlib_module_names:
        return False
    for file in (folder / f"{name}.py", folder / name / "__init__.py"):
        if file.is_file():
            return not is_library(name) and not (name in sys.modules and _is_at(name, file))
    return (folder / name).is_dir() and not _location(name)
