"""FastMCP: `fastmcp.export`, and its servers through `mcp.connect` and `mcp.adopt`."""

from mcp_server.serving import both_generations  # isort: skip

import contextlib
import json
import subprocess
import sys

import anyio
import pytest
from pydantic import SecretStr

pytest.importorskip("fastmcp")

import httpx2
from fastmcp import Client, Context, FastMCP
from fastmcp.client.elicitation import ElicitResult
from fastmcp.exceptions import ToolError
from fastmcp.server import create_proxy
from fastmcp.server.middleware import Middleware
from fastmcp.tools import Tool as FastMcpTool
from fastmcp.tools import ToolResult
from fastmcp.tools.tool_transform import ArgTransform
from mcp import MCPError, types

from toolcast import DefinitionError, Injected, Toolset, tool
from toolcast_adapters import fastmcp, mcp
from toolcast_adapters._shared.mcp_wire import SHUTDOWN_GRACE

pytestmark = pytest.mark.anyio


def serving(tools, state=None, **settings):
    @contextlib.asynccontextmanager
    async def lifespan(server):
        yield state

    return FastMCP("shop", tools=fastmcp.export(tools, **settings), lifespan=lifespan if state else None)


def primes(count: int = 2) -> list[int]:
    """The first primes.

    Args:
        count: How many.
    """
    return [2, 3, 5][:count]


async def test_labels_and_structured_data():
    labelled = tool(primes, title="Primes", tags=["maths"], meta={"team": "x"}, read_only=True)
    async with Client(serving([labelled])) as client:
        [listed] = await client.list_tools()
        assert (await client.call_tool("primes")).data == [2, 3]
    assert (listed.title, listed.annotations.read_only_hint) == ("Primes", True)
    assert listed.meta == {"team": "x", "fastmcp": {"tags": ["maths"]}}


async def test_a_cut_result_is_no_error():
    def many() -> list[int]:
        return [*range(999)]

    async with Client(serving(Toolset([many], max_result_chars=300))) as client:
        answer = await client.call_tool("many")
    assert answer.structured_content == {"shortened_result": answer.content[0].text}


@pytest.mark.parametrize("state", [{"user": "ann"}, {"deps": {"user": "ann"}, "other": 1}])
async def test_the_lifespan_gives_the_deps_and_the_context_is_real(state):
    def whoami(user: Injected[str], ctx: Context) -> str:
        return f"{user} at {ctx.fastmcp.name}"

    async with Client(serving([whoami], state)) as client:
        assert (await client.call_tool("whoami")).content[0].text == "ann at shop"


async def test_its_own_result_passes_as_it_is():
    def report() -> ToolResult:
        return ToolResult("Done.", structured_content={"n": 1}, meta={"a/b": 2})

    async with Client(serving([report])) as client:
        answer = await client.call_tool("report")
    assert (answer.content[0].text, answer.structured_content, answer.meta["a/b"]) == ("Done.", {"n": 1}, 2)


@both_generations
async def test_only_an_accepted_call_runs(pay, paid, mode):
    async def user(message, *details):
        return ElicitResult(action="accept" if message == 'Allow pay({"amount":1})?' else "decline")

    async with Client(serving([pay]), mode=mode, elicitation_handler=user) as client:
        for amount in (1, 2):
            await client.call_tool("pay", {"amount": amount}, raise_on_error=False)
    assert paid == [1]


async def test_an_answer_is_good_for_one_run(pay, paid):
    async with Client(serving([pay]), elicitation_handler=print) as client:
        question = await client.session.call_tool("pay", {"amount": 1}, allow_input_required=True)
        yes = dict.fromkeys(question.input_requests, types.ElicitResult(action="accept"))
        answer = {"input_responses": yes, "request_state": question.request_state}
        with pytest.raises(MCPError):
            await client.session.call_tool("pay", {"amount": 9}, **answer)
        for _ in range(2):
            await client.session.call_tool("pay", {"amount": 1}, **answer)
    assert paid == [1]


async def test_without_a_client_nobody_can_approve(pay, paid):
    assert (await serving([pay]).call_tool("pay", {"amount": 1})).is_error and paid == []


