"""Names that exist only under `if TYPE_CHECKING:`, read from the module's source when a hint needs one."""

import __future__

import ast
import functools
import importlib.util
import linecache
import re
import sys
from collections.abc import Callable, Iterator
from types import GenericAlias, ModuleType
from typing import Any, NamedTuple


class _Placeholder(type):
    """A class that stands for a name that was not imported, and survives `x.y` and `x[y]`."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return placeholder(f"{cls.__module__}.{cls.__name__}.{name}".lstrip("."))

    def __getitem__(cls, arguments: Any) -> Any:
        return GenericAlias(cls, arguments)


def placeholder(path: str) -> type:
    """A stand-in for the class at a dotted path."""
    module, _, name = path.rpartition(".")
    return _Placeholder(name, (), {"__module__": module})


def is_placeholder(hint: object) -> bool:
    return isinstance(hint, _Placeholder)


def is_plain_class(stand_in: type) -> bool:
    """Whether a placeholder's class is plainly no context, going by the source of its unimported module."""
    if not stand_in.__module__ or stand_in.__module__ in sys.modules:
        return False
    try:
        spec: Any = importlib.util.find_spec(stand_in.__module__)
        source = spec.loader.get_source(spec.name)
        return bool(re.search(rf"^class {stand_in.__name__}\b(?![^:]*(?:Context|Ctx|Runtime))", source, re.M))
    except Exception:  # There is no such module, or it has no source.
        return False


class _Index(NamedTuple):
    bindings: dict[str, list[ast.stmt]]  # What binds each name under `TYPE_CHECKING`.
    aliases: dict[str, str]  # The value of each `type` statement.


class TypingOnly:
    """The type-checking-only statements of one module."""

    def __init__(self, namespace: dict[str, Any], filename: str | None = None) -> None:
        self._globals = namespace
        self._followed: tuple[str, ...] = ()  # The modules whose imports led here, which may form a circle.
        filename = namespace.get("__file__") or filename or ""
        linecache.checkcache(filename)
        self._index = _index("".join(linecache.getlines(filename, namespace)))

    def alias_source(self, name: str) -> str | None:
        return self._index.aliases.get(name)

    def load(self, name: str, names: dict[str, Any], *, placeholders: bool = False) -> bool:
        """Run only the statements that bind `name`, into `names`. False if there is none."""
        failure = None
        for statement in self._index.bindings.get(name) or self._index.bindings.get("*") or ():
            try:
                self._run(statement, name, names, self.load_placeholder if placeholders else self.load)
            except ImportError as error:  # Perhaps one branch of a `try`, or of a check on the version.
                if not self._load_from_source(statement, error, name, names):
                    failure = failure or error
        if failure and name not in names:
            raise failure
        return name in names

    def _load_from_source(
        self, statement: ast.stmt, error: ImportError, name: str, names: dict[str, Any]
    ) -> bool:
        """Follow `from other import name` to a name that `other` has only under `TYPE_CHECKING` too."""
        other = sys.modules.get(error.name or "")
        if not isinstance(statement, ast.ImportFrom) or other is None or other.__name__ in self._followed:
            return False
        source = TypingOnly(vars(other))
        source._followed = (*self._followed, other.__name__)
        found: dict[str, Any] = {}
        if source.load(statement.names[0].name, found):
            names[name] = found[statement.names[0].name]
        return name in names

    def _run(
        self, statement: ast.stmt, name: str, names: dict[str, Any], find: Callable[[str, Any], bool]
    ) -> None:
        module = ast.Module([statement], [])
        code = compile(module, "<TYPE_CHECKING>", "exec", __future__.annotations.compiler_flag)
        while True:
            bound = dict(names)
            try:
                exec(code, self._globals, bound)
            except NameError as error:
                if error.name in (None, name, *names) or not find(error.name or "", names):
                    raise
            else:
                if name in bound:
                    names[name] = bound[name]
                return

    def load_placeholder(self, name: str, names: dict[str, Any]) -> bool:
        """Like `load`, but a foreign import gives a placeholder and imports nothing."""
        statement = self._index.bindings.get(name, [None])[-1]
        if isinstance(statement, ast.Import):
            alias = statement.names[0]
            path = alias.name if alias.asname else name
        elif isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (statement.module or "")
            module = importlib.util.resolve_name(module, self._globals.get("__package__"))
            path = f"{module}.{statement.names[0].name}"
        else:
            path = None
        if path is None or path.partition(".")[0] in ("toolcast", "typing", "typing_extensions"):
            try:
                return self.load(name, names, placeholders=True)
            except ImportError:
                return False
        names[name] = placeholder(path)
        return True


class TypingView:
    """A module as a type checker sees it, for a hint such as `types.Url` where `Url` is never really bound."""

    def __init__(self, module: ModuleType) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        module, found = self.__module, dict[str, Any]()
        try:
            value = getattr(module, name)
        except AttributeError:
            if TypingOnly(vars(module)).load(name, found):
                value = found[name]
            elif hasattr(module, "__path__") and importlib.util.find_spec(f"{module.__name__}.{name}"):
                value = importlib.import_module(f"{module.__name__}.{name}")
            else:
                raise
        return TypingView(value) if isinstance(value, ModuleType) else value


@functools.lru_cache(maxsize=32)
def _index(source: str) -> _Index:
    index = _Index({}, {})
    if "TYPE_CHECKING" not in source and "type " not in source:
        return index
    for node in ast.walk(ast.parse(source)):
        if type(node).__name__ == "TypeAlias":
            alias: Any = node
            index.aliases[alias.name.id] = ast.unparse(alias.value)
        elif isinstance(node, ast.If) and "TYPE_CHECKING" in (test := ast.unparse(node.test)):
            for name, statement in _bindings(node.orelse if test.startswith("not ") else node.body):
                index.bindings.setdefault(name, []).append(statement)
    return index


def _bindings(body: list[Any]) -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield (
                    alias.asname or alias.name.partition(".")[0],
                    ast.copy_location(ast.Import([alias]), node),
                )
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                single = ast.ImportFrom(node.module, [alias], node.level)
                yield alias.asname or alias.name, ast.copy_location(single, node)
        elif isinstance(node, (ast.ClassDef, ast.FunctionDef)):
            yield node.name, node
        elif isinstance(node, (ast.If, ast.Try, ast.ExceptHandler)):
            # The first branch comes last, so that its binding wins.
            yield from _bindings([*getattr(node, "handlers", ()), *getattr(node, "orelse", ()), *node.body])
        else:
            for name in ast.walk(node):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    yield name.id, node
