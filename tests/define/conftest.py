import importlib
import itertools
import sys
import textwrap

import pytest

_numbers = itertools.count()


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Writes a module, and any others by name, to real files and imports it."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def load(source, postponed=True, **others):
        name = f"written_{next(_numbers)}"
        head = "from __future__ import annotations\n" if postponed else ""
        head += "from typing import *\nfrom toolcast import DefinitionError, Toolset, tool\n"
        files = {name: head + textwrap.dedent(source), **{k: textwrap.dedent(v) for k, v in others.items()}}
        for stem, text in files.items():
            (tmp_path / f"{stem}.py").write_text(text.replace("__self__", name), "utf-8")
        names.extend(files)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield load
    for name in names:
        sys.modules.pop(name, None)
