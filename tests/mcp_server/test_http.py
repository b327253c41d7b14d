"""`mcp.app`: alone and mounted, with per-request deps, tokens and Host protection."""

from mcp_server.serving import both_generations, serve, text  # isort: skip

import json
from typing import Annotated

import anyio
import httpx2
import pytest
from mcp import Client, types
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.routing import Mount
from starlette.testclient import TestClient

from toolcast import Context, Image, Toolset, per_call, tool
from toolcast_adapters import mcp

pytestmark = pytest.mark.anyio
LOCAL = "http://localhost"
REQUEST = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "whoami"}}
ACCEPT = {"accept": "application/json, text/event-stream"}


async def whoami(ctx: Context) -> str:
    await anyio.sleep(0.01)  # So that requests overlap.
    return f"I am {ctx.deps}"


def post(client, path="/mcp", **headers):
    return client.post(path, json=REQUEST, headers=ACCEPT | headers)


class Tokens:
    async def verify_token(self, token):
        if token.startswith("valid-"):
            return AccessToken(
                token=token, client_id="app", scopes=["read"], subject=token.removeprefix("valid-")
            )
        return None

    load_access_token = verify_token


def mounted(inner, lifespan=False):
    parent = pytest.importorskip("fastapi").FastAPI(
        lifespan=inner.router.lifespan_context if lifespan else None
    )
    parent.mount("/shop", inner)
    return parent


@both_generations
@pytest.mark.parametrize("stateless", [True, False])
@pytest.mark.parametrize("how", ["alone", "mounted", "mounted with lifespan"])
async def test_under_uvicorn(mode, stateless, how):
    app = mcp.app([whoami], deps="here", stateless=stateless)
    with serve(app if how == "alone" else mounted(app, "lifespan" in how)) as url:
        async with Client(f"{url}/mcp" if how == "alone" else f"{url}/shop/mcp", mode=mode) as client:
            assert text(await client.call_tool("whoami")) == "I am here"


def test_under_a_test_client_which_starts_a_loop_for_each_request():
    app = mcp.app([whoami], deps="here")
    client = TestClient(mounted(app), LOCAL)
    assert all("I am here" in post(client, "/shop/mcp").text for _ in range(3))
    for _ in range(2):
        with TestClient(app, LOCAL) as started:
            assert "I am here" in post(started).text
            assert "I am here" in post(client, "/shop/mcp").text


@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_first_requests_at_once_on_an_asgi_transport(anyio_backend):
    app = mcp.app([whoami], deps=per_call(lambda ctx: ctx.request.headers["user"]), json_response=True)
    transport, seen = httpx2.ASGITransport(Starlette(routes=[Mount("/shop", app)])), {}

    async def ask(user):
        seen[user] = (await post(client, "/shop/mcp", user=user)).json()["result"]["content"][0]["text"]

    async with (
        httpx2.AsyncClient(transport=transport, base_url=LOCAL) as client,
        anyio.create_task_group() as group,
    ):
        for user in "abcde":
            group.start_soon(ask, user)
    assert seen == {user: f"I am {user}" for user in "abcde"}


@both_generations
@pytest.mark.parametrize("stateless", [True, False])
async def test_each_request_has_its_own_deps(mode, stateless):
    def deps(ctx):
        return (
            ctx.request.headers["x-team"],
            ctx.request.user.access_token.subject,
            get_access_token().subject,
        )

    seen = {}

    async def ask(url, user):
        headers = {"authorization": f"Bearer valid-{user}", "x-team": user.upper()}
        async with mcp.connect(f"{url}/shop/mcp", headers=headers, mode=mode) as tools:
            seen[user] = {(await tools.invoke("whoami")).text for _ in range(3)}

    app = mcp.app([whoami], deps=per_call(deps), token_verifier=Tokens(), stateless=stateless)
    with serve(mounted(app)) as url:
        async with anyio.create_task_group() as group:
            for user in "abcd":
                group.start_soon(ask, url, user)
    assert seen == {user: {f"I am {(user.upper(), user, user)}"} for user in "abcd"}


async def test_a_call_works_out_its_deps_once():
    asked = []

    def echo(ctx: Context, word: str) -> str:
        return word

    tools = [echo, tool(whoami, enabled=bool)]
    with serve(mcp.app(tools, deps=per_call(lambda ctx: asked.append(ctx.method) or "user"))) as url:
        async with Client(f"{url}/mcp") as client:
            await client.list_tools()
            asked.clear()
            await client.call_tool("echo", {"word": "a"})
    assert asked == ["tools/call"]


