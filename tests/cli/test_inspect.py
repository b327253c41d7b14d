import pytest

pytest.importorskip("rich")

TOOLS = '''
from typing import Annotated, Literal
from pydantic import BaseModel, Field
from toolcast import Injected, Tool, tool

class Node(BaseModel):
    label: Literal["[b]", "leaf"] = Field(description="Its label.")
    children: list["Node"] = []

@tool(approval=True, destructive=True, timeout=3)
def plant(user: Injected[str], tree: Node, sizes: dict[str, int], depth: Annotated[int, Field(le=9)] = 2) -> Node:
    """Plant a [/bold] tree :smile: \\x1b]0;title\\x07.

    Args:
        depth: How deep, in a sentence that is much too long to fit on one line of any small terminal.
    """

foreign = Tool.from_schema(
    lambda arguments: "",
    name="foreign",
    input_schema={
        "properties": {
            "any": True, "none": False, "both": {"type": ["string", "null"]}, "again": {"$ref": "#"},
            "nested": {"$ref": "#/$defs/Nested"}, "long_" * 30: {"enum": ["value" * 30]},
        },
        "$defs": {"Nested": {"type": "array", "items": {"$ref": "#/$defs/Nested"}}},
    },
)
'''


def test_it_shows_all_that_the_model_and_the_host_get(project):
    project.write("t.py", TOOLS)
    done = project.run("inspect", "t.py")
    text = " ".join(done.out.split())
    assert done.returncode == 0
    for expected in (
        "2 tools, about",
        'label "[b]" | "leaf" Its label.',
        "children list[Node]",
        "sizes map[integer]",
        "default 2, <= 9",
        "any small terminal",
        "Hidden user",
        "Hints destructive",
        "Approval needed for every call",
        "timeout 3 s",
        "both string | null",
        "nested list[Nested]",
        "(no description)",
    ):
        assert expected in text
    assert max(map(len, done.out.splitlines())) <= 80
    assert "…" not in text
    assert "\x1b" not in text


def test_it_shows_a_targets_rewrites_and_keeps_text_inert(project):
    project.write("t.py", TOOLS)
    status, screen = project.on_terminal("inspect", "t.py:plant", "--to", "openai_agents")
    assert status == 0
    assert "Rewritten" in screen
    assert "sizes: a mapping travels as key/value pairs" in screen
    assert "[/bold] tree :smile: \\u001b]0;title\\u0007" in screen


MANY = """
from toolcast import Toolset, tool

def find(query: str): ...

text = "Find \\x1b[2J[b]one.\\nfake_tool  " + "More. " * 50
tools = Toolset(
    [tool(find, name=f"find_{n}", description=text, approval=n == 7) for n in range(30)],
    instructions="Be \\x1b]0;brief\\x07.",
)
"""


def test_many_tools_get_a_line_each_and_a_named_one_its_detail(project):
    project.write("t.py", MANY)
    out = project.run("inspect", "t.py").out
    rows = [" ".join(line.split()) for line in out.splitlines() if line.startswith("find_")]
    assert len(rows) == 30
    assert "[approval] Find \\u001b[2J[b]one. fake_tool More." in rows[7]
    assert "Be \\u001b]0;brief" in out
    assert "query" not in out
    assert max(map(len, out.splitlines())) <= 80
    out = project.run("inspect", "t.py", "find_7", "find_2[01]").out
    assert [line.split()[0] for line in out.splitlines() if line.startswith("find_")] == [
        "find_7",
        "find_20",
        "find_21",
    ]
    assert out.count("query") == 3
    project.write("s.py", MANY + "tools = tools.searchable(keep='find_1')")
    out = project.run("inspect", "s.py").out
    assert ("3 tools, about" in out, "found by a search: 29 tools" in out) == (True, True)
    done = project.run("inspect", "t.py", "fnid_17")
    assert (done.returncode, "Did you mean find_17" in done.err) == (2, True)


def test_parameters_that_the_model_does_not_see(project):
    source = """
        from collections.abc import Callable
        from toolcast import Depends

        def session(): ...
        def f(n: int, db=Depends(session), callback: Callable | None = None): ...
        """
    project.write("t.py", source)
    text = " ".join(project.run("inspect", "t.py:f", "--to", "anthropic").out.split())
    assert "Hidden db" in text
    assert "Notes callback" in text
    assert "Rewritten nothing" in text


def test_it_shows_the_dependencies_of_a_route(project):
    pytest.importorskip("fastapi")
    project.write(
        "t.py",
        "import fastapi, toolcast\n"
        "def admins_only(): ...\n"
        "app = fastapi.FastAPI(dependencies=[fastapi.Depends(admins_only)])\n"
        "@toolcast.tool\n@app.delete('/')\ndef wipe(): ...\n",
    )
    assert "Route runs admins_only" in " ".join(project.run("inspect", "t.py").out.split())
