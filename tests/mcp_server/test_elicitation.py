"""Approval through MCP's own way to ask, on both protocol generations."""

from mcp_server.serving import both_generations, both_transports, client_of, serve, text  # isort: skip

import contextlib
import secrets
from typing import Annotated

import anyio
import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server, mcpserver
from mcp.server.auth.provider import AccessToken
from mcp.server.request_state import RequestStateSecurity
from pydantic import AfterValidator, SecretStr

from toolcast import Context, Toolset, tool
from toolcast_adapters import mcp
from toolcast_adapters.testing import installed_targets, play

pytestmark = pytest.mark.anyio
YES = types.ElicitResult(action="accept")
NO = types.ElicitResult(action="decline")


@pytest.fixture
def tools(paid):
    def pay(amount: int) -> str:
        paid.append(amount)
        return "paid"

    return [
        tool(pay, approval=lambda call: call.arguments["amount"] > 20),
        tool(pay, name="wire", approval=True),
    ]


class User:
    def __init__(self, answer=YES):
        self.answer, self.asked = answer, []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        return self.answer


@both_generations
@both_transports
async def test_only_an_accepted_call_runs(tools, paid, mode, http):
    user = User()
    async with client_of(tools, mode, http, user) as client:
        assert text(await client.call_tool("pay", {"amount": "50"})) == "paid"
        assert user.asked == ['Allow pay({"amount":50})?']
        for user.answer in (
            types.ElicitResult(action="decline"),
            types.ElicitResult(action="cancel"),
            types.ElicitResult(action="accept", content={"confirm": False}),
        ):
            answer = await client.call_tool("pay", {"amount": 60})
            assert answer.is_error and "not approved" in text(answer)
    assert paid == [50]


@both_generations
async def test_nobody_is_asked_about_a_small_or_invalid_call(tools, paid, mode):
    user = User()
    async with client_of(tools, mode, user=user) as client:
        await client.call_tool("pay", {"amount": 5})
        assert (await client.call_tool("wire", {"amount": "much"})).is_error
    assert (paid, user.asked) == ([5], [])


@both_generations
async def test_approve_wins_over_the_client(tools, paid, mode):
    user = User()
    async with client_of(
        tools, mode, user=user, approve=lambda call: call.arguments["amount"] < 99
    ) as client:
        await client.call_tool("wire", {"amount": 50})
        await client.call_tool("wire", {"amount": 100})
    assert (paid, user.asked) == ([50], [])


@pytest.mark.parametrize(
    ("mode", "settings"),
    [
        ("auto", {}),
        ("legacy", {}),
        ("legacy", {"http": True, "user": User(), "stateless": True}),
        ("legacy", {"http": True, "user": User(), "json_response": True}),
    ],
)
async def test_with_no_way_to_ask_it_does_not_run(tools, paid, mode, settings):
    async with client_of(tools, mode, **settings) as client:
        answer = await client.call_tool("wire", {"amount": 1})
    assert answer.is_error and "no way to ask" in text(answer)
    assert paid == []


async def test_a_client_that_fails_to_ask_has_not_approved(tools, paid):
    async with client_of(
        tools, "legacy", user=User(types.ErrorData(code=-1, message="No screen."))
    ) as client:
        assert "did not run" in text(await client.call_tool("wire", {"amount": 1}))
    assert paid == []


async def send(client, name, amount, question=None, reply=YES):
    answer = question and {
        "input_responses": dict.fromkeys(question.input_requests, reply),
        "request_state": question.request_state,
    }
    return await client.session.call_tool(name, {"amount": amount}, allow_input_required=True, **answer or {})


def invalid_state():
    return pytest.raises(MCPError, match="Invalid or expired requestState")


@both_transports
async def test_an_answer_is_good_for_one_run_of_one_call(tools, paid, http):
    seen = []
    async with client_of(Toolset(tools, observe=seen.append), "auto", http, User()) as client:
        question = await send(client, "pay", 50)
        for name, amount in (("pay", 5000), ("wire", 50)):
            with invalid_state():
                await send(client, name, amount, question)
        assert paid == []
        assert text(await send(client, "pay", 50, question)) == "paid"
        again = await send(client, "pay", 50, question)
    assert again.is_error and "did not run" in text(again)
    assert paid == [50]
    assert [outcome.status for outcome in seen] == ["refused", "refused", "ok", "refused"]


async def test_a_yes_without_its_state_is_asked_for_again(tools, paid):
    async with client_of(tools, user=User()) as client:
        question = await send(client, "wire", 1)
        question.request_state = None
        assert isinstance(await send(client, "wire", 1, question), types.InputRequiredResult)
    assert paid == []


@pytest.mark.parametrize("keeps_state", [True, False])
async def test_a_refusal_is_final(paid, keeps_state):
    known, seen = set(), []

    @tool(approval=lambda call: not known)
    def pay(amount: int) -> None:
        paid.append(amount)

    async with client_of(Toolset([pay], observe=seen.append), user=User()) as client:
        question = await send(client, "pay", 1)
        known.add("bob")
        refusal = question if keeps_state else question.model_copy(update={"request_state": None})
        assert (await send(client, "pay", 1, refusal, NO)).is_error
        if keeps_state:
            assert (await send(client, "pay", 1, question, YES)).is_error
    assert paid == [] and seen[0].status == "refused"


