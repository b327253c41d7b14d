"""Sets up a virtual environment under .venvs/ and runs the demo, the tests or the linters in it.

It needs only Python 3.11+ and pip, and uses uv if that is on the PATH.
"""

import argparse
import os
import re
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
    extras: str
    packages: list[str]
    requires: str  # Modules whose absence fails the tests.
    paths: tuple[str, ...] = ()  # By default, all the tests.


def floors() -> list[str]:
    """Each dependency of the core and of the `all` extra, pinned to its declared floor."""
    extras = re.findall(r"[\w-]+", EXTRAS["all"][0].partition("[")[2])
    declared = [*PYPROJECT["project"]["dependencies"], *(need for extra in extras for need in EXTRAS[extra])]
    return [need.replace(">=", "==") for need in dict.fromkeys(declared)]


ADAPTERS = ("tests/contract", "tests/frameworks", "tests/test_docs.py")
SDKS = "anthropic,openai,google.genai,boto3,distributed,fastapi,pyright"
ENVIRONMENTS = {
    "main": Environment(
        None, "all", GROUPS["test"] + GROUPS["integration"] + GROUPS["lint"], f"{FRAMEWORKS},{SDKS}"
    ),
    "agency-swarm": Environment(
        "3.12",
        "agency-swarm,testing",
        [*GROUPS["test"], EXTRAS["claude"][0]],
        "agency_swarm,claude_agent_sdk",
        ADAPTERS,
    ),
    "pydantic-deep": Environment(None, "pydantic-deep,testing", GROUPS["test"], "pydantic_deep", ADAPTERS),
    "floors": Environment("3.11", "all", GROUPS["test"] + floors(), FRAMEWORKS),
    "newest": Environment("3.15", "testing", GROUPS["test"], ""),
}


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
    wanted = ["-e", f".[{environment.extras}]", *environment.packages]
    stamp, state = home / "installed.txt", repr([base, wanted, PYPROJECT["project"]])
    if not stamp.exists() or stamp.read_text("utf-8") != state:
        print(f"Setting up {home.relative_to(ROOT)} ...", flush=True)
        uv = shutil.which("uv")
        install = [uv, "pip", "install", "-p", python] if uv else [python, "-m", "pip", "install"]
        if run(base, "-m", "venv", "--clear", home) or run(*install, "--quiet", *wanted):
            sys.exit(f"Could not set up the {name} environment.")
        stamp.write_text(state, "utf-8")
    return python


def test(names: list[str], pytest_arguments: list[str]) -> int:
    failed = []
    for name in names:
        environment = ENVIRONMENTS[name]
        python = set_up(name, environment)
        print(f"\n=== Tests in the {name} environment ===", flush=True)
        selection = pytest_arguments or ["-n", "auto", "--maxprocesses", "4", *environment.paths]
        if run(python, "-m", "pytest", "-q", f"--require={environment.requires}", *selection):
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
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further arguments go to pytest.")
    parser.add_argument("task", choices=["demo", "test", "lint"])
    parser.add_argument("--env", action="append", choices=ENVIRONMENTS, help="test in this environment")
    parser.add_argument("--all", action="store_true", help="test in every environment")
    options, rest = parser.parse_known_args()
    if options.task == "demo":
        return run(
            set_up("demo", Environment(None, "claude,openai-agents,pydantic-ai", [], "")), "examples/demo.py"
        )
    if options.task == "lint":
        return lint()
    return test(list(ENVIRONMENTS) if options.all else options.env or ["main"], rest)


if __name__ == "__main__":
    sys.exit(main())
