"""The gate holds in every target, and fails closed."""

from decimal import Decimal

import pytest

from contract.support import carries_any_text, failed, supports, texts
from toolcast import Toolset, tool
from toolcast_adapters.testing import play


class Bank:
    def __init__(self):
        self.ran = []
        self.asked = []
        self.tools = Toolset.from_object(self)

    @tool(approval=True)
    def close(self, account: int = 0) -> str:
        self.ran.append(("close", account))
        return "closed"

    @tool(approval=lambda call: call.arguments["amount"] > 20)
    async def refund(self, amount: Decimal = Decimal(100)) -> str:
        self.ran.append(("refund", amount))
        return "refunded"

    def user(self, *answers):
        answers = iter(answers)

        def answer(name):
            self.asked.append(name)
            return next(answers)

        return answer


@pytest.fixture
def bank():
    return Bank()


@pytest.mark.parametrize("flavour", ["sync", "async"])
def test_approve_decides_and_only_true_approves(target, bank, flavour):
    verdicts = {1: True, 2: False, 3: "yes", 4: None, 5: 1}

    def decide(call):
        bank.asked.append(call.arguments["account"])
        return verdicts[call.arguments["account"]]  # Account 6 raises.

    async def decide_later(call):
        return decide(call)

    steps = [("close", {"account": account}) for account in ("x", 1, 2, 3, 4, 5, 6)]
    run = play(target, bank.tools, steps, approve=decide if flavour == "sync" else decide_later)

    assert bank.asked == [1, 2, 3, 4, 5, 6]
    assert bank.ran == [("close", 1)]
    assert run.results.pop(1).text == "closed"
    assert all(failed(target, shown) and "did not run" in shown.text for shown in run.results)


def test_approve_wins_over_the_frameworks_own_way(target, bank):
    run = play(target, bank.tools, [("close", {})], approve=lambda call: False, user=lambda name: True)
    assert "not approved" in run.results[0].text
    assert bank.ran == []


def test_a_predicate_sees_validated_values_and_defaults(target, bank):
    def deny(call):
        bank.asked.append(call.arguments["amount"])
        return False

    steps = [
        ("refund", arguments) for arguments in ({"amount": "5"}, {"amount": "21.50"}, {}, {"amount": "NaN"})
    ]
    play(target, bank.tools, steps, approve=deny)
    assert bank.asked == [Decimal("21.50"), Decimal(100)]
    assert bank.ran == [("refund", Decimal(5))]


def test_the_frameworks_own_way_asks_once_for_each_valid_call(target, bank):
    invalid = [("close", {"account": "x"}), ("close", {"acount": 1})]
    invalid += [("close", '{"account": 1'), ("close", "[1]")] * carries_any_text(target)
    valid = [("close", {"account": 1}), ("close", {"account": 2}), ("refund", {"amount": "21"})]
    run = play(
        target,
        bank.tools,
        [*invalid, *valid, ("close", {"account": 1})],
        user=bank.user(True, False, True, False),
    )

    assert all(failed(target, shown) for shown in run.results[: len(invalid)])
    if supports(target, "Asks for approval"):
        assert bank.asked == ["close", "close", "refund", "close"]
        assert bank.ran == [("close", 1), ("refund", Decimal(21))]
        assert [text in ("closed", "refunded") for text in texts(run)[-4:]] == [True, False, True, False]
    else:
        assert bank.asked == bank.ran == []


def test_with_nobody_to_ask_only_what_needs_no_approval_runs(target, bank):
    run = play(target, bank.tools, [("close", {}), ("refund", {"amount": "21"}), ("refund", {"amount": "5"})])
    assert bank.ran == [("refund", Decimal(5))]
    assert all(failed(target, shown) for shown in run.results[:2])


def test_parallel_calls_run_at_most_once_and_only_on_their_own_answer(target, bank):
    turn = [("refund", {"amount": "5"}), ("close", {"account": 1}), ("refund", {"amount": "50"})]
    run = play(target, bank.tools, [turn], user=lambda name: name == "close")

    closed = run.results[1].text == "closed"
    assert sorted(bank.ran) == [("close", 1)] * closed + [("refund", Decimal(5))]
    if target in (
        "langgraph",
        "langgraph_sync",
        "pydantic_deep",
    ):  # These cannot pause for one call of several.
        assert "Call it again on its own" in run.results[1].text
    else:
        assert closed == supports(target, "Asks for approval")


def test_a_predicate_that_raises_refuses(target):
    ran = []

    @tool(approval=lambda call: call.arguments["secret key"])
    def pay() -> None:
        ran.append(1)

    (shown,) = play(target, [pay], [("pay", {})], approve=lambda call: True).results
    assert (ran, "did not run" in shown.text, "secret key" in shown.text) == ([], True, False)
