"""What is particular to `mcp.export` and `mcp.adopt`."""

from mcp_server.serving import both_generations, both_transports, client_of, text  # isort: skip

import subprocess
import sys
import threading
from typing import Annotated

import anyio
import pytest
from mcp import types
from mcp.server import ServerRequestContext, mcpserver
from mcp.server.mcpserver.exceptions import ToolError as SdkToolError
from mcp.server.mcpserver.tools import Tool as SdkTool

from toolcast import Audio, Context, DefinitionError, File, Image, Tool, Toolset, per_call, tool
from toolcast_adapters import mcp
from toolcast_adapters._shared.mcp_definitions import definition_of

pytestmark = pytest.mark.anyio


def ping() -> str:
    return "pong"


@both_generations
async def test_the_listing(mode):
    hinted = tool(ping, name="hinted", read_only=True, destructive=False, idempotent=True, open_world=False)
    loose = Tool.from_schema(str, name="loose", input_schema={"properties": {"any": True, "none": False}})
    async with client_of(Toolset([ping, hinted, loose], name="shop"), mode) as client:
        assert client.server_info.name == "shop"
        bare, hinted, loose = (await client.list_tools()).tools
    assert bare.annotations is None and bare.input_schema["properties"] == {}
    assert hinted.annotations == types.ToolAnnotations(
        read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
    )
    assert loose.input_schema["properties"] == {"any": {}, "none": {"not": {}}}


@both_generations
async def test_enabled_is_worked_out_for_each_request(mode):
    role = ["guest"]
    tools = [tool(ping, enabled=lambda deps: deps == "admin")]
    async with client_of(tools, mode, deps=per_call(lambda ctx: role[0])) as client:
        assert (await client.list_tools()).tools == []
        assert "did not run" in text(await client.call_tool("ping"))
        assert "ping" not in text(await client.call_tool("pinq"))
        role[0] = "admin"
        assert len((await client.list_tools()).tools) == 1
        assert text(await client.call_tool("ping")) == "pong"


@both_generations
@both_transports
async def test_cancellation_reaches_an_async_tool(mode, http):
    started, cancelled = threading.Event(), threading.Event()

    async def wait() -> None:
        started.set()
        try:
            await anyio.sleep(30)
        except anyio.get_cancelled_exc_class():
            cancelled.set()
            raise

    async with client_of([wait, ping], mode, http) as client:
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "wait")
            assert await anyio.to_thread.run_sync(started.wait, 10)
            group.cancel_scope.cancel()
        assert await anyio.to_thread.run_sync(cancelled.wait, 10)
        assert text(await client.call_tool("ping")) == "pong"


@both_generations
@pytest.mark.parametrize(("anyio_backend", "http"), [("asyncio", True), ("asyncio", False), ("trio", False)])
async def test_progress_from_middleware_and_sync_tools(mode, anyio_backend, http):
    async def announce(call, proceed):
        call.context.progress(0)
        return await proceed()

    @tool(timeout=10)
    def work(ctx: Context) -> str:
        ctx.progress(1, 2, "half")
        return "done"

    heard, all_heard = [], anyio.Event()

    async def hear(*report):
        heard.append(report)
        if len(heard) == 3:
            all_heard.set()

    async with client_of(Toolset([ping, work], middleware=[announce]), mode, http) as client:
        await client.call_tool("ping", progress_callback=hear)
        assert text(await client.call_tool("work", progress_callback=hear)) == "done"
        with anyio.fail_after(10):
            await all_heard.wait()
    assert heard == [(0, None, None), (0, None, None), (1, 2, "half")]


@both_generations
async def test_the_sdks_context_is_real_at_home(mode):
    async def look(own: mcpserver.Context, ours: Context) -> str:
        assert isinstance(own, mcpserver.Context) and isinstance(ours.native, ServerRequestContext)
        assert own.session is ours.native.session and own.request_id == ours.call_id
        return own.request_context.lifespan_context

    async with client_of([look], mode, deps="shop") as client:
        assert text(await client.call_tool("look")) == "shop"


@both_generations
async def test_media(mode):
    def show():
        return [
            Image(b"i", "image/png"),
            Audio(b"a", "audio/wav"),
            File(b"f", "application/zip", "a b/c.zip"),
        ]

    async with client_of([show], mode) as client:
        image, audio, file = (await client.call_tool("show")).content
    assert (image.type, image.data, audio.type, audio.data) == ("image", "aQ==", "audio", "YQ==")
    assert (file.resource.uri, file.resource.blob) == ("attachment:///a%20b%2Fc.zip", "Zg==")


