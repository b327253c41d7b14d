"""A decorated function keeps its signature, and `ctx.deps` its type, under both type checkers."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

USES = Path(__file__).parent / "typing" / "uses.py"
WRONG = {
    number for number, line in enumerate(USES.read_text("utf-8").splitlines(), 1) if line.endswith("# wrong")
}


def check(checker, folder, *options):
    pytest.importorskip(checker)
    (folder / "uses.py").write_bytes(USES.read_bytes())
    command = [sys.executable, "-m", checker, *options, "uses.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def test_mypy(tmp_path):
    output = check("mypy", tmp_path, "--strict")
    assert {int(line) for line in re.findall(r"^uses\.py:(\d+): error", output, re.M)} == WRONG, output


def test_pyright(tmp_path):
    output = check("pyright", tmp_path, "--outputjson", "--pythonpath", sys.executable)
    found = json.loads(output[output.index("{") :])["generalDiagnostics"]
    assert {item["range"]["start"]["line"] + 1 for item in found} == WRONG, [
        item["message"] for item in found
    ]
