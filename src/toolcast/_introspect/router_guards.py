"""Looks in a project's source for checks that an app puts around a router, while that app does not exist yet."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_MOST_FILES = 20_000
_PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements.txt", ".git")
_NOT_THE_APP = re.compile(r"\.|(tests?|conftest)(\b|_)|__pycache__|node_modules|site-packages")
_INCLUDES = re.compile(rb"\.include_router\b\s*\(")
_MAY_ADD_DEPENDENCIES = re.compile(rb"""dependencies(\s*=|["'])|\*\*\w""")


def file_that_guards(module: dict[str, Any]) -> str | None:
    """A file that includes routers and may give them `dependencies`, if the project includes one from this module."""
    if not module.get("__file__") or module.get("__name__") == "__main__":
        return None
    own = Path(module["__file__"]).absolute()
    name = own.parent.name if own.stem == "__init__" else own.stem
    root = _project_of(own, module.get("__package__") or "")
    others = {path: source for path, source in _files_that_include(root).items() if path != own}
    imports_it = re.compile(rb"\b(%b|import_module)\b" % re.escape(name).encode())
    if not any(map(imports_it.search, others.values())):
        return None
    guarding = (path for path, source in others.items() if _MAY_ADD_DEPENDENCIES.search(source))
    return next((path.relative_to(root).as_posix() for path in guarding), None)


def _project_of(file: Path, package: str) -> Path:
    folders = file.parents[: len(package.split(".")) + 1 if package else 1]  # Up to the one on `sys.path`.
    if folders[-1].name in ("site-packages", "dist-packages") and package:
        return folders[-2]
    above = (folders[-1], *folders[-1].parents[:1])
    marked = (folder for folder in above if any((folder / name).exists() for name in _PROJECT_FILES))
    return next(marked, above[-1] if folders[-1].name == "src" else folders[-1])


@functools.lru_cache(maxsize=16)
def _files_that_include(root: Path) -> dict[Path, bytes]:
    found = {}
    for path in itertools.islice(_files_under(root), _MOST_FILES):
        with contextlib.suppress(OSError):
            if path.suffix == ".py" and _INCLUDES.search(source := path.read_bytes()):
                found[path] = source
    return found


def _files_under(root: Path) -> Iterator[Path]:
    """The shallowest first, without tests and installed packages."""
    folders = [root]
    for folder in folders:
        _, inner, files = next(os.walk(folder), ("", [], []))
        folders += [folder / name for name in sorted(inner) if not _NOT_THE_APP.match(name)]
        yield folder  # It counts towards the limit too.
        yield from (folder / name for name in sorted(files) if not _NOT_THE_APP.match(name))
