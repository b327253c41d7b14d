"""Names that exist only under `if TYPE_CHECKING:`, read from the module's source when a hint needs one."""

import ast
import functools
import importlib.util
import linecache
from types import GenericAlias
from typing import Any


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


class TypingOnly:
    """The type-checking-only statements of one module."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._globals = namespace
        self._statements = _statements(
            "".join(linecache.getlines(namespace.get("__file__") or "", namespace))
        )

    def load(self, name: str, names: dict[str, Any]) -> bool:
        """Run the one statement that binds `name`, into `names`. False if there is none."""
        if name not in self._statements:
            return False
        code = compile(ast.Module([self._statements[name]], []), "<TYPE_CHECKING>", "exec")
        while True:
            try:
                exec(code, self._globals, names)
            except NameError as error:
                if error.name in (None, name, *names) or not self.load(error.name or "", names):
                    raise
            else:
                return True

    def sketch(self, name: str, names: dict[str, Any]) -> bool:
        """Like `load`, but a foreign import gives a placeholder and imports nothing."""
        statement = self._statements.get(name)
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
                return self.load(name, names)
            except ImportError:
                return False
        names[name] = placeholder(path)
        return True


@functools.lru_cache(maxsize=32)
def _statements(source: str) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    if "TYPE_CHECKING" not in source:
        return found
    for block in ast.walk(ast.parse(source)):
        if not (isinstance(block, ast.If) and ast.unparse(block.test).endswith("TYPE_CHECKING")):
            continue
        if isinstance(block.test, ast.UnaryOp):
            continue
        for node in block.body:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    found[alias.asname or alias.name.partition(".")[0]] = ast.copy_location(
                        ast.Import([alias]), node
                    )
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    single = ast.ImportFrom(node.module, [alias], node.level)
                    found[alias.asname or alias.name] = ast.copy_location(single, node)
            elif isinstance(node, ast.ClassDef):
                found[node.name] = node
            else:
                stored = (
                    n for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
                )
                found.update({target.id: node for target in stored})
    return found
