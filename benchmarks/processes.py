"""Times fresh interpreters."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.rows import Row, Target
from benchmarks.timing import Check, WrongAnswer, turns, verify


def race_processes(
    name: str,
    commands: Mapping[str, Sequence[str]],
    expected: Check,
    *targets: Target,
    files: Mapping[str, str],
    rounds: int = 5,
    stdin: str = "",
    few: Sequence[str] = (),
) -> Row:
    """The CPU time of `python <command>` in a folder that holds `files`. Sides in `few` are timed only once."""
    # An installed package has its bytecode, so the first, untimed run must be free to write it.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    environment["FASTMCP_CHECK_FOR_UPDATES"] = "off"
    samples: dict[str, list[float]] = {side: [] for side in commands}
    with tempfile.TemporaryDirectory() as folder:
        for file, text in files.items():
            Path(folder, file).write_text(text, "utf-8")
        for number, side, command in turns(commands, rounds + 1):
            if number > 1 and side in few:
                continue
            start = _children_seconds()
            done = subprocess.run(
                [sys.executable, *command],
                cwd=folder,
                env=environment,
                input=stdin,
                capture_output=True,
                text=True,
            )
            if number:
                samples[side].append(_children_seconds() - start)
            if done.returncode:
                raise WrongAnswer(f"{name}: {side} failed\n{done.stdout}{done.stderr}")
            verify(name, side, done.stdout, expected)
    return Row(name, samples, targets)


def _children_seconds() -> float:
    import resource  # Not on Windows, where the other sections still run.

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