def test_failing_deps_stop_the_call_and_stay_on_the_server():
    with TestClient(
        mcp.app([whoami], deps=per_call(lambda ctx: ctx.request.headers["x-secret"])), LOCAL
    ) as client:
        body = post(client).text
    assert "did not run" in body and "x-secret" not in body


def auth(*scopes):
    return AuthSettings(issuer_url=LOCAL, resource_server_url=None, required_scopes=list(scopes))


@pytest.mark.parametrize(
    "settings", [{"token_verifier": Tokens()}, {"auth_server_provider": Tokens(), "auth": auth("read")}]
)
def test_tokens(settings):
    with TestClient(mcp.app([whoami], deps=1, **settings), LOCAL) as client:
        assert post(client).status_code == 401
        assert post(client, authorization="Bearer other").status_code == 401
        assert "I am 1" in post(client, authorization="Bearer valid-ann").text


def test_scopes():
    with TestClient(mcp.app([whoami], token_verifier=Tokens(), auth=auth("write")), LOCAL) as client:
        assert post(client, authorization="Bearer valid-ann").status_code == 403


@pytest.mark.parametrize(
    ("settings", "headers", "status"),
    [
        ({}, {"host": "localhost:8000"}, 200),
        ({}, {"host": "[::1]:8000"}, 200),
        ({}, {"host": "shop.example"}, 421),
        ({}, {"origin": "https://other.example"}, 403),
        (
            {"allowed_hosts": ["shop.example"]},
            {"host": "shop.example", "origin": "https://shop.example"},
            200,
        ),
        ({"allowed_hosts": "shop.example"}, {"host": "shop.example:8443"}, 200),
        ({"allowed_hosts": ["shop.example"]}, {"host": "other.example"}, 421),
    ],
)
def test_host_protection(settings, headers, status):
    with TestClient(mcp.app([whoami], **settings), LOCAL) as client:
        assert post(client, **headers).status_code == status


@pytest.mark.parametrize(
    "settings", [{"auth": auth()}, {"host": "a"}, {"allowed_hosts": ["*"]}, {"statless": True}]
)
def test_a_wrong_setting_fails_at_once(settings):
    with pytest.raises((TypeError, ValueError), match=next(iter(settings))):
        mcp.app([whoami], **settings)


def test_the_users_routes_and_middleware_take_effect():
    app = mcp.app([whoami], deps=1, path="/")
    app.add_route("/health", lambda request: PlainTextResponse("ok"))
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost"])
    with TestClient(app, LOCAL) as client:
        assert client.get("/health").text == "ok"
        assert "I am 1" in post(client, "/").text
        assert post(client, "/", host="127.0.0.1").status_code == 400
        assert client.get("/other").status_code == 404


@both_generations
async def test_large_bodies_in_both_directions(mode):
    def draw(ctx: Context, data: str):
        ctx.progress(1)  # This makes the answer an event stream, which the SDK's client limits to 1 MiB.
        return Image(data.encode(), "image/png")

    with serve(mcp.app([draw])) as url:
        async with mcp.connect(f"{url}/mcp", mode=mode) as tools:
            result = await tools.invoke("draw", {"data": "x" * 6_000_000})
    assert result.content == [Image(b"x" * 6_000_000, "image/png")]


def test_a_body_over_the_limit_is_refused():
    with TestClient(mcp.app([whoami]), LOCAL) as client:
        headers = ACCEPT | {"content-type": "application/json"}
        assert client.post("/mcp", content=b" " * (18 << 20), headers=headers).status_code == 413


@pytest.mark.parametrize(("mount", "path"), [("", "/mcp"), ("/shop", "/mcp"), ("/shop", "/")])
def test_a_401_points_at_metadata_that_is_there(mount, path):
    resource = f"{LOCAL}{mount}{path}"
    settings = AuthSettings(
        issuer_url="https://id.example", resource_server_url=resource, validate_token_resource=True
    )
    app = mcp.app([whoami], token_verifier=Tokens(), auth=settings, path=path)
    with TestClient(mounted(app) if mount else app, LOCAL) as client:
        challenge = post(client, mount + path).headers["www-authenticate"]
        metadata = client.get(challenge.partition('resource_metadata="')[2].partition('"')[0])
    assert metadata.json()["resource"] == resource


