"""From a TARGET on the command line to a file, a toolset or deps."""

import contextlib
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from toolcast import DefinitionError, Toolset
from toolcast._arguments.explain import nearest
from toolcast._discovery.modules import load_module, module_tools
from toolcast.cli._errors import Mistake, explain
from toolcast.cli._remote import is_url, listed_tools

_DOTTED = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_HOST_AND_PORT = re.compile(r"[\w.-]+:\d+(?:/|$)")


class Place(NamedTuple):
    """Where a TARGET is."""

    path: Path  # A file or a folder.
    module: str | None  # The name that imports this file, if one does.
    name: str | None  # What follows the colon.


def locate(target: str) -> Place:
    """Find a TARGET, and make its neighbours importable. Nothing is run."""
    if is_url(target):
        raise Mistake("This needs the tools' source, not a URL. Give file.py, package.module or a folder.")
    where, name = _split(target)
    path, local = Path(where), Path(*where.split("."))
    _add_to_path(Path.cwd())
    try:
        # As in Python, `shop` is shop.py rather than a plain folder beside it.
        if where and path.is_dir() and not (where.isidentifier() and Path(f"{where}.py").is_file()):
            return _file(path / "__init__.py", name) if name else Place(path, None, None)
        if where.endswith(".py") or path.is_file():
            return _file(path, name)
        if _DOTTED.fullmatch(where):
            found = find_module(where)
            if (own := local.with_suffix(".py")).is_file() and found != own.resolve():
                return _file(own, name)  # The user's `calendar` is not the standard library's.
            if found:
                return Place(found, where, name or None)
    except OSError as error:
        raise Mistake(f"Cannot read {where}: {error.strerror}.") from None
    advice = "Give file.py, package.module or a folder."
    if _HOST_AND_PORT.match(where):
        advice = "A URL starts with http:// or https://."
    raise Mistake(f"There is no file, folder or module {where!r}. {advice}")


def _split(target: str) -> tuple[str, str]:
    """The place, and the name after its colon, which may be empty."""
    where, colon, name = target.rpartition(":")
    return (where, name) if colon and _DOTTED.fullmatch(name.replace("-", "_")) else (target, "")


def _file(path: Path, name: str) -> Place:
    if not path.is_file():
        raise Mistake(f"There is no file {path}.")
    if path.suffix != ".py":
        raise Mistake(f"{path} is not a Python module: its name must end in .py.")
    file = path.resolve()
    root = next((parent for parent in file.parents if not (parent / "__init__.py").is_file()), file.parent)
    _add_to_path(root)
    _add_to_path(file.parent)
    dotted = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    return Place(path, dotted if find_module(dotted) == file else None, name or None)


def _add_to_path(folder: Path) -> None:
    # Last, so that a tool file named `email.py` or `github.py` hides no library.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def find_module(dotted: str) -> Path | None:
    """The file or folder that a module's name stands for. Unlike `find_spec`, this imports no parent."""
    top, *rest = dotted.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    folders = list(spec.submodule_search_locations or ()) if spec else []
    for part in rest:
        spec = PathFinder.find_spec(part, folders)
        folders = [str(inner) for folder in folders if (inner := Path(folder, part)).is_dir()]
    if spec and spec.has_location and spec.origin:
        return Path(spec.origin).resolve()
    return Path(folders[0]) if folders else None


def source_files(folder: Path) -> list[Path]:
    """A folder's public files, as `Toolset.from_folder` reads them. A package's `__init__.py` comes first."""
    files = sorted(file for file in folder.glob("*.py") if not file.name.startswith(("_", ".")))
    return [*folder.glob("__init__.py"), *(file for file in files if file.is_file())]


def load_tools(target: str, headers: Sequence[str] = ()) -> Toolset:
    """The tools of any TARGET. Those of a URL are only to look at."""
    if is_url(target):
        return listed_tools(target, headers)
    if headers:
        raise Mistake("--header needs a URL as the TARGET.")
    return load_source_tools(target)


def load_source_tools(target: str) -> Toolset:
    """Import a TARGET's tools. Every fault of their definitions comes out here."""
    place = locate(target)
    with _users_code(target):
        tools = _folder_tools(place.path) if place.path.is_dir() else _module_tools(place)
        for item in tools.values():
            item.input_schema  # noqa: B018 - a tool with a forward reference is defined at its first use.
    return tools


def load_object(reference: str) -> Any:
    """The object that `module:name` names."""
    place = locate(reference) if _split(reference)[1] else None
    if place is None or place.path.is_dir():
        raise Mistake(f"--deps takes module:name or file.py:name, as in app:make_deps, not {reference!r}.")
    with _users_code(reference):
        return _attribute(_import(place), place)


@contextlib.contextmanager
def _users_code(target: str) -> Iterator[None]:
    # Cached bytecode would hide an edit of the same length made within a second, just before `diff`.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    arguments, sys.argv = sys.argv, [target]  # A module that parses arguments must not get ours.
    try:
        yield
    except Mistake:
        raise
    except (Exception, SystemExit) as error:
        cause = (isinstance(error, DefinitionError) and error.__cause__) or error
        raise Mistake(f"Cannot load {target}. {explain(cause)}") from None
    finally:
        sys.dont_write_bytecode, sys.argv = before, arguments


def _import(place: Place) -> ModuleType:
    """A file's one module, so that tools and deps share its classes and state however each names it."""
    file = str(place.path.resolve())
    for module in [sys.modules.get(place.module or ""), *sys.modules.values()]:
        if type(module) is ModuleType and vars(module).get("__file__") == file:
            return module
    return importlib.import_module(place.module) if place.module else load_module(place.path)


def _folder_tools(folder: Path) -> Toolset:
    _add_to_path(folder.resolve())
    if (start := folder / "__init__.py").is_file():
        package = _import(_file(start, ""))
        if module_tools(package, Toolset, required=False):
            return Toolset.from_module(package)
    return Toolset.from_folder(folder)


def _module_tools(place: Place) -> Toolset:
    module = _import(place)
    if place.name is None:
        return Toolset.from_module(module)
    found = _attribute(module, place)
    if isinstance(found, ModuleType):
        return Toolset.from_module(found)
    if isinstance(found, (Toolset, list, tuple)) or (callable(found) and not inspect.isclass(found)):
        return Toolset.of(found)
    if type(found).__module__ == "builtins" and not inspect.isclass(found):
        raise Mistake(f"{place.name} is a {type(found).__name__}. Name a toolset, function, list or object.")
    return Toolset.from_object(found)


def _attribute(module: ModuleType, place: Place) -> Any:
    found: Any = module
    for step in (place.name or "").split("."):
        if not hasattr(found, step):
            public = [name for name in dir(found) if not name.startswith("_")]
            raise Mistake(f"{place.path} has no {place.name!r}. {nearest(step, public)}")
        found = getattr(found, step)
    return found