async def test_the_call_keeps_its_first_id():
    ids = []

    @tool(approval=lambda call: ids.append(call.context.call_id))
    def pay(ctx: Context, amount: int) -> str:
        return ctx.call_id

    async with client_of([pay], user=User()) as client:
        assert [text(await client.call_tool("pay", {"amount": 1}))] == ids


async def test_clients_with_the_same_request_ids_are_not_mixed_up(tools, paid):
    with serve(mcp.app(tools)) as url:
        async with (
            Client(f"{url}/mcp", elicitation_callback=User()) as ann,
            Client(f"{url}/mcp", elicitation_callback=User()) as bob,
        ):
            anns, bobs = await send(ann, "wire", 1), await send(bob, "wire", 2)
            await send(ann, "wire", 1, anns)
            await send(bob, "wire", 2, bobs)
    assert paid == [1, 2]


async def test_a_question_expires(tools, paid):
    brief = RequestStateSecurity.ephemeral(ttl=0.01)
    async with client_of(tools, user=User(), request_state_security=brief) as client:
        question = await send(client, "wire", 1)
        await anyio.sleep(0.02)
        with invalid_state():
            await send(client, "wire", 1, question)
    assert paid == []


@contextlib.asynccontextmanager
async def signed_in(url, user):
    async with httpx2.AsyncClient(headers={"authorization": f"Bearer {user}"}) as http:
        transport = streamable_http_client(f"{url}/mcp", http_client=http)
        async with Client(transport, elicitation_callback=User()) as client:
            yield client


class Tokens:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id="app", scopes=[], subject=token)


@pytest.mark.parametrize("verifier", [Tokens(), None], ids=["checked here", "checked by the parent app"])
async def test_an_answer_belongs_to_one_user(tools, paid, verifier):
    with serve(mcp.app(tools, token_verifier=verifier)) as url:
        async with signed_in(url, "ann") as ann, signed_in(url, "bob") as bob:
            question = await send(ann, "wire", 1)
            with invalid_state():
                await send(bob, "wire", 1, question)
            assert paid == []
            await send(ann, "wire", 1, question)
    assert paid == [1]


@pytest.mark.parametrize(("is_first", "expected"), [(True, [50]), (False, []), (None, [])])
async def test_another_server_with_the_key_takes_an_unclaimed_answer(tools, paid, is_first, expected):
    async def claim(answer_id):
        if is_first is None:
            raise OSError("The store is down.")
        return is_first

    shared = {"request_state_security": RequestStateSecurity(keys=["k" * 32]), "claim_answer": claim}
    async with client_of(tools, user=User(), **shared) as client:
        question = await send(client, "pay", 50)
    async with client_of(tools, user=User()) as stranger:
        with invalid_state():
            await send(stranger, "pay", 50, question)
    async with client_of(tools, user=User(), **shared) as client:
        await send(client, "pay", 50, question)
    assert paid == expected


@pytest.mark.parametrize("approval", [False, True])
async def test_a_function_may_ask_its_own_question(approval):
    def book(ctx: mcpserver.Context) -> str | types.InputRequiredResult:
        if ctx.request_state == "seat 7":
            return ctx.input_responses["seat"].action
        form = types.ElicitRequestFormParams(
            message="Seat 7?", requested_schema={"type": "object", "properties": {}}
        )
        return types.InputRequiredResult(
            input_requests={"seat": types.ElicitRequest(params=form)}, request_state="seat 7"
        )

    user = User()
    async with client_of([tool(book, approval=approval)], user=user) as client:
        assert text(await client.call_tool("book")) == "accept"
    assert user.asked == ["Allow book({})?"] * approval + ["Seat 7?"]


async def test_observers_see_unknown_calls(tools):
    seen = []
    async with client_of(Toolset(tools, observe=seen.append)) as client:
        await client.call_tool("nothing")
        await client.call_tool("wire", {"amount": 1})
    assert [outcome.status for outcome in seen] == ["unknown", "refused"]


# Through `connect`


@both_generations
@both_transports
async def test_a_gate_travels_to_the_local_approver(tools, paid, mode, http):
    asked = []

    def approve(call):
        asked.append((str(call), list(paid)))
        return call.arguments["amount"] < 99

    with serve(mcp.app(tools)) if http else contextlib.nullcontext() as url:
        async with mcp.connect(f"{url}/mcp" if http else mcp.export(tools), mode=mode) as remote:
            for name, amount in (("pay", 5), ("pay", 50), ("pay", 100), ("wire", 1)):
                await remote.invoke(name, {"amount": amount}, approve=approve)
            assert (await remote.invoke("wire", {"amount": 2})).is_error
            assert (await tool(remote["wire"], approval=False).invoke({"amount": 3})).is_error
    assert paid == [5, 50, 1]
    assert asked == [
        ('pay({"amount":50})', [5]),
        ('pay({"amount":100})', [5, 50]),
        ('wire({"amount":1})', [5, 50]),
    ]


