"""`lifespan=`, and stopping a server without losing the calls that it is running."""

from mcp_server.serving import both_generations, both_transports, client_of, serve, text  # isort: skip

import contextlib
import io
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, types
from mcp.shared.message import SessionMessage
from starlette.applications import Starlette
from starlette.routing import Mount

from toolcast import Context, per_call, tool
from toolcast_adapters import mcp

pytestmark = pytest.mark.anyio
SERVER = [sys.executable, str(Path(__file__).with_name("stopping_server.py"))]
NEW, OLD = "2026-07-28", "2025-11-25"
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")


@pytest.fixture
def steps():
    return []


@pytest.fixture
def bank(steps):
    @contextlib.asynccontextmanager
    async def bank():
        steps.append("opened")
        try:
            yield "ledger"
        finally:
            steps.append("closed")

    return bank


def whose(ctx: Context) -> str:
    return ctx.deps


@both_generations
@both_transports
async def test_what_the_lifespan_yields_is_the_deps(bank, steps, mode, http):
    async with client_of(
        [tool(whose, enabled=lambda deps: deps == "ledger")], mode, http, lifespan=bank
    ) as client:
        assert len((await client.list_tools()).tools) == 1
        assert [text(await client.call_tool("whose")) for _ in range(2)] == ["ledger"] * 2
    assert steps == ["opened", "closed"]


async def test_per_call_builds_on_the_lifespan(bank):
    async with client_of(
        [whose], lifespan=bank, deps=per_call(lambda ctx: f"ann's {ctx.lifespan_context}")
    ) as client:
        assert text(await client.call_tool("whose")) == "ann's ledger"


def test_a_context_manager_is_no_lifespan(bank):
    with pytest.raises(TypeError, match="Do not call it"):
        mcp.export([whose], lifespan=bank())


async def test_a_mounted_lifespan_that_failed_is_tried_again(bank, steps, caplog):
    def flaky():
        if not caplog.records:
            raise OSError("no database")
        return bank()

    with serve(Starlette(routes=[Mount("", mcp.app([whose], lifespan=flaky))])) as url:
        async with httpx2.AsyncClient() as http:
            assert (await http.post(f"{url}/mcp")).status_code == 500
        async with Client(f"{url}/mcp") as client:
            assert text(await client.call_tool("whose")) == "ledger"
    assert "no database" in caplog.text and steps == ["opened", "closed"]


@both_generations
async def test_the_lifespan_outlasts_the_thread_of_a_timed_out_call(bank, steps, mode):
    release = threading.Event()

    @tool(timeout=0.01)
    def slow() -> None:
        release.wait(30)
        steps.append("ended")

    async with client_of([slow], mode, lifespan=bank) as client:
        assert "timed out" in text(await client.call_tool("slow"))
        threading.Timer(0.2, release.set).start()
    assert steps == ["opened", "ended", "closed"]


async def test_a_cancelled_server_still_closes_its_lifespan(steps):
    @contextlib.asynccontextmanager
    async def pool():
        try:
            yield
        finally:
            await anyio.sleep(0)
            steps.append("closed")

    with anyio.CancelScope() as scope:
        async with client_of([whose], lifespan=pool):
            scope.cancel()
            await anyio.sleep_forever()
    assert steps == ["closed"]


def test_a_client_that_has_gone_does_not_stop_a_call(steps):
    class Broken(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    async def transfer(ctx: Context) -> None:
        ctx.progress(1)
        await anyio.sleep(0.1)
        steps.append("credited")

    [call] = messages(NEW)
    call["params"]["_meta"]["progressToken"] = 1
    mcp.run_stdio(mcp.export([transfer]), stdin=io.StringIO(json.dumps(call)), stdout=Broken())
    assert steps == ["credited"]


def messages(revision, capabilities=None):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "transfer"}}
    if revision == NEW:
        prefix = "io.modelcontextprotocol"
        call["params"]["_meta"] = {f"{prefix}/protocolVersion": NEW, f"{prefix}/clientCapabilities": {}}
        return [call]
    hello = {
        "protocolVersion": OLD,
        "capabilities": capabilities or {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    return [
        {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello},
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        call,
    ]


async def run_to_the_end(server, sent):
    requests, read = anyio.create_memory_object_stream(9)
    write, replies = anyio.create_memory_object_stream(9)
    with requests:
        for message in sent:
            requests.send_nowait(SessionMessage(types.jsonrpc_message_adapter.validate_python(message)))
    with replies, anyio.fail_after(30):
        await server.run(read, write, server.create_initialization_options())
        return [reply.message async for reply in replies]


async def test_the_end_of_the_input_waits_only_for_the_grace():
    async def transfer() -> None:
        await anyio.sleep(300)

    replies = await run_to_the_end(mcp.export([transfer], shutdown_grace=0.05), messages(NEW))
    assert not any(isinstance(reply, types.JSONRPCResponse) for reply in replies)


async def test_the_end_of_the_input_does_not_wait_for_an_answer():
    server = mcp.export([tool(whose, name="transfer", approval=True)], shutdown_grace=300)
    replies = await run_to_the_end(server, messages(OLD, {"elicitation": {}}))
    assert "did not run" in replies[-1].result["content"][0]["text"]


def stop_on_stdio(revision, by_signal):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*SERVER, "stdio"], text=True, **pipes) as process:
        print(*map(json.dumps, messages(revision)), sep="\n", file=process.stdin, flush=True)
        first = process.stderr.readline()
        process.terminate() if by_signal else process.stdin.close()
        return process.stdout.read(), (first + process.stderr.read()).split()


def stop_on_http(revision, how):
    headers = {"accept": "application/json, text/event-stream", "mcp-protocol-version": revision}
    headers |= {"mcp-method": "tools/call", "mcp-name": "transfer"}
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        url, number = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        with subprocess.Popen(
            [*SERVER, how, str(number)], pass_fds=[number], stderr=subprocess.PIPE, text=True
        ) as process:
            reply = pool.submit(httpx2.post, url, json=messages(revision)[-1], headers=headers, timeout=60)
            first = process.stderr.readline()
            process.terminate()
            return reply.result().text, (first + process.stderr.read()).split()


@on_posix
@pytest.mark.parametrize(
    ("stop", "revision", "how"),
    [
        (stop_on_stdio, NEW, False),
        (stop_on_stdio, OLD, True),
        (stop_on_http, OLD, "alone"),
        (stop_on_http, OLD, "mounted"),
    ],
)
def test_stopping_loses_no_call_and_closes_the_lifespan_last(stop, revision, how):
    reply, steps = stop(revision, how)
    assert steps == ["debited", "credited", "closed"]
    assert "written to the ledger" in reply
