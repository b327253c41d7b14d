"""Runs the examples in the README and under docs/, a page at a time, in order, in an empty folder.

A `python` block runs in the page's own module, as it would in a script. No tool may crash in it, unless the block has
a `raise` or speaks of an "internal error". Comments on the lines above a block change that:

    <!-- needs: module, ... -->   Skipped where a module is absent. On a page's first line, this covers the page.
    <!-- save as: shop.py -->     Written to that file, for a later block or command to use.
    <!-- add to: shop.py -->      Added to the end of that file.
    <!-- run -->                  Above a `console` block: each `$ command` runs, and must print the lines below it.
                                  A line of `...` stands for any lines.

With `--require`, as in CI, a module that it does not name counts as absent. No example may be skipped everywhere:
one environment of scripts/dev.py has to require all that it needs.
"""

import ast
import importlib.util
import linecache
import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import types
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
COMMENT = re.compile(r"<!-- (needs|save as|add to|run)(?:: ([^>\n]+))? -->\n")
BLOCK = re.compile(
    rf"^(?P<above>(?:{COMMENT.pattern})*)```(?P<language>\w*)\n(?P<source>.*?)^```$", re.M | re.S
)
REQUIRED = [
    set(environment.requires.split(","))
    for environment in runpy.run_path(str(ROOT / "scripts/dev.py"))["ENVIRONMENTS"].values()
    if not environment.paths or "tests/test_docs.py" in environment.paths
]
# Pages whose examples cannot share an environment with toolcast, and the test that runs them.
RUN_ELSEWHERE = {"docs/frameworks/crewai.md": "tests/frameworks/test_crewai.py"}


class Example(NamedTuple):
    language: str
    source: str
    comments: dict[str, str]
    needs: set[str]


def examples(text):
    first_line = COMMENT.match(text)
    page_needs = first_line[2] if first_line and first_line[1] == "needs" else ""
    for block in BLOCK.finditer(text):
        comments = dict(COMMENT.findall(block["above"]))
        if block["language"] == "python" or comments:
            needs = set(re.findall(r"[^\s,]+", f"{page_needs},{comments.get('needs', '')}"))
            yield Example(block["language"], block["source"], comments, needs)


def reasons_not_to_run(text):
    """Whatever would keep an example on this page, or a part of one, from ever running."""
    found = list(examples(text))
    yield from blocks_not_read(text)
    yield from functions_not_called(found)
    for number, example in enumerate(found, 1):
        if not any(example.needs <= required for required in REQUIRED):
            yield f"no environment of scripts/dev.py requires all of {sorted(example.needs)}"
        if example.language == "python" and "__name__ ==" in example.source and not file_of(example):
            yield "the code below `if __name__ ==` would not run"
        if name := file_of(example):
            stem = Path(name).stem
            use = rf"\b{stem}\.py\b|\b(?:from|import) {stem}\b"
            if not any(re.search(use, later.source) for later in found[number:]):
                yield f"no later example runs or imports {name}"


def blocks_not_read(text):
    prose = re.sub(r"\A<!-- needs: .*", "", BLOCK.sub("", text))
    for line in re.findall(r"^.*(?:```|~~~|<!-- *(?:run\b|[\w ]+:)).*", prose, re.M):
        yield f"not read as part of an example: {line}"
    for block in BLOCK.finditer(text):
        if block["language"] not in ("python", "console", "sh", "text", "json", "toml"):
            yield f"a block in an unknown language: {block['language']!r}"
        if block["language"] == "console" and "<!-- run -->" not in block["above"]:
            yield f"a console block that does not run: {block['source']}"


def functions_not_called(found):
    trees = [ast.parse(example.source) for example in found if example.language == "python"]
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    commands = " ".join(example.source for example in found if "run" in example.comments)
    used |= set(re.findall(r"--deps \S+:(\w+)", commands))
    if "$ pytest" in commands:
        used |= {name for example in found for name in re.findall(r"def (test_\w+)", example.source)}
    for tree in trees:
        calls = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
        statements = [ast.unparse(node) for node in tree.body]
        for node in tree.body:
            if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or node.decorator_list:
                continue
            # A page may have several of `main`, so each is called in its own block.
            if node.name not in (calls if node.name == "main" else used):
                yield f"nothing uses {node.name}()"
            is_called_bare = any(line.startswith(f"{node.name}(") for line in statements)
            if is_called_bare and isinstance(node, ast.AsyncFunctionDef):
                yield f"nothing awaits {node.name}()"


