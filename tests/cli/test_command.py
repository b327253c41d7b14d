"""What every command shares: finding a TARGET, the streams, mistakes, and what is imported."""

import json
import subprocess
import sys

import pytest

ADD = '''
from toolcast import tool

@tool
def {name}(a: int) -> int:
    """Add one."""
    return a + 1
'''


def names(done):
    assert done.returncode == 0, done.err
    return [entry["name"] for entry in json.loads(done.out)["tools"]]


def python(code, cwd=None):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=cwd)


def test_only_serving_needs_mcp(project):
    project.write("t.py", ADD.format(name="f"))
    code = "import sys; sys.modules['mcp'] = None; sys.argv[1:] = ['serve', 't.py']\n"
    code += "from toolcast.cli import main; main()"
    done = python(code, project.folder)
    assert (done.returncode, 'pip install ".[mcp]"' in done.stderr) == (2, True)


def test_without_the_extra_it_says_how_to_install_it():
    done = python("import sys; sys.modules['click'] = None; from toolcast.cli import main; main()")
    assert done.returncode == 2
    assert 'pip install ".[cli]"' in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "arguments", [["--help"], ["export", "t.py", "--to", "mcp"], ["call", "t.py", "f", '{"a":1}']]
)
def test_a_command_imports_only_what_it_needs(project, arguments):
    project.write("t.py", ADD.format(name="f"))
    code = (
        f"import atexit, sys; sys.argv[1:] = {arguments}\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "from toolcast.cli import main; main()"
    )
    done = python(code, project.folder)
    assert done.returncode == 0
    assert "click" in done.stderr.split()
    assert {"rich", "griffe", "mcp", "uvicorn", "claude_agent_sdk"}.isdisjoint(done.stderr.split())


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("app/sub/one.py", ["one"]),
        ("app.sub.one", ["one"]),
        ("app.sub.one:Box.plain", ["plain"]),
        ("app/sub/one.py:box", ["plain", "size"]),
        ("app/sub", ["one", "two"]),
        ("loose", ["email", "mcp"]),
        ("calendar", ["calendar"]),
        ("my tools-v1.2.py", ["spaced"]),
    ],
)
def test_forms_of_target(project, target, expected):
    project.write("app/__init__.py", "")
    project.write("app/base.py", "ONE = 1")
    project.write("app/sub/__init__.py", "")
    box = "class Box:\n  @staticmethod\n  def plain(): ...\n  def size(self): ...\nbox = Box()"
    project.write(
        "app/sub/one.py", f"from ..base import ONE\nimport app.base\n{ADD.format(name='one')}\n{box}"
    )
    project.write("app/sub/two.py", "from ..base import ONE\n" + ADD.format(name="two"))
    for name in ("email", "mcp"):
        project.write(f"loose/{name}.py", "import email.message\n" + ADD.format(name=name))
    project.write("calendar.py", ADD.format(name="calendar"))
    project.write("my tools-v1.2.py", ADD.format(name="spaced"))
    project.command.insert(1, "-P")  # As the installed script starts.
    assert names(project.run("export", target)) == expected


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("", "nowhere.py", "no file nowhere.py"),
        ("", "no.such.module", "no file, folder or module"),
        ("", "localhost:8000/mcp", "A URL starts with http://"),
        ("x = 1", "t.py", "has no tools"),
        ("tools = []", "t.py:tols", "Did you mean tools?"),
        ("x = 1\ndef f(:", "t.py", "t.py:2"),
        ("\nimport not_installed", "t", "No module named 'not_installed'"),
        ("import sys\nsys.exit(0)", "t.py", "t.py:2: sys.exit(0)"),
        ("import sqlite3\ndef f(c: sqlite3.Connection): ...", "t.py:f", "parameter 'c'"),
    ],
)
def test_a_target_that_does_not_load_gets_a_message(project, source, target, message):
    project.write("t.py", source.encode())
    done = project.run("export", target)
    assert (done.returncode, done.out) == (2, "")
    assert message in done.err
    assert "toolcast/" not in done.err


@pytest.mark.parametrize(
    "arguments",
    [["expotr"], ["export", "t.py", "--to", "nobody"], ["export", "t.py", "--to", "gemini", "--strict"]],
)
def test_wrong_usage(project, arguments):
    project.write("t.py", ADD.format(name="f"))
    done = project.run(*arguments)
    assert (done.returncode, done.out) == (2, "")


def test_only_the_result_reaches_standard_output(project, noisy):
    done = project.run("call", "noisy.py", "echo", input=b'{"text": "hello"}')
    assert (done.returncode, done.out) == (0, "hello\n")
    for way in ("print", "dunder", "descriptor", "child"):
        assert all(f"{way} {when}" in done.err for when in ("import", "call", "exit"))
    assert names(project.run("export", "noisy.py")) == ["echo"]
