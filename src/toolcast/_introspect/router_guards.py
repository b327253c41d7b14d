"""Looks in a project's source for checks that an app puts around a router, while that app does not exist yet."""

import ast
import contextlib
import functools
import re
import warnings
from pathlib import Path
from typing import Any

_TAKE_DEPENDENCIES = ("include_router", "FastAPI", "APIRouter")


def file_that_guards(module: dict[str, Any]) -> str | None:
    """A file that includes routers with `dependencies=`, if the project includes one from this module."""
    if not module.get("__file__"):
        return None
    own = Path(module["__file__"]).absolute()
    name = own.parent.name if own.stem == "__init__" else own.stem
    depth = len((module.get("__package__") or "").split(".")) if module.get("__package__") else 0
    folders = own.parents[: depth + 1]
    files = _files_that_include(folders[-1], folders[-2] if len(folders) > 1 else None)
    others = {path: found for path, found in files.items() if path != own}
    if not any(name in words for words, _ in others.values()):
        return None
    guarding = (path for path, (_, has_guard) in others.items() if has_guard)
    return next((path.relative_to(folders[-1]).as_posix() for path in guarding), None)


@functools.lru_cache(maxsize=16)
def _files_that_include(root: Path, package: Path | None) -> dict[Path, tuple[set[str], bool]]:
    """For each file in a package or beside it that includes a router: its words, and whether it adds dependencies."""
    found = {}
    for path in sorted([*root.glob("*.py"), *(package.rglob("*.py") if package else ())]):
        with contextlib.suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            if b"include_router" in (source := path.read_bytes()):
                words = set(re.findall(r"\w+", source.decode(errors="replace")))
                found[path] = words, any(map(_adds_dependencies, ast.walk(ast.parse(source))))
    return found


def _adds_dependencies(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and any(keyword.arg == "dependencies" for keyword in node.keywords)
        and ast.unparse(node.func).endswith(_TAKE_DEPENDENCIES)
    )
