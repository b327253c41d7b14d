"""Installs the committed package into clean environments outside the checkout, and uses it there.

It tries the wheel, the sdist and a local git URL, each with no extra and with each extra alone. Name some extras to
try only those. Needs uv, git, Python 3.12 for agency-swarm, and Node for pyright.
"""

import os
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
    "fastmcp": "fastmcp",
    "openai-agents": "openai_agents",
    "pydantic-ai": "pydantic_ai",
    "langchain": "langchain",
    "google-adk": "google_adk",
    "agent-framework": "agent_framework",
    "smolagents": "smolagents",
    "strands": "strands",
    "llama-index": "llama_index",
    "agency-swarm": "agency_swarm",
    "pydantic-deep": "pydantic_deep",
    "cli": "anthropic",
    "testing": "openai_chat",
    "all": "claude",
}
# No framework may trace or phone home.
OFFLINE = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LANGSMITH_TRACING": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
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


def run(folder: Path, *command: object) -> None:
    arguments = [str(part) for part in command]
    subprocess.run(arguments, cwd=folder, env=os.environ | OFFLINE, check=True, stdout=subprocess.DEVNULL)


def check(source: str, extra: str, folder: Path) -> None:
    python = folder / "env/bin/python"
    wanted = f"toolcast[{extra}] @ {source}" if extra else source
    # `--exact` removes whatever an earlier source brought and this one does not.
    run(folder, "uv", "pip", "install", "-q", "-p", python, "--exact", "--reinstall-package=toolcast", wanted)
    run(folder, python, "program.py", EXTRAS[extra])
    if extra == "cli":
        run(folder, python.with_name("toolcast"), "check", "program.py")
        run(folder, python.with_name("toolcast"), "export", "program.py", "--to", "mcp")
    if extra == "testing":
        run(
            folder, python, "-c", "import program, toolcast.testing as t; t.assert_round_trips(program.tools)"
        )
    if not extra:
        run(
            folder, "uv", "tool", "run", "-q", "mypy", "--strict", "--python-executable", python, "program.py"
        )
        run(folder, "uv", "tool", "run", "-q", "pyright", "--pythonpath", python, "program.py")


def main() -> int:
    extras = sys.argv[1:] or list(EXTRAS)
    if unknown := set(extras) - set(EXTRAS):
        sys.exit(
            f"No such extra: {', '.join(sorted(unknown))}. Choose from: {', '.join(filter(None, EXTRAS))}."
        )
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.py").write_text(PROGRAM, "utf-8")
        run(folder, "git", "clone", "-q", ROOT, "clone")
        run(folder, "uv", "build", "-q", "-o", folder, "clone")
        sources = {
            "wheel": next(folder.glob("*.whl")).as_uri(),
            "sdist": next(folder.glob("*.tar.gz")).as_uri(),
            "git": f"git+{(folder / 'clone').as_uri()}",
        }
        for extra in extras:
            python = "3.12" if extra == "agency-swarm" else sys.executable
            run(folder, "uv", "venv", "-q", "--clear", "-p", python, "env")
            for kind, source in sources.items():
                try:
                    check(source, extra, folder)
                    print(f"ok: {kind}, {extra or 'no extra'}", flush=True)
                except subprocess.CalledProcessError as error:
                    failures += 1
                    print(f"FAILED: {kind}, {extra or 'no extra'}: {error}", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
