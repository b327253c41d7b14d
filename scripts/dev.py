"""Sets up a virtual environment under .venvs/ and runs the demo, the tests, the linters or a real model in it.

It needs only Python 3.11+ and pip, and uses uv if that is on the PATH.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
GROUPS = PYPROJECT["dependency-groups"]
FRAMEWORKS = "claude_agent_sdk,mcp,agents,pydantic_ai,langchain,langgraph"


class Environment(NamedTuple):
    python: str | None  # None for the one that runs this script.
    extras: str | None  # None leaves toolcast itself out.
    packages: list[str]
    requires: str  # Modules whose absence fails the tests.
    paths: tuple[str, ...] = ()  # By default, all the tests.
    targets: str = ""  # By default, all that are installed.


def floors(extras: str) -> list[str]:
    """Each dependency of the core and of these extras, pinned to its declared floor."""
    needs = (need for extra in extras.split(",") for need in EXTRAS[extra])
    return [
        need.replace(">=", "==") for need in dict.fromkeys([*PYPROJECT["project"]["dependencies"], *needs])
    ]


# The floors of the other extras are the releases that the main environment was first tested with.
WITH_FLOORS = "claude,mcp,openai-agents,pydantic-ai,langchain,cli,testing"
ADAPTERS = ("tests/contract", "tests/frameworks", "tests/test_docs.py")
NEWER_FRAMEWORKS = "fastmcp,google.adk,agent_framework,smolagents,llama_index.core"
SDKS = "anthropic,openai,google.genai,boto3,distributed,fastapi,opentelemetry.sdk,sqlalchemy,pandas,click,pyright"
PARTS = "mcp.server.mcpserver,agents.testing"  # Which examples in the docs need, and older releases lack.
ENVIRONMENTS = {
    "main": Environment(
        None,
        "all",
        GROUPS["test"] + GROUPS["integration"] + GROUPS["lint"],
        f"{FRAMEWORKS},{NEWER_FRAMEWORKS},{SDKS},{PARTS}",
    ),
    "agency-swarm": Environment(
        "3.12",
        "agency-swarm,testing",
        [*GROUPS["test"], EXTRAS["claude"][0], "sqlalchemy"],
        "agency_swarm,claude_agent_sdk",
        ADAPTERS,
        "agency_swarm,openai_agents",
    ),
    "pydantic-deep": Environment(
        None, "pydantic-deep,testing", [*GROUPS["test"], "sqlalchemy"], "pydantic_deep", ADAPTERS, "pydantic_"
    ),
    "strands": Environment(
        None,
        "strands,mcp,cli,testing",
        [*GROUPS["test"], "strands-agents-tools>=0.8.12,<0.9", "sqlalchemy", "pillow"],
        "strands,strands_tools,mcp",
        (*ADAPTERS, "tests/cli/test_export.py"),
        "strands",
    ),
    # CrewAI pins older libraries, so it reaches the main environment's command over MCP.
    "crewai": Environment(
        "3.12", None, ["crewai>=1.15.44", "pytest>=9"], "crewai", ("tests/frameworks/test_crewai.py",)
    ),
    "floors": Environment("3.11", WITH_FLOORS, GROUPS["test"] + floors(WITH_FLOORS), f"{FRAMEWORKS},{PARTS}"),
    "newest": Environment("3.15", "testing", GROUPS["test"], ""),
}
DEMO = Environment(None, "claude,openai-agents,pydantic-ai", [], "")
LIVE = Environment(
    None,
    "openai-agents,pydantic-ai,testing",
    ["anthropic", "openai", "pydantic-ai-slim[openai]", "huggingface-hub", *GROUPS["test"]],
    "",
)


def run(*command: object) -> int:
    return subprocess.run([str(part) for part in command], cwd=ROOT, check=False).returncode


def interpreter(version: str | None) -> str | None:
    if version in (None, "{}.{}".format(*sys.version_info)):
        return sys.executable
    found = shutil.which(f"python{version}")
    works = found and subprocess.run([found, "-V"], capture_output=True, check=False).returncode == 0
    return found if works else None


def set_up(name: str, environment: Environment) -> Path:
    """The environment's Python, after installing whatever is not there yet."""
    base, home = interpreter(environment.python), ROOT / ".venvs" / name
    if base is None:
        sys.exit(f"The {name} environment needs python{environment.python} on the PATH.")
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = [*(("-e", f".[{environment.extras}]") if environment.extras else ()), *environment.packages]
    stamp, state = home / "installed.txt", repr([base, wanted, PYPROJECT["project"]])
    if not stamp.exists() or stamp.read_text("utf-8") != state:
        print(f"Setting up {home.relative_to(ROOT)} ...", flush=True)
        uv = shutil.which("uv")
        install = [uv, "pip", "install", "-p", python] if uv else [python, "-m", "pip", "install"]
        if run(base, "-m", "venv", "--clear", home) or run(*install, "--quiet", *wanted):
            sys.exit(f"Could not set up the {name} environment.")
        stamp.write_text(state, "utf-8")
    return python


def run_pytest(python: Path, environment: Environment, arguments: list[str]) -> int:
    if environment.extras is None:  # The suite's conftest.py imports toolcast.
        os.environ["TOOLCAST_COMMAND"] = str(set_up("main", ENVIRONMENTS["main"]).with_name("toolcast"))
        is_missing = run(python, "-c", f"import importlib.metadata as m; m.version({environment.requires!r})")
        return is_missing or run(
            python, "-m", "pytest", "-q", "--noconftest", *(arguments or environment.paths)
        )
    options = f"--require={environment.requires}", f"--targets={environment.targets}"
    selection = arguments or ["-n", "auto", "--maxprocesses", "4", *environment.paths]
    return run(python, "-m", "pytest", "-q", *options, *selection)


def test(names: list[str], pytest_arguments: list[str]) -> int:
    failed = []
    for name in names:
        environment = ENVIRONMENTS[name]
        python = set_up(name, environment)
        print(f"\n=== Tests in the {name} environment ===", flush=True)
        if run_pytest(python, environment, pytest_arguments):
            failed.append(name)
    if left_out := [name for name in ENVIRONMENTS if name not in names]:
        needs = (f"{name} (Python {ENVIRONMENTS[name].python or '3.11+'})" for name in left_out)
        print(f"Environments left out: {', '.join(needs)}. Add them with --env NAME or --all.")
    if failed:
        print(f"Failed in: {', '.join(failed)}")
    return bool(failed)


def lint() -> int:
    tools = set_up("main", ENVIRONMENTS["main"]).parent
    checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
    return max(run(tools / program, *arguments) for program, *arguments in checks)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Further arguments go to pytest, or to scripts/live.py."
    )
    parser.add_argument("task", choices=["demo", "test", "lint", "live"])
    parser.add_argument("--env", action="append", choices=ENVIRONMENTS, help="test in this environment")
    parser.add_argument("--all", action="store_true", help="test in every environment")
    options, rest = parser.parse_known_args()
    if options.task == "demo":
        return run(set_up("demo", DEMO), "examples/demo.py")
    if options.task == "live":
        return run(set_up("live", LIVE), "scripts/live.py", *rest)
    if options.task == "lint":
        return lint()
    return test(list(ENVIRONMENTS) if options.all else options.env or ["main"], rest)


if __name__ == "__main__":
    sys.exit(main())
