"""`mcp.connect`: any server's tools as a toolset."""

from mcp_server.serving import both_generations, client_of, text  # isort: skip

import contextlib
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import anyio
import pytest
from mcp import MCPError, StdioServerParameters, types
from mcp.server import MCPServer, Server
from pydantic import AfterValidator

from toolcast import Audio, Context, DefinitionError, File, Image, Result, ToolError, Toolset, tool
from toolcast.adapting import Answer, Host
from toolcast_adapters import mcp
from toolcast_adapters.mcp import _connection

pytestmark = pytest.mark.anyio
REMOTE = str(Path(__file__).with_name("remote.py"))
both_backends = pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])


def listing(pages, answer=None):
    """A server that lists `{cursor: (tools, next cursor)}` unchecked, and by default echoes each call."""

    async def list_unchecked(ctx, call_next):
        result = await call_next(ctx)
        if ctx.method != "tools/list":
            return result
        items, cursor = pages[(ctx.params or {}).get("cursor")]
        tools = [
            {"name": item, "inputSchema": {"type": "object"}} if isinstance(item, str) else item
            for item in items
        ]
        return result | {"tools": tools} | ({} if cursor is None else {"nextCursor": cursor})

    async def list_tools(ctx, params):
        return types.ListToolsResult(tools=[])

    async def call_tool(ctx, params):
        if isinstance(answer, Exception):
            raise answer
        return answer or types.CallToolResult(
            content=[types.TextContent(text=f"{params.name} {params.arguments}")]
        )

    server = Server("x", on_list_tools=list_tools, on_call_tool=call_tool)
    server.middleware.append(list_unchecked)
    return server


@contextlib.contextmanager
def remote_process(transport):
    if transport == "stdio":
        yield StdioServerParameters(command=sys.executable, args=[REMOTE])
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        process = subprocess.Popen(
            [sys.executable, REMOTE, str(listener.fileno())], pass_fds=[listener.fileno()]
        )
    try:
        yield url
    finally:
        process.kill()
        process.wait()


@both_generations
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_real_server_and_its_death(mode, transport):
    with remote_process(transport) as target, anyio.fail_after(60):
        async with mcp.connect(target, mode=mode) as tools:
            assert (tools.name, tools["files_read"].description) == ("remote_files", "Read a file.")
            assert (await tools.invoke("files_read", {"path": "a"})).text == "contents of a"
            during, after = await tools.invoke("crash"), await tools.invoke("files_read", {"path": "a"})
    assert during.is_error and "outcome is unknown" in during.text
    assert after.is_error and "connection" in after.text


@both_generations
async def test_a_call_after_the_block(mode):
    async with mcp.connect(listing({None: (["a"], None)}), mode=mode) as tools:
        pass
    for result in (await tools.invoke("a"), tools.invoke_sync("a")):
        assert result.is_error and "closed; it did not run" in result.text


@pytest.mark.parametrize("error", [KeyError("mine"), SystemExit(3), ExceptionGroup("mine", [KeyError()])])
async def test_the_callers_exception_comes_out_as_it_is(error):
    with pytest.raises(type(error)) as caught:
        async with mcp.connect(listing({None: ([], None)}), mode="legacy"):
            raise error
    assert caught.value is error


async def test_a_target_that_cannot_be_reached():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for target, error in (
            (f"http://127.0.0.1:{unused.getsockname()[1]}", MCPError),
            ("server.py", ValueError),
            (Toolset(), TypeError),
        ):
            with pytest.raises(error):
                async with mcp.connect(target):
                    pass


@both_generations
@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ({None: ([], None)}, []),
        ({None: (["a"], "2"), "2": ([], "3"), "3": (["b", "a"], None)}, ["a", "b"]),
        ({None: (["a"], ""), "": (["b"], None)}, ["a", "b"]),
        ({None: (["a"], "2"), "2": (["b"], ""), "": (["a"], "2")}, ["a", "b"]),
    ],
)
async def test_pages(mode, pages, names):
    async with mcp.connect(listing(pages), mode=mode) as tools:
        assert list(tools) == names


async def test_a_list_that_never_ends():
    with pytest.raises(DefinitionError, match="never ends"):
        async with mcp.connect(listing({None: (["a"], "2"), "2": (["b"], "2")})):
            pass


async def test_a_server_without_tools():
    async with mcp.connect(Server("prompts only"), name="none") as tools:
        assert (tools.name, len(tools)) == ("none", 0)


async def test_each_mapped_name_reaches_its_own_tool():
    names = ["a.b", "a_b", "a/b", "a_b_2", "2fa", "größe", "x" * 70, "x" * 71]
    async with mcp.connect(listing({None: (names, None)})) as tools:
        assert list(tools)[:5] == ["a_b_3", "a_b", "a_b_4", "a_b_2", "_2fa"]
        assert [(await tools.invoke(name)).text for name in tools] == [f"{name} {{}}" for name in names]


@both_generations
@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "properties": {"n": {"type": "int"}}},
        {"type": "object", "properties": {"n": {"$ref": "urn:x:elsewhere"}}},
        {"type": "object", "properties": {"n": {"$ref": "#/$defs/missing"}}},
    ],
)
async def test_a_tool_with_an_unusable_schema_is_checked_by_its_server(mode, schema, caplog):
    server = listing({None: (["good", {"name": "odd", "inputSchema": schema}], None)})
    async with mcp.connect(server, mode=mode) as tools:
        assert list(tools) == ["good", "odd"]
        assert (await tools.invoke("odd", {"n": 1})).text == "odd {'n': 1}"
        assert '"n"' in tools["odd"].description
    assert "arguments of odd" in caplog.text


