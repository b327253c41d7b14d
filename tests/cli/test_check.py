import json
import sys

import pytest

pytest.importorskip("griffe")
pytest.importorskip("click")

from toolcast.cli._loading import locate
from toolcast.cli.check import _declared
from toolcast.cli.check._findings import findings
from toolcast.cli.check._sources import Sources


@pytest.fixture
def check(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(source, target="mine.py"):
        project.write("mine.py", source)
        sources = Sources()
        found = (one for item in _declared(locate(target), sources) for one in findings(sources, item))
        return list(dict.fromkeys(map(str, found)))

    return run


def tools_in(messages):
    return sorted({message.partition(":")[0] for message in messages})


def test_each_kind_of_finding_with_its_line_and_without_running_anything(project):
    source = '''
        import not_installed
        open("ran", "w")

        def greet(
            name,
            times: int,
        ):
            """
            Args:
                name: Who.
                time: How often.
            """
        '''
    project.write("pkg/__init__.py", 'open("ran", "w")')
    project.write("pkg/t.py", source)
    done = project.run("check", "pkg.t")
    assert done.returncode == 1
    assert done.out.splitlines() == [
        "pkg/t.py:4: greet: missing description; give it a docstring [missing-description]",
        "pkg/t.py:4: greet: stale parameter 'time' is in the docstring, but not in the signature. "
        "Did you mean times? [stale-parameter]",
        "pkg/t.py:5: greet: missing type hint for parameter 'name' [missing-hint]",
        "pkg/t.py:6: greet: undocumented parameter 'times' [undocumented-parameter]",
    ]
    assert not (project.folder / "ran").exists()


def test_a_clean_file_and_one_that_does_not_parse(project):
    project.write("t.py", "def f():\n  'Fine.'")
    done = project.run("check", "t.py")
    assert (done.returncode, done.out) == (0, "")
    project.write("t.py", "x = 1\ndef f(:")
    done = project.run("check", "t.py")
    assert done.returncode == 2
    assert "t.py:2: " in done.err


@pytest.mark.parametrize(
    "source",
    [
        '\ufeffdef f(a: int):\r\n\t"""Größe.\r\n\r\n\tArgs:\r\n\t\ta: A.\r\n\t"""\r\n'.encode(),
        '# coding: latin-1\ndef f(a: int):\n    """Größe.\n\n    :param a: A.\n    """\n'.encode("latin-1"),
    ],
)
def test_source_as_people_save_it(check, source):
    assert check(source) == []


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("", ["a", "b", "c"]),
        ("__all__ = ['b', 'Box']", ["b"]),
        ("@tc.tool(read_only=True)\ndef d(): ...", ["d"]),
        ("from toolcast import tool as t\n@t\nasync def d(): ...", ["d"]),
        ("from toolcast import *\n@tool\ndef d(): ...", ["d"]),
        ("def make():\n  if a:\n    @tc.tool\n    def d(): ...\n  return tc.Toolset([a, d])", ["a", "d"]),
        ("more = [b]\ntools = tc.Toolset([a, *more, tc.tool(c, description='C.')])", ["a", "b"]),
        ("tools = tc.Toolset([a] + [_hidden]).prefixed('x')", ["_hidden", "a"]),
        ("box = Box()\ntools = tc.Toolset.from_object(box)", ["size"]),
        ("tools = tc.Toolset.from_object(Box(), exclude='s*')\nmore = tc.Toolset([a])", ["a"]),
        ("tools = tc.Toolset([Box().size])", ["size"]),
        ("import other\nfrom other import e\ntools = tc.Toolset([e, other.g])", ["e", "g"]),
        ("from .other import e\ntools = tc.Toolset(items=[e])", ["e"]),
        ("tools = tc.Toolset([a])\ntools = tools.prefixed('x')\ntools.get('x_a')", ["a"]),
        ("from other import marked", ["marked"]),
        ("from toolcast_adapters import claude\noptions = claude.export([c])", ["c"]),
    ],
)
def test_which_functions_are_tools(project, check, declaration, expected):
    project.write(
        "other.py", "import toolcast\ndef e(): ...\ndef g(): ...\n@toolcast.tool\ndef marked(): ..."
    )
    plain = (
        "def a(): ...\ndef b(): ...\ndef c(): ...\ndef _hidden(): ...\nclass Box:\n  def size(self): ...\n"
    )
    assert tools_in(check(f"import toolcast as tc\n{plain}{declaration}")) == expected


def test_a_name_and_a_folder(project, check):
    source = "from toolcast import Toolset\ndef a(): ...\ndef b(): ...\nfew = Toolset([a])\nmany = Toolset([few, b])"
    assert tools_in(check(source, "mine.py:few")) == ["a"]
    assert tools_in(check(source, "mine:many")) == ["a", "b"]
    project.write("plumbing.py", "def connect(): ...")
    assert tools_in(check(source, ".")) == ["a", "b"]


NAMED = """
from toolcast import Toolset, tool
@tool(read_only=True)
def a(): ...
@tool
def b(): ...
def make():
    return Toolset([b])
made = make()
chained = Toolset([a]).prefixed("x").prefixed("y")
safe = Toolset([a, b]).filtered(lambda item: item.read_only)
picked = Toolset([item for item in (a, b) if item is b])
"""


