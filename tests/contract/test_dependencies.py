"""A transaction for each call, on SQLAlchemy and real SQLite, in every target."""

import json
from collections.abc import Iterator
from typing import Annotated

import pytest

from contract.support import failed, supports
from toolcast import Depends, ToolError, Toolset, tool
from toolcast_adapters.testing import Values, play

sqlalchemy = pytest.importorskip("sqlalchemy")
from sqlalchemy.orm import Session  # noqa: E402

MOVE = sqlalchemy.text("UPDATE accounts SET balance = balance + :amount WHERE name = :name")
BALANCES = sqlalchemy.text("SELECT name, balance FROM accounts ORDER BY name")


@pytest.fixture
def bank(tmp_path):
    engine = sqlalchemy.create_engine(f"sqlite:///{tmp_path / 'bank.db'}")
    with engine.begin() as db:
        db.exec_driver_sql("CREATE TABLE accounts (name TEXT, balance INTEGER)")
        db.exec_driver_sql("INSERT INTO accounts VALUES ('a', 100), ('b', 0)")
    yield {"engine": engine, "opened": []}
    assert engine.pool.checkedout() == 0
    engine.dispose()


def session(ctx: dict) -> Iterator[Session]:
    ctx["opened"].append(True)
    with Session(ctx["engine"]) as db, db.begin():
        yield db


@tool(approval=lambda call: call.arguments["amount"] > 20)
def transfer(amount: int, to: str, db: Annotated[Session, Depends(session)]) -> str:
    """Move money."""
    db.execute(MOVE, {"amount": -amount, "name": "a"})
    if not db.execute(MOVE, {"amount": amount, "name": to}).rowcount:
        raise ToolError(f"No account {to}.") if to else KeyError
    return "Moved."


def balances(db: Session = Depends(session)):
    """List the balances."""
    yield from (balance for _, balance in db.execute(BALANCES))


def test_each_call_commits_or_rolls_back_whole(target, bank):
    steps = [
        ("transfer", {"amount": amount, "to": to})
        for amount, to in [(5, "b"), (7, "c"), (9, ""), (50, "b"), ("x", "b")]
    ]
    run = play(
        target, [transfer, balances], [*steps, ("balances", {})], deps=bank, approve=lambda call: False
    )
    assert list(run.tools["transfer"].schema["properties"]) == ["amount", "to"]
    assert [shown.text for shown in run.results[:2]] == ["Moved.", "No account c."]
    assert all(failed(target, shown) for shown in run.results[1:5])
    assert json.loads(run.results[5].text) == [95, 5]
    assert len(bank["opened"]) == 4


def test_a_found_tool_has_its_own_gates_dependencies_and_observers(target, bank):
    seen, asked = [], []
    hidden = tool(transfer, name="transfer_as_admin", enabled=lambda deps: False)
    tools = Toolset([transfer, balances, hidden], observe=seen.append).searchable(keep=["balances"])

    def call(name, amount):
        return "call_tool", Values(name=name, arguments={"amount": amount, "to": "b"})

    def answer(question):
        asked.append(question)
        return len(asked) == 1

    steps = [
        ("search_tools", {"query": "move money"}),
        call("transfer", "5"),
        call("transfer", 30),
        call("transfer", 40),
    ]
    steps += [call("transfer", "x"), call("transfer_as_admin", 1), call("nothing", 1), ("balances", {})]
    way = "user" if supports(target, "Asks for approval") else "approve"
    if target == "claude":  # Its callback hears of every call.
        way = "approve"
    run = play(target, tools, steps, deps=bank, **{way: answer})
    assert set(run.tools) >= {"balances", "search_tools", "call_tool"}
    assert "transfer" not in run.tools
    assert [found["name"] for found in json.loads(run.results[0].text)] == ["transfer"]
    assert json.loads(run.results[-1].text) == [65, 35]
    assert (len(asked), len(bank["opened"])) == (2, 3)
    assert [(outcome.name, outcome.status) for outcome in seen if outcome.status != "refused"] == [
        ("search_tools", "ok"),
        ("transfer", "ok"),
        ("transfer", "ok"),
        ("transfer", "invalid"),
        ("transfer_as_admin", "disabled"),
        ("nothing", "unknown"),
        ("balances", "ok"),
    ]
