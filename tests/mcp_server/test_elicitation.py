"""Approval through MCP's own way to ask, on both protocol generations."""

from mcp_server.serving import both_generations, both_transports, client_of, serve, text  # isort: skip

import pytest
from mcp import Client, types

from toolcast import tool
from toolcast_adapters import mcp

pytestmark = pytest.mark.anyio
YES = types.ElicitResult(action="accept")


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


async def send(client, name, amount, question=None):
    answer = question and {
        "input_responses": dict.fromkeys(question.input_requests, YES),
        "request_state": question.request_state,
    }
    return await client.session.call_tool(name, {"amount": amount}, allow_input_required=True, **answer or {})


@both_transports
async def test_an_answer_is_good_for_one_tool_and_one_set_of_arguments(tools, paid, http):
    async with client_of(tools, "auto", http, User()) as client:
        question = await send(client, "pay", 50)
        assert isinstance(await send(client, "pay", 5000, question), types.InputRequiredResult)
        assert isinstance(await send(client, "wire", 50, question), types.InputRequiredResult)
        assert paid == []
        assert text(await send(client, "pay", 50, question)) == "paid"


async def test_another_process_can_take_the_answer(tools, paid):
    with serve(mcp.app(tools)) as one, serve(mcp.app(tools)) as other:
        async with Client(f"{one}/mcp", elicitation_callback=User()) as client:
            question = await send(client, "pay", 50)
        async with Client(f"{other}/mcp", elicitation_callback=User()) as client:
            await send(client, "pay", 50, question)
    assert paid == [50]
