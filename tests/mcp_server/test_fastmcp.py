"""FastMCP: `fastmcp.export`, and its servers through `mcp.connect` and `mcp.adopt`."""

from mcp_server.serving import both_generations  # isort: skip

import contextlib

import pytest

pytest.importorskip("fastmcp")

import httpx2
from fastmcp import Client, Context, FastMCP
from fastmcp.client.elicitation import ElicitResult
from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import Middleware
from fastmcp.tools import Tool as FastMcpTool
from fastmcp.tools import ToolResult
from mcp import MCPError, types

from toolcast import DefinitionError, Injected, Toolset, tool
from toolcast_adapters import fastmcp, mcp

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
