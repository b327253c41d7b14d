import re
import subprocess
import sys
from pathlib import Path

import pytest

import toolcast

ROOT = Path(__file__).parent.parent


def test_the_core_imports_only_its_own_dependencies():
    code = """
import sys, pydantic, annotated_types
pydantic.TypeAdapter(int).json_schema()
before = set(sys.modules)
import toolcast, toolcast.dialects
from toolcast_adapters import anthropic, bedrock, gemini, openai_chat, openai_responses
def f(n: int): ...
openai_chat.export([f]).definitions
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert (
        {"toolcast"}
        <= {name for name in imported.split() if name[0] != "_"}
        <= {"toolcast", "toolcast_adapters", "pydantic", "typing_inspection"}
    )


@pytest.mark.parametrize("name", toolcast.__all__)
def test_each_public_name_is_in_the_reference(name):
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    public = getattr(toolcast, name)
    members = [m for m in vars(public) if not m.startswith("_")] if isinstance(public, type) else []
    assert [word for word in (name, *members) if not re.search(rf"[`.]{word}\b", reference)] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_paths_in_the_architecture_page_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## Development")[0]
    paths = [path for path in re.findall(r"`([\w/]+(?:\.py|/))`", page) if not path.startswith("src/")]
    homes = {
        path: "adapters/toolcast_" if path.startswith("adapters/") else "src/toolcast/" for path in paths
    }
    assert len(homes) > 30
    assert [p for p, home in homes.items() if not any((ROOT / at).exists() for at in (home + p, p))] == []
