import ast
import importlib
import inspect
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import toolcast
from toolcast._options import Options

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = (ROOT / "docs/api.md").read_text("utf-8")
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
ADAPTERS = sorted(
    path
    for path in (ROOT / "adapters/toolcast_adapters").glob("[a-z]*")
    if path.suffix == ".py" or (path / "__init__.py").exists()
)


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


def section(module):
    """The part of the reference about a module: below its heading, or else its row of a table."""
    name = re.escape(module)
    found = re.search(rf"^(#+) `{name}`\n.*?(?=^(?!\1#)#+ |\Z)", REFERENCE, re.M | re.S)
    found = found or re.search(rf"^\| `{name}` .*", REFERENCE, re.M)
    assert found, f"docs/api.md has no section about {module}"
    return found[0]


def not_mentioned(names, text):
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text))))
    return [name for name in names if not name.startswith("_") and name not in words]


@pytest.mark.parametrize("name", ["toolcast", "toolcast.adapting", "toolcast.dialects", "toolcast.testing"])
def test_the_reference_has_each_public_name_of_the_core(name):
    module = importlib.import_module(name)
    names = list(module.__all__)
    for public in (getattr(module, member) for member in module.__all__):
        if isinstance(public, type) and (public is not toolcast.Host or module is not toolcast):
            names += [*vars(public), *getattr(public, "__dataclass_fields__", ())]
    assert not_mentioned(names, section(name)) == []


def test_the_reference_has_each_option():
    keywords = [*Options.__annotations__, *inspect.signature(toolcast.Toolset).parameters]
    assert not_mentioned(keywords, section("toolcast")) == []


def public_names(path):
    """A module's `__all__`, else its functions. It is read and not imported, as its framework may be absent."""
    body = ast.parse((path / "__init__.py" if path.is_dir() else path).read_text("utf-8")).body
    for node in body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return ast.literal_eval(node.value)
    return [node.name for node in body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]


@pytest.mark.parametrize("path", ADAPTERS, ids=lambda path: path.stem)
def test_the_reference_has_each_public_name_of_an_adapter(path):
    names = public_names(path)
    assert names
    assert not_mentioned(names, section(f"toolcast_adapters.{path.stem}")) == []


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    titles = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def links(page):
    """Each link from a page into the project, as the file and the anchor."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [
        (path.name, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)
    ] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) - {path for path, _ in links(readme)} == set()


def test_each_extra_is_in_the_readme_and_in_the_install_check():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    assert [name for name in extras if f"`{name}`" not in PAGES[0].read_text("utf-8")] == []
    assert set(runpy.run_path(str(ROOT / "scripts/check_install.py"))["EXTRAS"]) == {"", *extras}


def test_the_paths_in_the_architecture_page_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## Development")[0]
    paths = [path for path in re.findall(r"`([\w/]+(?:\.py|/))`", page) if not path.startswith("src/")]
    homes = {
        path: "adapters/toolcast_" if path.startswith("adapters/") else "src/toolcast/" for path in paths
    }
    assert len(homes) > 30
    assert [p for p, home in homes.items() if not any((ROOT / at).exists() for at in (home + p, p))] == []