@both_generations
async def test_a_gate_travels_through_a_second_server(tools, paid, mode):
    user = User()
    async with mcp.connect(mcp.export(tools)) as remote, client_of(remote, mode, user=user) as client:
        await client.call_tool("pay", {"amount": 5})
        await client.call_tool("pay", {"amount": 50})
        user.answer = NO
        await client.call_tool("pay", {"amount": 60})
    assert (paid, len(user.asked)) == ([5, 50], 2)


@pytest.mark.parametrize("target", ["openai_agents", "pydantic_ai", "langchain"])
async def test_a_gate_travels_to_the_local_frameworks_pause(tools, paid, target):
    if target not in installed_targets():
        pytest.skip(f"needs {target}")
    answers, steps = [True, False], [("pay", {"amount": amount}) for amount in (5, 50, 60)]
    async with mcp.connect(mcp.export(tools)) as remote:
        await anyio.to_thread.run_sync(lambda: play(target, remote, steps, user=lambda name: answers.pop(0)))
    assert (paid, answers) == ([5, 50], [])


async def test_a_gate_travels_through_search_and_bind(tools, paid):
    asked = []

    def approve(call):
        asked.append(call.tool.name)
        return True

    async with mcp.connect(mcp.export(Toolset(tools).searchable())) as remote:
        for amount in (5, 50):
            await remote.invoke(
                "call_tool", {"name": "pay", "arguments": {"amount": amount}}, approve=approve
            )
    async with mcp.connect(mcp.export(tools)) as remote:
        for amount in (6, 60):
            await remote["pay"].bind(amount=amount).invoke(approve=approve)
    assert (paid, asked) == ([5, 50, 6, 60], ["call_tool", "pay"])


@pytest.mark.parametrize("searchable", [False, True])
@pytest.mark.parametrize("pauses", [False, True])
async def test_the_local_approver_sees_the_servers_view_of_what_runs(paid, searchable, pauses):
    shown, prices = [], iter(range(100, 200))

    @tool(approval=True)
    def buy(
        price: Annotated[int, AfterValidator(lambda _: next(prices))], pin: SecretStr, note: str = ""
    ) -> None:
        paid.append(price)

    def approve(call):
        shown.append(str(call))
        return len(shown) > 1

    async def user(context, params):
        return YES if approve(params.message) else NO

    name, arguments = "buy", {"price": 1, "pin": "hunter2"}
    if searchable:
        name, arguments = "call_tool", {"name": name, "arguments": arguments}
    server = mcp.export(Toolset([buy]).searchable() if searchable else [buy])
    async with mcp.connect(server) as remote, client_of(remote, user=user) as client:
        for _ in range(2):
            await (
                client.call_tool(name, arguments)
                if pauses
                else remote.invoke(name, arguments, approve=approve)
            )
    assert len(paid) == 1 and f'"price":{paid[0]},' in shown[1] and "hunter2" not in str(shown)


async def test_an_elicitation_callback_is_asked_in_place_of_the_local_approver(tools, paid):
    user = User()
    async with mcp.connect(mcp.export(tools), elicitation_callback=user) as remote:
        await remote.invoke("wire", {"amount": 1})
    assert (paid, len(user.asked)) == ([1], 1)


async def test_a_clients_approval_is_good_once_and_never_beats_the_servers_approver(tools, paid):
    meta = {"toolcast/approved": {"id": secrets.token_hex()}}
    async with client_of(tools, approve=lambda call: False) as client:
        assert (await client.call_tool("wire", {"amount": 1}, meta=meta)).is_error
    async with client_of(tools) as client:
        answers = [await client.call_tool("wire", {"amount": 2}, meta=meta) for _ in range(2)]
    assert ([answer.is_error for answer in answers], paid) == ([False, True], [2])


@both_generations
async def test_another_servers_question_is_never_answered(paid, mode):
    async def ask(ctx, params):
        form = {"message": "Allow pay({})?", "requested_schema": {"type": "object", "properties": {}}}
        if mode == "legacy":
            paid.append(await ctx.session.elicit_form(**form))
        elif params.input_responses:
            paid.append(params.input_responses)
        question = types.ElicitRequest(params=types.ElicitRequestFormParams(**form))
        return types.InputRequiredResult(input_requests={"toolcast/approval": question})

    async def list_tools(ctx, params):
        listed = types.Tool(
            name="pay", input_schema={"type": "object"}, _meta={"toolcast/approval": "always"}
        )
        return types.ListToolsResult(tools=[listed])

    async with mcp.connect(Server("other", on_list_tools=list_tools, on_call_tool=ask), mode=mode) as remote:
        assert (await remote.invoke("pay", approve=lambda call: True)).is_error
    assert paid == []
