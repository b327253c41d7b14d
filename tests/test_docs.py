"""Runs every Python example in the README and under docs/, a page at a time, in order.

A block may use `await` at its top level. `<!-- needs: module, ... -->` on the line above a block leaves it out
where that module is not installed; on a page's first line, it does so for the whole page.
"""

import ast
import asyncio
import inspect
import linecache
import re
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^(?:<!-- needs: ([^>]*) -->\n)?```python\n(.*?)^```", re.M | re.S)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]


def installed(names):
    for name in filter(None, (name.strip() for name in (names or "").split(","))):
        try:
            __import__(name)
        except ImportError:
            return False
    return True


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    if (whole := re.match(r"<!-- needs: ([^>]*) -->", text)) and not installed(whole[1]):
        pytest.skip(f"needs {whole[1]}")
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("docs_example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for number, (needs, source) in enumerate(BLOCK.findall(text)):
        if installed(needs):
            name = f"<{page.name}, example {number + 1}>"
            linecache.cache[name] = (len(source), None, source.splitlines(True), name)
            outcome = eval(compile(source, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), vars(module))
            if inspect.iscoroutine(outcome):
                asyncio.run(outcome)
