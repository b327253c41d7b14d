"""`pending` and `answers=`: a loop that stops for a person, and goes on later."""

import itertools
import json
import random
import subprocess
import sys
from typing import Annotated

import pytest
from pydantic import AfterValidator

from providers.exported import each_provider, export, texts
from providers.loopback import reply
from toolcast import Injected, Toolset, tool


@tool(approval=lambda call: call.arguments["amount"] > call.context.deps["limit"])
async def pay(paid: Injected[list], amount: int) -> str:
    paid.append(amount)
    return f"paid {amount}"


def payments(provider, *amounts):
    return reply(provider, *(("pay", {"amount": amount}) for amount in amounts))


def with_ids(response, new_id):
    """The response with every call's id replaced, or removed."""
    text = json.dumps(response)
    for number in range(9):
        text = text.replace(f'"c{number}"', json.dumps(new_id))
    return json.loads(text)


@each_provider
@pytest.mark.parametrize("ids", ["distinct", "same", None])
def test_a_refused_call_never_runs_and_an_approved_one_runs_once(provider, ids):
    rng = random.Random(f"{provider} {ids}")
    for _ in range(15):
        amounts = rng.choices([5, 50, 50, 500], k=rng.randint(1, 4))
        response = payments(provider, *amounts)
        response = response if ids == "distinct" else with_ids(response, ids)
        deps = {"paid": [], "limit": 10}
        waiting = export(provider, [pay]).pending_sync(response, deps=deps)
        assert [call.arguments["amount"] for call in waiting] == [n for n in amounts if n > 10]
        assert deps["paid"] == []

        answers = {call.context.call_id: rng.choice([True, True, False, None, 1, "yes"]) for call in waiting}
        approved = [call.arguments["amount"] for call in waiting if answers[call.context.call_id] is True]
        stored = json.loads(json.dumps([response, answers], sort_keys=True))
        deps["limit"] = rng.choice([10, 1000])
        approve = rng.choice([None, lambda call: True, lambda call: False])
        export(provider, [pay]).run_sync(stored[0], deps=deps, answers=stored[1], approve=approve)
        assert len(answers) == len(waiting)
        assert sorted(deps["paid"]) == sorted([*approved, *(n for n in amounts if n <= 10)])


@each_provider
def test_a_call_without_an_answer_is_left_to_approve_or_does_not_run(provider):
    api, deps = export(provider, [pay]), {"paid": [], "limit": 10}
    api.run_sync(payments(provider, 20, 30), deps=deps, answers={"c0": True, "c7": True})
    assert deps["paid"] == [20]
    api.run_sync(payments(provider, 40, 50), deps=deps, answers={"c0": False}, approve=lambda call: True)
    assert deps["paid"] == [20, 50]


@pytest.mark.parametrize(("answer", "paid"), [(True, [5]), (False, [])])
def test_under_a_shared_id_a_yes_approves_nothing_and_a_no_refuses_all(answer, paid):
    deps = {"paid": [], "limit": 10}
    response = with_ids(payments("openai_chat", 5, 20, 30), "same")
    messages = export("openai_chat", [pay]).run_sync(response, deps=deps, answers={"same": answer})
    assert deps["paid"] == paid
    assert [message["tool_call_id"] for message in messages] == ["same"] * 3


def test_an_answer_to_a_call_without_an_id_fits_no_other_call():
    api, deps = export("gemini", [pay]), {"paid": [], "limit": 10}
    [call] = api.pending_sync(with_ids(payments("gemini", 20), None), deps=deps)
    api.run_sync(with_ids(payments("gemini", 9999), None), deps=deps, answers={call.context.call_id: True})
    assert deps["paid"] == []


def test_the_sdks_object_and_its_stored_json_give_the_same_ids():
    sdk = pytest.importorskip("google.genai.types")
    response = sdk.GenerateContentResponse.model_validate(with_ids(payments("gemini", 20, 20), None))
    deps = {"paid": [], "limit": 10}
    _, second = export("gemini", [pay]).pending_sync(response, deps=deps)
    stored = json.loads(response.model_dump_json())
    export("gemini", [pay]).run_sync(stored, deps=deps, answers={second.context.call_id: True})
    assert deps["paid"] == [20]


def test_another_process_goes_on():
    response = with_ids(payments("gemini", 20, 30), None)
    first, second = export("gemini", [pay]).pending_sync(response, deps={"paid": [], "limit": 10})
    program = (
        "import json, sys; from toolcast import tool; from toolcast_adapters import gemini\n"
        "def pay(amount: int): print(amount)\n"
        "response, answers = json.load(sys.stdin)\n"
        "gemini.export([tool(pay, approval=True)]).run_sync(response, answers=answers)"
    )
    stored = json.dumps([response, {first.context.call_id: False, second.context.call_id: True}])
    done = subprocess.run([sys.executable, "-c", program], input=stored, capture_output=True, text=True)
    assert done.stdout.split() == ["30"], done.stderr


def test_what_runs_is_what_was_shown_or_nothing():
    rate, bought = itertools.count(2), []

    @tool(approval=True)
    def buy(euros: Annotated[int, AfterValidator(lambda n: n * next(rate))]):
        bought.append(euros)

    api, response = export("anthropic", [buy]), reply("anthropic", ("buy", {"euros": 10}))
    [call] = api.pending_sync(response)
    elsewhere = export("anthropic", [buy])
    messages = elsewhere.run_sync(response, answers={"c0": True}, fingerprints={"c0": call.fingerprint})
    assert "did not run" in texts("anthropic", messages)[0]
    api.run_sync(response, answers={"c0": True})
    assert bought == [call.arguments["euros"]] == [20]


@each_provider
def test_nobody_is_asked_about_a_call_that_cannot_run(provider):
    api, deps = export(provider, [pay]), {"paid": [], "limit": 10}
    assert api.pending_sync(reply(provider, ("pay", {"amount": "lots"}), ("pray", {})), deps=deps) == []
    cut = reply(provider, ("pay", {"amount": 20}), stop="error")
    assert api.pending_sync(cut, deps=deps) == []
    api.run_sync(cut, deps=deps, answers={"c0": True})
    assert deps["paid"] == []


def test_a_call_through_search_is_pending_as_the_real_tool():
    api, deps = export("anthropic", Toolset([pay]).searchable()), {"paid": [], "limit": 10}
    response = reply("anthropic", ("call_tool", {"name": "pay", "arguments": {"amount": 20}}))
    [call] = api.pending_sync(response, deps=deps)
    assert call.tool.name == "pay"
    api.run_sync(response, deps=deps, answers={call.context.call_id: True})
    assert deps["paid"] == [20]


def test_answers_must_be_a_mapping():
    with pytest.raises(TypeError, match="call ids"):
        export("anthropic", [pay]).run_sync(payments("anthropic", 5), answers=["c0"])