def test_the_sdks_span_is_kept_once_a_tracer_is_set_up():
    pytest.importorskip("opentelemetry.sdk")
    code = """
import anyio
from mcp import Client
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from toolcast_adapters import mcp

async def span() -> str:
    return trace.get_current_span().name

async def main():
    async with Client(mcp.export([span])) as client:
        trace.set_tracer_provider(TracerProvider())
        print((await client.call_tool("span")).content[0].text)

anyio.run(main)
"""  # In a process of its own, because a tracer can be set up only once.
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "tools/call span"


def adopt(fn, **settings):
    return mcp.adopt(SdkTool.from_function(fn, **settings))


async def test_adopt_keeps_description_hints_context_and_errors():
    async def read(path: str, ctx: mcpserver.Context) -> list[int]:
        """Read a file.

        Args:
            path: Where it is.
        """
        if path != ctx.request_context.lifespan_context:
            raise SdkToolError("No such file.")
        return [1]

    adopted = adopt(read, name="files.read", annotations=types.ToolAnnotations(read_only_hint=True))
    assert (adopted.name, adopted.description, adopted.read_only) == ("files_read", "Read a file.", True)
    assert adopted.input_schema["properties"] == {"path": {"type": "string", "description": "Where it is."}}
    assert adopted.output_schema == {"type": "array", "items": {"type": "integer"}}
    assert (await adopted.invoke({"path": "a"}, deps="a")).value == [1]
    assert (await adopted.invoke({"path": "b"}, deps="a")).text == "No such file."
    assert adopt(read, description="Another.").description == "Another."


def test_adopt_reads_the_sdks_kinds_of_result():
    def chart() -> list[types.TextContent | mcpserver.Image]:
        return [types.TextContent(text="Sales"), mcpserver.Image(data=b"png", format="png")]

    def note() -> types.TextContent:
        return types.TextContent(text="Plain.")

    def fail() -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text="No.")], is_error=True)

    assert [adopt(fn).output_schema for fn in (chart, note, fail)] == [None] * 3
    assert adopt(chart).invoke_sync().content == ["Sales", Image(b"png", "image/png")]
    assert adopt(note).invoke_sync().text == "Plain."
    failed = adopt(fail).invoke_sync()
    assert (failed.text, failed.is_error) == ("No.", True)


def test_adopt_drops_no_guard():
    def confirm() -> bool:
        return False

    def guarded(sure: Annotated[bool, mcpserver.Resolve(confirm)]) -> str:
        return "done"

    with pytest.raises(DefinitionError, match="Resolve"):
        adopt(guarded)
    assert (
        "needs approval" in adopt(ping, meta={"anthropic/requiresUserInteraction": True}).invoke_sync().text
    )
    with pytest.raises(DefinitionError, match="connect"):
        mcp.adopt(mcpserver.MCPServer("guarded", middleware=[lambda ctx, call_next: call_next(ctx)]))
    with pytest.raises(DefinitionError, match="connect"):
        mcp.adopt(["a name"])


def test_adopt_takes_a_whole_server_or_a_list():
    server = mcpserver.MCPServer("my files", instructions="Read first.")
    for name in ("a.b", "a_b"):
        server.add_tool(ping, name=name, title="Ping", meta={"team": "x"})
    tools = mcp.adopt(server)
    assert (tools.name, tools.instructions, list(tools)) == ("my_files", "Read first.", ["a_b_2", "a_b"])
    assert (tools["a_b"].title, tools["a_b"].meta, tools.invoke_sync("a_b").text) == (
        "Ping",
        {"team": "x"},
        "pong",
    )
    assert list(mcp.adopt([SdkTool.from_function(ping)])) == ["ping"]


@both_generations
async def test_labels_survive_connect_and_a_second_export(mode):
    labelled = tool(ping, title="Ping", tags=["b", "a"], meta={"team": "x"}, return_direct=True)
    server = mcp.export(Toolset([labelled], instructions="Be brief."))
    async with (
        mcp.connect(server, mode=mode) as first,
        mcp.connect(mcp.export(first), mode=mode) as second,
        client_of(second, mode) as client,
    ):
        [listed] = (await client.list_tools()).tools
        assert client.instructions == "Be brief."
    for option in ("title", "tags", "meta", "return_direct"):
        assert getattr(second["ping"], option) == getattr(labelled, option)
    assert listed.model_dump(by_alias=True, exclude_none=True) == definition_of(labelled)
    assert listed.meta == {"team": "x", "fastmcp": {"tags": ["a", "b"]}, "toolcast/returnDirect": True}


def test_run_stdio_says_how_to_make_a_server_of_a_toolset():
    with pytest.raises(TypeError, match=r"not Toolset: run_stdio\(mcp.export"):
        mcp.run_stdio(Toolset())
