"""`Host`: how a person's answer is carried over a pause."""

import itertools
from typing import Annotated

import pytest
from pydantic import AfterValidator

from toolcast import Context, tool
from toolcast.adapting import Answer, Host, Pause, real_fingerprint, show_as

pytestmark = pytest.mark.anyio


async def pause(call):
    raise Pause(call)


@pytest.fixture
def priced(paid):
    """A tool whose validator gives another value each time, as one that looks up a price does."""
    rates = itertools.count(2)

    @tool(approval=True)
    def pay(amount: Annotated[int, AfterValidator(lambda amount: amount * next(rates))]):
        paid.append(amount)

    return pay


async def test_a_refusal_is_final_whatever_the_predicate_or_the_callback_says(pay, paid):
    for item in (pay, tool(pay, approval=lambda call: False), tool(pay, approval=False)):
        host = Host([item], approve=lambda call: True)
        assert "not approved" in (await host.call("pay", {"amount": 1}, answer=Answer.REFUSED)).text
        assert "not approved" in host.call_sync("pay", {"amount": 1}, answer=Answer.REFUSED).text
    assert paid == []


async def test_an_answer_cannot_be_confused_with_a_boolean(pay):
    with pytest.raises(TypeError, match=r"Answer\.APPROVED"):
        await Host([pay]).call("pay", {"amount": 1}, answer=True)
    with pytest.raises(TypeError):
        bool(Answer.REFUSED)


async def test_the_values_that_were_shown_are_the_ones_that_run(priced, paid):
    host = Host([priced])
    with pytest.raises(Pause) as paused:
        await host.call("pay", '{"amount": 10}', call_id="1", ask=pause)
    await host.call("pay", {"amount": 10}, call_id="1", answer=Answer.APPROVED)
    assert paid == [paused.value.call.shown["amount"]] == [20]


async def test_another_process_runs_no_other_values_than_were_shown(priced, pay, paid):
    for item, runs in ((priced, []), (pay, [10])):
        asked = await Host([item]).question("pay", {"amount": 10}, call_id="1")
        await Host([item]).call(
            "pay", {"amount": 10}, call_id="1", answer=Answer.APPROVED, fingerprint=asked.fingerprint
        )
        assert paid == runs


async def test_two_runs_that_use_one_call_id_never_get_each_others_values(priced, paid):
    host = Host([priced])
    for _ in range(2):
        await host.question("pay", {"amount": 10}, call_id="1")
    assert "did not run" in (await host.call("pay", {"amount": 10}, call_id="1", answer=Answer.APPROVED)).text
    assert paid == []


async def test_a_handler_knows_whether_someone_said_yes():
    class Mine(Context): ...

    @tool(approval=lambda call: call.arguments["ask"])
    def f(ctx: Mine, ask: bool):
        return ctx.approved

    assert [(await f.invoke({"ask": ask}, approve=lambda call: True)).value for ask in (True, False)] == [
        True,
        False,
    ]


async def test_a_tool_that_stands_for_another_can_show_that_ones_view():
    @tool(approval=lambda call: show_as(call, {"key": "**********"}, "real"))
    def relay(ctx, key: str):
        return f"{key} {real_fingerprint(ctx)}"

    asked = await Host([relay]).question("relay", {"key": "hunter2"})
    assert str(asked) == 'relay({"key":"**********"})'
    result = await Host([relay]).call(
        "relay", {"key": "hunter2"}, answer=Answer.APPROVED, fingerprint=asked.fingerprint
    )
    assert result.text == "hunter2 real"


async def test_an_old_question_keeps_its_fingerprint_when_its_values_are_dropped(priced, paid):
    host = Host([priced])
    for number in range(1100):
        await host.question("pay", {"amount": 10}, call_id=str(number))
    assert "did not run" in (await host.call("pay", {"amount": 10}, call_id="0", answer=Answer.APPROVED)).text
    assert paid == []


def test_an_approver_that_is_no_function_fails_at_export():
    with pytest.raises(TypeError, match="approve= takes a function, not True"):
        Host([], approve=True)