@both_generations
@pytest.mark.parametrize(
    "odd",
    [
        {},
        {"inputSchema": {}},
        {"inputSchema": {"type": "object", "properties": None, "required": None}},
        {"inputSchema": {"properties": {"n": True}}},
        {"inputSchema": {"type": "object"}, "outputSchema": {"type": "array"}},
    ],
)
async def test_a_malformed_root_does_not_take_the_list_down(mode, odd):
    async with mcp.connect(listing({None: (["good", {"name": "odd", **odd}], None)}), mode=mode) as tools:
        assert (await tools.invoke("odd", {"n": 1})).text == "odd {'n': 1}"


@both_generations
@both_backends
async def test_hints_errors_media_and_progress(mode, anyio_backend):
    media = [
        "Look:",
        Image(b"i", "image/png"),
        Audio(b"a", "audio/wav"),
        File(b"f", "application/zip", "a b.zip"),
    ]
    heard = []

    @tool(read_only=True, open_world=False)
    async def show(ctx: Context, count: int):
        ctx.progress(1, 2, "half")
        if not count:
            raise ToolError("Nothing to show.")
        return media

    async with mcp.connect(mcp.export([show]), mode=mode) as tools:
        assert (tools["show"].read_only, tools["show"].open_world, tools["show"].destructive) == (
            True,
            False,
            None,
        )
        assert tools["show"].input_schema == show.input_schema
        result = await tools.invoke("show", {"count": "1"}, on_progress=lambda *report: heard.append(report))
        failed = await tools.invoke("show", {"count": 0})
    assert (result.content, heard) == (media, [(1, 2, "half")])
    assert (failed.is_error, failed.text) == (True, "Nothing to show.")


@pytest.mark.parametrize(
    ("answer", "shown", "is_error"),
    [
        (MCPError(types.INVALID_PARAMS, "Bad path."), "Bad path.", True),
        (types.CallToolResult(content=[], structured_content={"city": "大阪"}), '{"city":"大阪"}', False),
        (
            types.CallToolResult(content=[types.ResourceLink(name="log", uri="file:///a")]),
            "log\nfile:///a",
            False,
        ),
    ],
)
async def test_other_kinds_of_answer(answer, shown, is_error):
    item = {
        "name": "a",
        "inputSchema": {"type": "object"},
        "outputSchema": {"type": "object", "required": ["x"]},
    }
    async with mcp.connect(listing({None: ([item], None)}, answer)) as tools:
        result = await tools.invoke("a")
    assert (result.text, result.is_error) == (shown, is_error)


@both_generations
async def test_structured_content_survives_being_served_again(mode):
    server = MCPServer("first")

    @server.tool()
    def primes() -> list[int]:
        return [2, 3]

    async def redact(call, proceed):
        return Result("Withheld.", value=(await proceed()).value)

    async with mcp.connect(server) as tools:
        both = [tools, Toolset(tools.prefixed("safe"), middleware=[redact])]
        async with client_of(both, mode) as client:
            answer, redacted = await client.call_tool("primes"), await client.call_tool("safe_primes")
    assert (answer.is_error, text(answer), answer.structured_content) == (False, "2\n3", {"result": [2, 3]})
    assert not redacted.is_error and redacted.structured_content == {"shortened_result": "Withheld."}


@both_generations
@both_backends
async def test_from_a_sync_frameworks_thread(mode, anyio_backend):
    cancelled, home = anyio.Event(), anyio.lowlevel.current_token()

    async def wait(seconds: float) -> bool:
        try:
            await anyio.sleep(seconds)
        except anyio.get_cancelled_exc_class():
            cancelled.set()
            raise
        return anyio.lowlevel.current_token() == home

    async with mcp.connect(mcp.export([wait]), mode=mode) as tools:
        assert (await anyio.to_thread.run_sync(tools.invoke_sync, "wait", {"seconds": 0})).text == "true"
        late = await anyio.to_thread.run_sync(tool(tools["wait"], timeout=0.5).invoke_sync, {"seconds": 30})
        assert "timed out" in late.text
        with anyio.fail_after(10):
            await cancelled.wait()


@both_generations
async def test_a_threads_call_ends_with_the_block(mode):
    started, results = anyio.Event(), []

    async def wait() -> None:
        started.set()
        await anyio.sleep(60)

    with anyio.fail_after(20):
        async with anyio.create_task_group() as group, mcp.connect(mcp.export([wait]), mode=mode) as tools:
            group.start_soon(anyio.to_thread.run_sync, lambda: results.append(tools.invoke_sync("wait")))
            await started.wait()
    assert "outcome is unknown" in results[0].text


async def test_a_sync_call_on_the_connections_own_loop_does_not_hang(monkeypatch):
    monkeypatch.setattr(_connection, "_BLOCKED_SECONDS", 0.2)
    ran = []

    async def note() -> None:
        ran.append(True)

    async with mcp.connect(mcp.export([note])) as tools:
        result = tools.invoke_sync("note")
        await anyio.sleep(0.05)
    assert result.is_error and "to_thread" in str(result.exception)
    assert ran == []


@pytest.mark.parametrize(("rate", "runs"), [(1, [5]), (100, [])])
async def test_a_pause_that_another_client_resumes_runs_only_the_values_shown(rate, runs, paid):
    rates = [1]

    @tool(approval=True)
    def pay(amount: Annotated[int, AfterValidator(lambda n: n * rates[-1])]) -> None:
        paid.append(amount)

    async with mcp.connect(mcp.export([pay])) as tools:
        question = await Host(tools).question("pay", {"amount": 5}, call_id="a")
    rates.append(rate)
    async with mcp.connect(mcp.export([pay])) as tools:
        result = await Host(tools).call(
            "pay", {"amount": 5}, call_id="a", answer=Answer.APPROVED, fingerprint=question.fingerprint
        )
    assert (paid, result.is_error) == (runs, not runs)
