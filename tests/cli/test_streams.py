"""Results arrive whole, whatever the shell has connected to standard output and standard error."""

import itertools
import os
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")

KINDS = ("terminal", "pipe", "file", "append")
EARLIER = b"written earlier\n"
TOOLS = """
from toolcast import tool
print("noise")

@tool
def ping() -> str:
    return "pong"
"""


class Stream:
    """One end for the command to write to, and a way to read what it wrote."""

    def __init__(self, kind, path):
        self.kind, self.path = kind, path
        if kind in ("terminal", "pipe"):
            self.reading, self.end = pty.openpty() if kind == "terminal" else os.pipe()
        else:
            path.write_bytes(EARLIER)
            self.end = os.open(path, os.O_WRONLY | (os.O_APPEND if kind == "append" else os.O_TRUNC))

    def text(self):
        os.close(self.end)
        if self.kind in ("terminal", "pipe"):
            chunks = []
            with open(self.reading, "rb", buffering=0) as reading:
                try:
                    chunks += iter(lambda: reading.read(65536), b"")
                except OSError:  # Linux's way to say that a terminal's other end has closed.
                    pass
            return b"".join(chunks).decode()
        data = self.path.read_bytes()
        assert data.startswith(EARLIER) == (self.kind == "append")
        return data.removeprefix(EARLIER).decode()


def run(project, command, out_kind, err_kind):
    out, err = Stream(out_kind, project.folder / "out"), Stream(err_kind, project.folder / "err")
    done = subprocess.run(
        command, cwd=project.folder, env=project.env, stdin=subprocess.DEVNULL, stdout=out.end, stderr=err.end
    )
    return done.returncode, out.text(), err.text()


@pytest.mark.parametrize(("out_kind", "err_kind"), [*itertools.product(KINDS, KINDS)])
def test_every_mix_of_streams(project, out_kind, err_kind):
    from toolcast.cli import _streams

    # The module alone, which starts in a tenth of a whole command's time.
    code = (
        f"import runpy; streams = runpy.run_path({_streams.__file__!r})\n"
        "results = streams['claim_output'](); print('noise')\n"
        "streams['emit_line'](results, 'result', 0); streams['say']('said')"
    )
    status, out, err = run(project, [sys.executable, "-c", code], out_kind, err_kind)
    assert (status, out.split(), err.split()) == (0, ["result"], ["noise", "said"])


def test_with_standard_error_closed_the_result_is_still_alone(project):
    project.write("t.py", TOOLS)
    project.command = ["sh", "-c", 'exec "$@" 2>&-', "sh", *project.command]
    assert project.run("call", "t.py", "ping").out == "pong\n"


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ("export t.py", 0, '"name": "ping"'),
        ("inspect t.py", 0, "ping"),
        ("call t.py ping", 0, "pong"),
        ("check t.py", 1, "missing description"),
        ("diff t.py other.py", 1, "tool removed"),
    ],
)
def test_a_command_typed_in_a_terminal_and_sent_to_a_file(project, arguments, status, expected):
    project.write("t.py", TOOLS)
    project.write("other.py", TOOLS.replace("ping", "other"))
    ended, out, err = run(project, [*project.command, *arguments.split()], "file", "terminal")
    assert ended == status, err
    assert expected in out
    assert "noise" not in out
