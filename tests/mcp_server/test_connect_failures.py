"""`mcp.connect` when a server, or what stands before it, fails or changes."""

from mcp_server.serving import both_generations, serve  # isort: skip

import anyio
import pytest
from mcp import MCPError
from mcp.server import MCPServer, mcpserver
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from toolcast import Image
from toolcast_adapters import mcp

pytestmark = pytest.mark.anyio
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "bank", "version": "1"}}
TOOLS = {"tools": [{"name": "pay", "inputSchema": {"type": "object"}}]}
PAID = {"type": "text", "text": "Paid."}


def scripted(replies):
    """A server of 2025-11-25. A reply is a `Response`, the fields of a JSON-RPC answer, or None to hang."""

    async def answer(request):
        message = await request.json()
        if "id" not in message:
            return Response(status_code=202)
        usual = {"initialize": {"result": HELLO}, "tools/list": {"result": TOOLS}}
        reply = (usual | replies).get(message["method"], {"error": {"code": -32601, "message": "No."}})
        if reply is None:
            await request.receive()  # Until the client leaves.
            return Response()
        return (
            reply
            if isinstance(reply, Response)
            else JSONResponse({"jsonrpc": "2.0", "id": message["id"], **reply})
        )

    return Starlette(routes=[Route("/mcp", answer, methods=["POST"])])


def error(code, message, **more):
    return {"error": {"code": code, "message": message, **more}}


async def test_the_model_learns_whether_the_tool_may_have_run():
    sign_in = {"elicitations": [{"mode": "url", "url": "https://id.example/1", "message": "Sign in."}]}
    cases = [
        (Response("Gateway Timeout", 504), "HTTP 504 Gateway Timeout; the outcome is unknown."),
        (Response("<html>", 200, media_type="text/html"), "the outcome is unknown."),
        (Response("{", 200, media_type="application/json"), "the outcome is unknown."),
        (StreamingResponse(iter([": ping\n\n"]), media_type="text/event-stream"), "the outcome is unknown."),
        (Response(status_code=401), "HTTP 401 Unauthorized; it did not run."),
        (Response(status_code=429), "HTTP 429 Too Many Requests; it did not run."),
        (error(-32000, "Card declined."), "Card declined."),
        (error(-32001, "Token expired."), "Token expired."),
        (error(-32042, "A login is needed.", data=sign_in), "https://id.example/1 first. Sign in."),
    ]
    replies = {}
    with serve(scripted(replies)) as url:
        async with mcp.connect(f"{url}/mcp") as tools:
            for replies["tools/call"], ending in cases:
                result = await tools.invoke("pay")
                assert result.is_error and result.text.endswith(ending)


async def test_an_odd_block_does_not_cost_the_result():
    cases = [
        ({"type": "image", "mimeType": "image/png", "data": "aGk"}, Image(b"hi", "image/png")),
        ({"type": "image", "mimeType": "image/png", "data": "a"}, "[Left out: a block of type 'image'.]"),
        ({"type": "image", "data": None}, "[Left out: a block of type 'image'.]"),
        ({"type": "chart", "points": []}, "[Left out: a block of type 'chart'.]"),
        ({"type": "resource", "resource": "x"}, "[Left out: a block of type 'resource'.]"),
        ({"type": "text", "text": 5}, "5"),
        ("Bare.", "Bare."),
    ]
    replies = {}
    with serve(scripted(replies)) as url:
        async with mcp.connect(f"{url}/mcp") as tools:
            for block, shown in cases:
                replies["tools/call"] = {"result": {"content": [PAID, block]}}
                content = (await tools.invoke("pay")).content
                assert content == ([f"Paid.\n{shown}"] if isinstance(shown, str) else ["Paid.", shown])
            replies["tools/call"] = {"result": {"structuredContent": {"paid": 5}}}
            assert (await tools.invoke("pay")).text == '{"paid":5}'


@both_generations
async def test_a_call_past_the_clients_own_time_limit(mode):
    async def wait() -> None:
        await anyio.sleep(60)

    async with mcp.connect(mcp.export([wait]), mode=mode, read_timeout_seconds=0.5) as tools:
        assert "outcome is unknown" in (await tools.invoke("wait")).text


@pytest.mark.parametrize("method", ["initialize", "tools/list"])
async def test_a_server_that_hangs(method):
    with serve(scripted({method: None})) as url, pytest.raises(TimeoutError, match="connect_timeout"):
        async with mcp.connect(f"{url}/mcp", connect_timeout=0.2):
            pass


def ping() -> str:
    return "pong"


@both_generations
async def test_a_wrong_token_is_named_as_such(mode):
    class Nobody:
        async def verify_token(self, token):
            return None

    with (
        serve(mcp.app([ping], token_verifier=Nobody())) as url,
        pytest.raises(MCPError, match="401 Unauthorized"),
    ):
        async with mcp.connect(f"{url}/mcp", mode=mode, headers={"authorization": "Bearer old"}):
            pass


async def test_an_expired_session_is_replaced_and_each_call_runs_once():
    ran, apps = [], []

    async def note(n: int) -> None:
        ran.append(n)

    class Redeployed:
        async def __call__(self, scope, receive, send):
            await apps[-1](scope, receive, send)

    apps.append(mcp.app([note], stateless=False))
    front = Starlette()
    front.mount("/", Redeployed())
    with serve(front) as url:
        async with mcp.connect(f"{url}/mcp", mode="legacy") as tools:
            for first in (0, 3):
                apps.append(mcp.app([note], stateless=False))
                async with anyio.create_task_group() as group:
                    for n in range(first, first + 3):
                        group.start_soon(tools.invoke, "note", {"n": n})
    assert sorted(ran) == [*range(6)]


@both_generations
async def test_on_change_gets_the_new_tools(mode):
    server = MCPServer("growing")
    send, receive = anyio.create_memory_object_stream(5)

    @server.tool()
    async def grow(ctx: mcpserver.Context) -> None:
        server.add_tool(ping)
        await (ctx.session.send_tool_list_changed() if mode == "legacy" else ctx.notify_tools_changed())

    with send, receive, anyio.fail_after(30):
        async with mcp.connect(server, mode=mode, on_change=send.send) as tools:
            await tools.invoke("grow")
            assert (await (await receive.receive()).invoke("ping")).text == "pong"
    assert list(tools) == ["grow"]