@pytest.mark.parametrize(("steps", "kind"), [(0, "application/json"), (2, "text/event-stream")])
def test_an_old_client_gets_a_stream_only_if_something_comes_before_the_result(steps, kind):
    def work(ctx: Context) -> str:
        for step in range(steps):
            ctx.progress(step + 1)
        return "Done.\r\n"

    params = {"name": "work", "_meta": {"progressToken": 1}}
    with serve(mcp.app([work])) as url:
        reply = httpx2.post(
            f"{url}/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            headers={"accept": "application/json, text/event-stream", "mcp-protocol-version": "2025-11-25"},
        )
    assert reply.headers["content-type"].startswith(kind)
    assert ("notifications/progress" in reply.text) == bool(steps)
    assert json.loads(reply.text.rpartition("data: ")[2])["result"]["content"][0]["text"] == "Done.\r\n"


@pytest.mark.parametrize(("header", "status"), [("north", 200), ("south", 400)])
def test_an_argument_that_is_mirrored_in_a_header_must_agree_with_it(header, status):
    def ship(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    request = REQUEST | {"params": {"name": "ship", "arguments": {"region": "north"}, "_meta": meta}}
    headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "ship"}
    with TestClient(mcp.app([ship]), LOCAL) as client:
        reply = client.post("/mcp", json=request, headers=ACCEPT | headers | {"mcp-param-region": header})
    assert reply.status_code == status


class Found(BaseModel):
    name: str
    note: str | None = None


def find(name: str) -> list[Found]:
    return [Found(name=name)]


def picture():
    return ["A dot.", Image(b"\x89PNG\r\n\x1a\n", "image/png")]


def native():
    return types.CallToolResult(content=[types.TextContent(text="Hi.")], _meta={"team": "core"})


@pytest.mark.parametrize(
    "params",
    [
        {"name": "find", "arguments": {"name": "Zürich"}},
        {"name": "find", "arguments": {"name": []}},
        {"name": "find", "arguments": []},
        {"name": "find", "_meta": {"progressToken": {}}},
        {"name": "picture"},
        {"name": "native"},
        {"name": "gated", "arguments": {"name": "a"}},
        {"name": "unknown"},
    ],
)
def test_a_new_client_gets_the_reply_that_the_sdk_itself_would_send(params):
    tools = [find, picture, native, tool(find, name="gated", approval=True)]
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    }
    request = REQUEST | {"params": params | {"_meta": meta | params.get("_meta", {})}}
    headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": params["name"]}
    replies = []
    for app in (mcp.app(tools), mcp.export(tools).streamable_http_app(stateless_http=True)):
        with TestClient(app, f"{LOCAL}:8000") as client:
            reply = client.post("/mcp", json=request, headers=ACCEPT | headers)
        body = reply.json()
        is_question = bool(body.get("result", {}).pop("requestState", None))  # It is sealed with a new key.
        replies.append((reply.status_code, body, is_question))
    assert replies[0] == replies[1]
    assert is_question == (params["name"] == "gated")


@both_generations
async def test_a_native_result_that_json_cannot_carry_still_gets_a_reply(mode):
    def file_name():
        name = "caf\udce9"
        return types.CallToolResult(content=[types.TextContent(text=name)], structured_content={"name": name})

    def odd():
        return types.CallToolResult(content=[types.TextContent(text="x")], structured_content={"k": object()})

    with serve(mcp.app([file_name, odd])) as url:
        async with Client(f"{url}/mcp", mode=mode) as client:
            escaped, failed = [await client.call_tool(name) for name in ("file_name", "odd")]
    assert text(escaped) == escaped.structured_content["name"] == "caf\\udce9"
    assert failed.is_error
    assert "did run" in failed.content[1].text


@pytest.mark.parametrize("flag", [None, 2, "no such user"])
async def test_an_error_flag_that_is_no_bool_is_sent_as_one(flag):
    async def assign(call, proceed):
        result = await proceed()
        result.is_error = flag
        return result

    with serve(mcp.app(Toolset([whoami], middleware=[assign]))) as url:
        async with Client(f"{url}/mcp") as client:
            assert (await client.call_tool("whoami")).is_error is bool(flag)
