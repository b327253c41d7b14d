"""`--deps` is opened where the calls run, and closed after they have ended."""

import json
import subprocess

import pytest

from toolcast_adapters.testing import installed_targets

TOOLS = """
import asyncio, contextlib, sqlite3, sys, threading, time
from toolcast import Context, tool

def log(text):
    print("LOG", text, file=sys.stderr, flush=True)

async def coroutine():
    return asyncio.get_running_loop()

def plain():
    return asyncio.get_running_loop()

async def generator():
    yield asyncio.get_running_loop()
    log("closed")

manager = contextlib.asynccontextmanager(generator)

class Pool:
    async def __aenter__(self):
        return asyncio.get_running_loop()
    async def __aexit__(self, *failure):
        log("closed")

pool = Pool()

def database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        yield connection
    log("closed")

async def unreachable():
    raise OSError("no database")
    yield

async def failing_commit():
    yield asyncio.get_running_loop()
    raise OSError("no commit")

@tool
async def same_loop(ctx: Context) -> bool:
    log("ran")
    return ctx.deps is asyncio.get_running_loop()

@tool
def query(ctx: Context) -> bool:
    log("ran")
    return ctx.deps.execute("select 1").fetchone() == (1,)

@tool(timeout=0.5)
def slow() -> None:
    log("began")
    time.sleep(1)
    log("ran")
"""


def logged(text):
    return [line.removeprefix("LOG ") for line in text.splitlines() if line.startswith("LOG ")]


@pytest.fixture
def call(project):
    project.write("t.py", TOOLS)
    return lambda name, deps: project.run("call", "t.py", name, "--deps", f"t:{deps}")


@pytest.mark.parametrize(
    ("name", "deps", "closes"),
    [
        ("same_loop", "coroutine", False),
        ("same_loop", "plain", False),
        ("same_loop", "manager", True),
        ("same_loop", "pool", True),
        ("query", "database", True),
    ],
)
def test_each_form_is_opened_where_the_tool_runs(call, name, deps, closes):
    done = call(name, deps)
    assert (done.returncode, done.out) == (0, "true\n"), done.err
    assert logged(done.err) == ["ran"] + ["closed"] * closes


@pytest.mark.parametrize("deps", ["generator", "database"])
def test_they_stay_open_for_a_tool_that_runs_past_its_timeout(call, deps):
    done = call("slow", deps)
    assert done.returncode == 1
    assert logged(done.err) in (["began", "ran", "closed"], ["closed"])  # A busy machine may never begin it.


def test_a_failure_to_open_or_to_close(call):
    done = call("same_loop", "unreachable")
    assert (done.returncode, done.out, logged(done.err)) == (2, "", [])
    assert "Cannot open the deps t:unreachable. OSError: no database" in done.err
    done = call("same_loop", "failing_commit")
    assert (done.returncode, done.out) == (2, "true\n")
    assert "Cannot close the deps t:failing_commit. OSError: no commit" in done.err


@pytest.mark.skipif("mcp" not in installed_targets(), reason="needs mcp 2")
def test_a_server_holds_them_until_its_calls_have_ended(project):
    project.write("t.py", TOOLS)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with project.start("serve", "t.py", "--deps", "t:generator", text=True, **pipes) as server:

        def request(method, **params):
            message = {"jsonrpc": "2.0", "id": params.get("name", 0), "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        request("initialize", **hello)
        assert request("tools/call", name="same_loop")["content"][0]["text"] == "true"
        assert request("tools/call", name="slow")["isError"]
        _, err = server.communicate(timeout=60)
    assert server.returncode == 0
    assert logged(err) in (["ran", "began", "ran", "closed"], ["ran", "closed"])


@pytest.mark.skipif("mcp" not in installed_targets(), reason="needs mcp 2")
@pytest.mark.parametrize("options", ["", "--http --port 0"])
def test_a_server_whose_deps_do_not_open_says_so_and_ends(project, options):
    project.write("t.py", TOOLS)
    done = project.run("serve", "t.py", "--deps", "t:unreachable", *options.split())
    assert (done.returncode, done.err.count("Cannot open the deps")) == (2, 1)