def file_of(example):
    return example.comments.get("save as") or example.comments.get("add to")


def is_installed(module):
    """Without importing it: a module that is there but broken must fail its example."""
    package = module.rpartition(".")[0]
    return (not package or is_installed(package)) and importlib.util.find_spec(module) is not None


def run_python(source, name, module, caplog):
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    caplog.clear()
    exec(compile(source, name, "exec"), vars(module))
    # A tool's exception becomes a result, so an example that does not look at that would pass.
    crashes = [record for record in caplog.records if record.name.startswith("toolcast") and record.exc_info]
    assert not crashes or re.search(r"\braise\b|internal error", source), caplog.text


def run_console(source):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for step in re.split(r"^\$ ", source, flags=re.M)[1:]:
        command, *lines = step.splitlines()
        done = subprocess.run(
            command,
            shell=True,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            start_new_session=True,  # So that no command finds a terminal to ask on.
        )
        expected = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r" *\n" for line in lines)
        report = f"$ {command}\n{done.stdout}{done.stderr}"
        assert re.fullmatch(expected, done.stdout), report
        assert done.returncode == (1 if command.endswith("# exits with 1") else 0), report


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p.read_text("utf-8")))], ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch, pytestconfig, caplog):
    # An environment may hold more than it requires, such as an old FastMCP that another framework brought.
    required = pytestconfig.getoption("--require")
    is_there = required.split(",").__contains__ if required else is_installed
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("docs_example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    absent = set()
    for number, example in enumerate(examples(page.read_text("utf-8")), 1):
        if lacking := {name for name in example.needs if not is_there(name)}:
            absent |= lacking
        elif name := file_of(example):
            before = Path(name).read_text("utf-8") + "\n\n" if "add to" in example.comments else ""
            Path(name).write_text(before + example.source, "utf-8")
        elif example.language == "console":
            run_console(example.source)
        else:
            run_python(example.source, f"<{page.name}, example {number}>", module, caplog)
    if absent:
        pytest.skip(f"left out the examples that need {', '.join(sorted(absent))}")


@pytest.mark.parametrize("page", [page for page in PAGES if name_of(page) not in RUN_ELSEWHERE], ids=name_of)
def test_every_example_runs_in_some_environment(page):
    assert list(reasons_not_to_run(page.read_text("utf-8"))) == []


@pytest.mark.parametrize("test", RUN_ELSEWHERE.values())
def test_ci_has_an_environment_for_the_examples_that_run_elsewhere(test):
    assert test in (ROOT / "scripts/dev.py").read_text("utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "<!-- needs: fastapy -->\n# Title\n```python\n1\n```\n",
        "# Title\n<!-- needs: mcp.server.mcpservr -->\n```python\n1\n```\n",
        "<!-- needs: agency_swarm -->\n# Title\n<!-- needs: pydantic_deep -->\n```python\n1\n```\n",
        "# Title\n<!-- need: fastapi -->\n```python\n1\n```\n",
        "# Title\n```py\n1\n```\n",
        "- Item\n  ```python\n  1\n  ```\n",
        "```python\nasync def main(): ...\n```\n",
        "```python\ndef main(): ...\nif __name__ == '__main__':\n    main()\n```\n",
        "```python\nasync def main(): ...\nmain()\n```\n",
        "```python\ndef main(): ...\nmain()\n```\n```python\ndef main(): ...\n```\n",
        "<!-- save as: shop.py -->\n```python\n1\n```\n",
        "```console\n$ toolcast\n```\n",
        "~~~python\n1\n~~~\n",
    ],
)
def test_an_example_that_would_never_run_is_found(text):
    assert list(reasons_not_to_run(text))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import asyncio\nawait asyncio.sleep(0)", SyntaxError),
        ("import toolcast\ndef f(): return typo\ntoolcast.tool(f).invoke_sync()", AssertionError),
    ],
)
def test_an_example_must_work_as_a_script(source, error, caplog):
    with pytest.raises(error):
        run_python(source, "<example>", types.ModuleType("example"), caplog)


@pytest.mark.parametrize("source", ["$ echo one\ntwo\n", "$ echo one\n", "$ exit 3\n"])
def test_a_command_must_succeed_and_print_what_the_page_shows(source):
    with pytest.raises(AssertionError):
        run_console(source)
