"""Installs the committed package into clean environments outside the checkout, and uses it there.

It tries the wheel, the sdist and a local git URL, each with no extra and with each extra alone. Needs uv, git,
Python 3.12 for agency-swarm, and Node for pyright.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each extra, and the target that it must bring.
EXTRAS = {
    "": "anthropic",
    "claude": "claude",
    "mcp": "mcp",
    "openai-agents": "openai_agents",
    "pydantic-ai": "pydantic_ai",
    "langchain": "langchain",
    "agency-swarm": "agency_swarm",
    "pydantic-deep": "pydantic_deep",
    "cli": "anthropic",
    "testing": "openai_chat",
    "all": "claude",
}
PROGRAM = '''
import sys
from typing import assert_type

from toolcast import Context, Toolset, tool
from toolcast_adapters.testing import play


@tool
def add(ctx: Context[int], n: int) -> int:
    """Add to the deps.

    Args:
        n: How much.
    """
    return assert_type(ctx.deps, int) + n


tools = Toolset([add])
if __name__ == "__main__":
    assert assert_type(add(Context(1), 2), int) == 3
    assert assert_type(play(sys.argv[1], tools, [("add", {"n": "2"})], deps=40).results[0].text, str) == "42"
'''


def check(source: str, extra: str, folder: Path) -> None:
    def run(*command: object) -> None:
        subprocess.run([str(part) for part in command], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    python = folder / "env/bin/python"
    run("uv", "venv", "-q", "--clear", "-p", "3.12" if extra == "agency-swarm" else sys.executable, "env")
    run("uv", "pip", "install", "-q", "-p", python, f"toolcast[{extra}] @ {source}" if extra else source)
    run(python, "program.py", EXTRAS[extra])
    if extra == "cli":
        run(python.with_name("toolcast"), "check", "program.py")
        run(python.with_name("toolcast"), "export", "program.py", "--to", "mcp")
    if extra == "testing":
        run(python, "-c", "import program, toolcast.testing as t; t.assert_round_trips(program.tools)")
    if not extra:
        run("uv", "tool", "run", "-q", "mypy", "--strict", "--python-executable", python, "program.py")
        run("uv", "tool", "run", "-q", "pyright", "--pythonpath", python, "program.py")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.py").write_text(PROGRAM, "utf-8")
        subprocess.run(["git", "clone", "-q", ROOT, folder / "clone"], check=True)
        subprocess.run(["uv", "build", "-q", "-o", folder, folder / "clone"], check=True)
        built = [next(folder.glob(pattern)).as_uri() for pattern in ("*.whl", "*.tar.gz")]
        for kind, source in zip(("wheel", "sdist", "git"), [*built, f"git+{ROOT.as_uri()}"], strict=True):
            for extra in EXTRAS:
                check(source, extra, folder)
                print(f"ok: {kind}, {extra or 'no extra'}", flush=True)


if __name__ == "__main__":
    main()
