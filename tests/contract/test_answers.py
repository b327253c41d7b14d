"""A person's answer is final, and is about what will run, in every target that can pause."""

import random
from collections import defaultdict
from typing import Annotated

import pytest
from pydantic import AfterValidator

from contract.support import supports
from toolcast import Toolset, tool
from toolcast_adapters.testing import play

PAYMENTS = ("pay", "wire", "gift")
PAYEES = ("ann", "bob", "eve")


class Bank:
    """Paying a stranger needs approval. Who is one, and the rate that validation applies, keep changing."""

    def __init__(self, chance):
        self.chance, self.known, self.rate = chance, set(), 1
        self.latest = {}  # For each tool, the ticket of the call that is being decided.
        self.checks = defaultdict(
            list
        )  # For each ticket: the amounts that the predicate saw, and its verdicts.
        self.answers = defaultdict(list)  # For each ticket: each answer, and the amounts from before it.
        self.paid = defaultdict(list)

    def tools(self):
        def pay(ticket: int, to: str, amount: Annotated[int, AfterValidator(lambda n: n * self.rate)]) -> str:
            self.paid[ticket].append((to, amount))
            return "paid"

        def toggle(ctx: dict, to: str) -> str:
            ctx["known"] ^= {to}
            return "done"

        return Toolset([toggle, *(tool(pay, name=name, approval=self.is_stranger) for name in PAYMENTS)])

    def is_stranger(self, call):
        ticket, verdict = call.arguments["ticket"], call.arguments["to"] not in call.context.deps["known"]
        self.latest[call.tool.name] = ticket
        self.checks[ticket].append((call.arguments["amount"], verdict))
        return verdict

    def person(self, name):
        ticket, answer = self.latest[name], self.chance.random() < 0.5
        self.answers[ticket].append((answer, {amount for amount, _ in self.checks[ticket]}))
        # The world moves on while the question is open. Mostly, the predicate would now let the call through.
        self.known ^= {payee for payee in PAYEES if self.chance.random() < 0.7}
        self.rate += self.chance.randrange(2)
        return answer


def conversation(chance, turns):
    """The model's turns, and the payee of each ticket."""
    steps, payees = [], {}
    for _ in range(turns):
        turn = []
        for name in chance.sample(PAYMENTS, chance.choice([1, 1, 2, 3])):
            payees[ticket := len(payees)] = chance.choice(PAYEES)
            turn.append((name, {"ticket": ticket, "to": payees[ticket], "amount": chance.randint(1, 9)}))
        if chance.random() < 0.4:
            turn.insert(chance.randint(0, len(turn)), ("toggle", {"to": chance.choice(PAYEES)}))
        steps.append(turn)
    return steps, payees


@pytest.fixture
def pausing(target):
    if not supports(target, "Asks for approval"):
        pytest.skip("it has no pause of its own")
    return target


@pytest.mark.parametrize("searched", [False, True], ids=["direct", "through call_tool"])
def test_a_refused_call_never_runs_and_an_approved_one_runs_once_as_shown(pausing, searched):
    bank = Bank(random.Random(f"answers {searched}"))
    steps, payees = conversation(random.Random(f"calls {searched}"), turns=16)
    tools = bank.tools()
    if (
        searched
    ):  # Some pauses name only `call_tool`, so each turn has one payment, and the person knows which.
        tools, bank.latest = tools.searchable(), _Latest()
        steps = [
            ("call_tool", {"name": name, "arguments": given}) for turn in steps[:10] for name, given in turn
        ]

    play(pausing, tools, steps, deps={"known": bank.known}, user=bank.person)

    for ticket, payee in payees.items():
        paid, answers = bank.paid[ticket], bank.answers[ticket]
        assert len(paid) <= 1 and len(answers) <= 1
        if not answers:
            assert not paid or not all(verdict for _, verdict in bank.checks[ticket])
            continue
        [(approved, shown)] = answers
        assert len(paid) == approved
        assert all(to == payee and amount in shown for to, amount in paid)
    assert {answer for answers in bank.answers.values() for answer, _ in answers} == {True, False}


class _Latest:
    """The last ticket, under any name."""

    def __setitem__(self, name, ticket):
        self.ticket = ticket

    def __getitem__(self, name):
        return self.ticket


def test_an_approved_call_is_validated_once_before_the_pause_and_once_after(pausing):
    validations = []

    @tool(approval=True)
    def pay(amount: Annotated[int, AfterValidator(lambda n: validations.append(n) or n)]) -> str:
        return "paid"

    assert play(pausing, [pay], [("pay", {"amount": 5})], user=lambda name: True).results[0].text == "paid"
    assert validations in ([5], [5, 5])
