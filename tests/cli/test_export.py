import json
from pathlib import Path

import pytest

pytest.importorskip("click")

from toolcast import Toolset, tool
from toolcast.cli._targets import TARGETS, destination
from toolcast_adapters.testing import installed_targets, play

FIXTURES = Path(__file__).parent / "fixtures"


def find(größe: int, tags: dict[str, int], limit: int = 5) -> str:
    """Find things.

    Args:
        größe: The size.
    """
    return ""


def wordy() -> str:
    return ""


TOOLS = Toolset([find, tool(wordy, description="word " * 1000)], name="shop")


def schemas(data):
    if isinstance(data, dict) and "properties" in data:
        return [data]
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [schema for part in inner for schema in schemas(part)]


@pytest.mark.parametrize("to", [name for name in TARGETS if name.replace("-", "_") in installed_targets()])
def test_the_definitions_are_those_of_the_real_loop(to):
    offered = play(to, TOOLS, []).tools
    real = [entry.schema for name, entry in offered.items() if name in TOOLS]
    assert schemas(destination(to, None).definitions(TOOLS)) == real


def test_a_list_for_a_target_under_either_spelling(project):
    project.write("t.py", "def f(a: int = 1): 'Größe.'")
    plain = json.loads(project.run("export", "t.py:f", "--to", "OpenAI_chat", "--no-strict").out)
    assert [(entry["function"]["name"], entry["function"]["strict"]) for entry in plain] == [("f", False)]
    strict = json.loads(project.run("export", "t.py:f", "--to", "anthropic", "--strict").out)
    assert (strict[0]["description"], strict[0]["strict"]) == ("Größe.", True)


def test_mcp_lists_a_tool_that_only_some_deps_enable():
    gated = Toolset([tool(find, enabled=lambda deps: deps.admin, read_only=True)])
    [definition] = destination("mcp", None).definitions(gated)
    assert definition["annotations"] == {"readOnlyHint": True}


def test_a_snapshot_has_the_same_bytes_on_every_run(project):
    first, second = (
        project.run("export", str(FIXTURES / "library.py"), PYTHONHASHSEED=seed) for seed in "12"
    )
    assert first.stdout == second.stdout
    snapshot = json.loads(first.out)
    assert (snapshot["format"], snapshot["format_version"]) == ("toolcast-snapshot", 1)
    burn = snapshot["tools"][0]
    assert (burn["name"], burn["approval"], burn["hints"]) == ("burn", "always", {"destructive": True})
    assert str(FIXTURES) not in first.out
