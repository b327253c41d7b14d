import compileall
import os
import signal
import subprocess
import sys
import textwrap

import pytest

import toolcast
import toolcast_adapters


class Project:
    """A user's folder, and the real command run in it."""

    def __init__(self, folder):
        self.folder = folder
        self.command = [sys.executable, "-m", "toolcast.cli"]
        unset = ("TOOLCAST_TOKEN", "FORCE_COLOR", "NO_COLOR", "PYTHONUNBUFFERED")
        self.env = {k: v for k, v in os.environ.items() if k not in unset} | {
            "COLUMNS": "80",
            "TERM": "xterm",
        }

    def write(self, name, source):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source if isinstance(source, bytes) else textwrap.dedent(source).lstrip().encode())
        return path

    def run(self, *arguments, input=b"", **env):
        done = subprocess.run(
            [*self.command, *arguments],
            input=input,
            capture_output=True,
            cwd=self.folder,
            env=self.env | env,
            timeout=120,
        )
        done.out, done.err = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.err, done.err
        return done

    def start(self, *arguments, env=(), **streams):
        return subprocess.Popen(
            [*self.command, *arguments], cwd=self.folder, env=self.env | dict(env), **streams
        )

    def on_terminal(self, *arguments, prompt=None, keys=b"", input=None):
        """Run on a pseudo-terminal, and type `keys` at `prompt`. Returns the status and what was on the screen."""
        user, device = pytest.importorskip("pty").openpty()
        stdin = device if input is None else subprocess.PIPE
        with self.start(*arguments, stdin=stdin, stdout=device, stderr=device) as process:
            os.close(device)
            if input is not None:
                process.stdin.write(input)
                process.stdin.close()
            screen = b""
            while chunk := _read(user):
                screen += chunk
                if prompt and prompt in screen:
                    prompt = None
                    keys(process) if callable(keys) else os.write(user, keys)
        os.close(user)
        return process.returncode, screen.decode()


def _read(terminal):
    try:
        return os.read(terminal, 65536)
    except OSError:  # Linux's way to say that the other end has closed.
        return b""


@pytest.fixture(autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and the commands that we start would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def compiled():
    """Under PYTHONDONTWRITEBYTECODE, each command that we start would compile toolcast anew."""
    for package in (toolcast, toolcast_adapters):
        compileall.compile_dir(package.__path__[0], quiet=2)


@pytest.fixture
def project(tmp_path, compiled):
    pytest.importorskip("click")
    return Project(tmp_path)


@pytest.fixture
def noisy(project):
    """A module that writes to standard output in every way, at import, in a call and at exit."""
    return project.write(
        "noisy.py",
        '''
        import atexit, os, subprocess, sys
        from toolcast import tool

        def noise(when):
            print("print", when)
            sys.__stdout__.write(f"dunder {when}\\n")
            os.write(1, f"descriptor {when}\\n".encode())
            subprocess.run([sys.executable, "-S", "-c", f"import sys; print('child {when}', sys.stdin.read())"])

        noise("import")
        atexit.register(noise, "exit")

        @tool
        def echo(text: str) -> str:
            """Repeat a text.

            Args:
                text: The text.
            """
            noise("call")
            return text
        ''',
    )