async def test_a_disabled_tool_is_hidden_and_its_call_is_observed():
    seen = []
    tools = Toolset([tool(primes, enabled=lambda deps: False)], observe=seen.append)
    async with Client(serving(tools)) as client:
        assert await client.list_tools() == []
        assert (await client.call_tool("primes", raise_on_error=False)).is_error
    assert [outcome.status for outcome in seen] == ["disabled"]


@both_generations
async def test_connect_runs_the_lifespan_and_carries_a_gate(paid, mode):
    @tool(approval=lambda call: True, tags=["money"])
    def pay(user: Injected[str]) -> None:
        paid.append(user)

    async with mcp.connect(serving([pay], {"user": "ann"}), mode=mode) as tools:
        for answer in (False, True):
            await tools.invoke("pay", approve=lambda call, answer=answer: answer)
    assert (paid, list(tools["pay"].tags)) == (["ann"], ["money"])


async def test_a_whole_api_comes_in_through_fastmcp():
    api = pytest.importorskip("fastapi").FastAPI()

    @api.get("/orders/{order_id}", operation_id="get_order")
    def get_order(order_id: int) -> dict[str, int]:
        return {"id": order_id}

    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(api), base_url="http://localhost") as http:
        for server in (FastMCP.from_fastapi(api), FastMCP.from_openapi(api.openapi(), client=http)):
            async with mcp.connect(server) as tools:
                assert (await tools.invoke("get_order", {"order_id": "7"})).value == {"id": 7}
                assert (await tools.invoke("get_order", {"order_id": "x"})).is_error
            assert (await mcp.adopt(server).invoke("get_order", {"order_id": 7})).value == {"id": 7}


async def test_adopt_takes_a_server_with_its_context_and_mounts():
    server, child, heard = FastMCP("my shop", instructions="Be brief."), FastMCP("child"), []

    @server.tool(tags={"slow"}, title="Work")
    async def work(ctx: Context) -> str:
        await ctx.report_progress(1, 2)
        return "done"

    child.tool(primes)
    server.mount(child, namespace="maths")
    tools = mcp.adopt(server)
    assert (tools.name, tools.instructions, sorted(tools)) == (
        "my_shop",
        "Be brief.",
        ["maths_primes", "work"],
    )
    assert (tools["work"].title, list(tools["work"].tags)) == ("Work", ["slow"])
    assert (await tools.invoke("work", on_progress=lambda *report: heard.append(report))).text == "done"
    assert (heard, (await tools.invoke("maths_primes", {"count": 1})).text) == ([(1, 2, None)], "[2]")
    assert mcp.adopt(FastMcpTool.from_function(primes)).input_schema == tool(primes).input_schema


async def test_adopt_drops_no_guard(pay, paid):
    class Closed(Middleware):
        async def on_call_tool(self, context, call_next):
            raise ToolError("We are closed.")

    assert (
        await mcp.adopt(FastMCP(tools=[primes], middleware=[Closed()])).invoke("primes")
    ).text == "We are closed."
    with pytest.raises(DefinitionError, match="auth"):
        mcp.adopt(FastMcpTool.from_function(primes, auth=lambda ctx: False))
    tools = mcp.adopt(serving([pay]))
    for answer in (False, True):
        await tools.invoke("pay", {"amount": 1}, approve=lambda call, answer=answer: answer)
    assert paid == [1]


@pytest.mark.parametrize("route", ["direct", "mounted", "proxy"])
async def test_connect_asks_only_where_the_predicate_does_and_shows_no_secret(route, paid):
    @tool(approval=lambda call: call.arguments["amount"] > 10)
    def pay(amount: int, pin: SecretStr) -> None:
        paid.append((amount, pin.get_secret_value()))

    seen, asked = [], []
    server = serving(Toolset([pay], observe=lambda outcome: seen.append(outcome.status)).searchable())
    if route == "mounted":
        server = FastMCP(providers=[server])
    elif route == "proxy":
        server = create_proxy(server)
    async with mcp.connect(server) as tools:
        for amount in (1, 50, 90):
            await tools.invoke(
                "call_tool",
                {"name": "pay", "arguments": {"amount": amount, "pin": "hunter2"}},
                approve=lambda call: asked.append(str(call)) or "50" in asked[-1],
            )
    assert (paid, seen) == ([(1, "hunter2"), (50, "hunter2")], ["ok", "ok"])
    assert len(asked) == 2 and "hunter2" not in str(asked)