@pytest.mark.parametrize(
    ("name", "expected"), [("made", ["b"]), ("chained", ["a"]), ("safe", []), ("picked", [])]
)
def test_a_name_never_brings_in_other_tools(check, name, expected):
    assert tools_in(check(NAMED, f"mine.py:{name}")) == expected


def test_a_toolset_that_only_running_can_tell(project):
    project.write("t.py", NAMED)
    done = project.run("check", "t.py:safe")
    assert (done.returncode, done.out, "--import" in done.err) == (2, "", True)
    done = project.run("check", "t.py:safe", "--import", "--json")
    assert [(finding["tool"], finding["line"]) for finding in json.loads(done.out)] == [("a", 3)]


def test_rules_by_name_and_json(project):
    project.write("t.py", "def f(a): ...")
    done = project.run(
        "check",
        "t.py",
        "--json",
        "--select",
        "missing-hint,missing-description",
        "--ignore",
        "missing-description",
    )
    assert done.returncode == 1
    assert json.loads(done.out) == [
        {
            "file": "t.py",
            "line": 1,
            "rule": "missing-hint",
            "tool": "f",
            "message": "missing type hint for parameter 'a'",
            "parameter": "a",
        }
    ]
    done = project.run("check", "t.py", "--json", "--select", "stale-parameter")
    assert (done.returncode, done.out) == (0, "[]\n")
    done = project.run("check", "t.py", "--ignore", "missing-hints")
    assert (done.returncode, "Did you mean missing-hint?" in done.err) == (2, True)


HEADER = """
from typing import *
from typing import Annotated, Optional
import agents, pydantic_ai, toolcast
from mcp.server.mcpserver import Context as McpContext
from pydantic import Field
from toolcast import Context, Injected
from other import Shared
import fastapi
from fastapi import Depends
from fastmcp.dependencies import CurrentAccessToken, OptionalCurrentContext
Db = Annotated[int, Depends(open)]
CURRENT = Depends(open)
class Mine(Context[int]): ...
Alias = Context[int]
Size = Annotated[int, Field(description="The size.")]
Nested = Union[int, "list[Nested]", "Nested"]
"""


@pytest.mark.parametrize(
    ("parameter", "reported"),
    [
        *[
            (parameter, False)
            for parameter in (
                "ctx", "ctx: dict", "ctx: 'Unknown'", "c: Context[int] | None = None", "c: 'toolcast.Context'",
                "c: Optional[Mine]", "c: Alias", "c: Shared", "c: Annotated[Context, 1]", "user: Injected[str]",
                "c: pydantic_ai.RunContext[int]", "c: agents.RunContextWrapper", "c: McpContext", "*args, **kwargs",
                "n: Size", "n: Size | None", "n: Annotated[int, 'The size.']", "n: Annotated[int, 'Size']",
                "n: int = Field(1, description='N.')", "db: int = toolcast.Depends(f)", "db=Depends(f)", "db: Db",
                "db: Db | None = None", "db: Annotated[str, fastapi.Security(f)]", "db: int = CURRENT",
                "token: str = fastapi.Header()", "token=CurrentAccessToken()", "c=OptionalCurrentContext()",
            )
        ],
        *[
            (parameter, True)
            for parameter in (
                "ctx: str", "ctx: Optional[int]", "ctx: Literal['a']", "n: Annotated[int, Field(ge=1)]", "*n: int",
                "n: Nested", "context: dict", "n: list[Size]", "n: int = fastapi.Query(1)",
            )
        ],
    ],
)  # fmt: skip
def test_which_parameters_need_a_docstring_entry(project, check, parameter, reported):
    project.write("other.py", "from toolcast import Context\nShared = Context[str]")
    messages = check(f"{HEADER}\ndef f({parameter}):\n  'Text.'")
    assert [("undocumented" in message) for message in messages] == [True] * reported


def test_methods_partials_and_unpacked_keys(check):
    source = '''
        import functools
        from typing import TypedDict, Unpack
        from toolcast import Toolset, tool

        class Base:
            def price(self, n: int):
                """Price.

                Args:
                    n: How many.
                """

        class Shop(Base):
            @tool
            def price(self, n: int): ...

        class Options(TypedDict):
            depth: int

        def crawl(client, key, **options: Unpack[Options]):
            """Crawl.

            Args:
                depth: How deep.
                gone: No more.
            """

        tools = Toolset([functools.partial(crawl, None, key="k")])
        '''
    assert check(source) == ["crawl: stale parameter 'gone' is in the docstring, but not in the signature"]


def test_a_targets_limits(project):
    source = '''
        from typing import Literal
        from toolcast import Toolset, tool

        def big(code: Literal[tuple(map(str, range(1001)))]):
            """Big.

            Args:
                code: A code.
            """

        def small():
            """Small."""

        tools = Toolset([big, tool(small, description="x" * 1025), *(tool(small, name=f"t{n}") for n in range(127))])
        '''
    project.write("t.py", source)
    done = project.run("check", "t.py", "--to", "openai-chat")
    assert done.returncode == 1
    count, enum, description = done.out.splitlines()
    assert count.startswith("t.py:1: 129 tools")
    assert enum.startswith("t.py:4: big: openai-chat: sent non-strict")
    assert description.startswith("t.py:11: small: its description has 1,025 characters")
    done = project.run("check", "t.py", "--to", "anthropic")
    assert (done.returncode, done.out) == (0, "")
    assert "with --strict, 109 tools would be sent non-strict" in done.err