async def test_connect_shows_nobody_a_forwarded_call_that_the_server_has_not_masked(pay, paid):
    class Closed(Middleware):
        async def on_call_tool(self, context, call_next):
            raise ToolError("We are closed.")

    server = FastMCP(tools=fastmcp.export(Toolset([pay]).searchable()), middleware=[Closed()])
    async with mcp.connect(server) as tools:
        result = await tools.invoke(
            "call_tool", {"name": "pay", "arguments": {"amount": 1}}, approve=paid.append
        )
    assert result.is_error and "We are closed." in result.text and paid == []


async def test_connect_still_asks_about_a_tool_that_fastmcp_has_transformed(pay, paid):
    [native] = fastmcp.export([pay])
    renamed = FastMcpTool.from_tool(native, transform_args={"amount": ArgTransform(name="euros")})
    async with mcp.connect(FastMCP(tools=[renamed])) as tools:
        for euros in (1, 2):
            await tools.invoke("pay", {"euros": euros}, approve=lambda call: call.shown == {"euros": 2})
    assert paid == [2]


async def test_the_middleware_tells_observers_of_an_unknown_name():
    seen = []
    tools = Toolset([primes], observe=lambda outcome: seen.append((outcome.name, outcome.status)))
    server = FastMCP(tools=fastmcp.export(tools), middleware=[fastmcp.ToolcastMiddleware(tools)])
    async with Client(server) as client:
        for name in ("prime", "primes"):
            await client.call_tool(name, raise_on_error=False)
    assert seen == [("prime", "unknown"), ("primes", "ok")]


@both_generations
async def test_a_client_can_still_cancel(mode):
    started, stopped = anyio.Event(), anyio.Event()

    async def wait() -> None:
        started.set()
        try:
            await anyio.sleep_forever()
        finally:
            stopped.set()

    async with Client(serving([wait]), mode=mode) as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "wait")
            await started.wait()
            calls.cancel_scope.cancel()
        with anyio.fail_after(SHUTDOWN_GRACE / 2):
            await stopped.wait()


ON_STDIO = """
import contextlib, sys, anyio
from fastmcp import FastMCP
from toolcast import tool
from toolcast_adapters import fastmcp

@contextlib.asynccontextmanager
async def bank(server):
    try:
        yield {}
    finally:
        print("closed", file=sys.stderr)

async def transfer(seconds: float) -> None:
    print("debited", file=sys.stderr, flush=True)
    try:
        await anyio.sleep(seconds)
        print("credited", file=sys.stderr)
    except BaseException:
        print("cancelled", file=sys.stderr, flush=True)
        raise

tools = [tool(transfer, enabled=lambda deps: True), tool(transfer, name="off", enabled=lambda deps: False)]
FastMCP(tools=fastmcp.export(tools), lifespan=bank).run(show_banner=False, log_level="CRITICAL")
"""


def test_on_stdio_a_disabled_tool_is_hidden_and_only_the_client_cancels_a_call():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", ON_STDIO], text=True, **pipes) as server:

        def send(method, params, **number):
            prefix = "io.modelcontextprotocol"
            params["_meta"] = {f"{prefix}/protocolVersion": "2026-07-28", f"{prefix}/clientCapabilities": {}}
            message = {"jsonrpc": "2.0", "method": method, "params": params, **number}
            print(json.dumps(message), file=server.stdin, flush=True)

        send("tools/list", {}, id=1)
        assert [each["name"] for each in json.loads(server.stdout.readline())["result"]["tools"]] == [
            "transfer"
        ]
        send("tools/call", {"name": "transfer", "arguments": {"seconds": SHUTDOWN_GRACE / 2}}, id=2)
        assert server.stderr.readline() == "debited\n"
        send("notifications/cancelled", {"requestId": 2})
        assert server.stderr.readline() == "cancelled\n"
        send("tools/call", {"name": "transfer", "arguments": {"seconds": 0.3}}, id=3)
        assert server.stderr.readline() == "debited\n"
        server.stdin.close()
        assert server.stderr.read().split() == ["credited", "closed"]
