"""`Tool.bind`."""

import pickle
import sqlite3
from typing import Annotated

import pytest
from pydantic import Field

from toolcast import DefinitionError, Depends, Tool, tool
from toolcast.dialects import OPENAI_STRICT


def send(account: str, /, amount: int, **labels: str):
    """Send money.

    Args:
        account: Whose money.
    """
    return [account, amount, labels]


def tenant(ctx: dict):
    return ctx["tenant"]


@pytest.mark.parametrize("value", ["acme", Depends(tenant)])
def test_a_bound_argument_leaves_the_schema_and_the_model_cannot_replace_it(value):
    bound = tool(send).bind(account=value)
    for each in (bound, pickle.loads(pickle.dumps(bound)), tool(bound, name="other")):
        assert "account" not in str(each.input_schema)
        assert each.invoke_sync({"amount": 1, "a": "b"}, deps={"tenant": "acme"}).value == [
            "acme",
            1,
            {"a": "b"},
        ]
        assert (
            "did not run" in each.invoke_sync({"amount": 1, "account": "other"}, deps={"tenant": "acme"}).text
        )


def test_a_bound_tool_keeps_its_gate_and_dialect_and_hides_the_value_from_the_approver():
    def pay(key: str, amount: int):
        return key

    gated = tool(pay, approval=lambda call: call.arguments["key"] == "live").in_dialect(OPENAI_STRICT)
    shown = []
    result = gated.bind(key="live").invoke_sync({"amount": 1}, approve=lambda call: shown.append(call.shown))
    assert (result.is_error, shown) == (True, [{"amount": 1}])
    assert gated.bind(key="test").invoke_sync({"amount": 1}).text == "test"
    assert gated.bind(key="test").strict
    assert tool(pay).bind(key="test")(amount=1) == "test"


@pytest.mark.parametrize("value", ["acme", Depends(tenant)])
def test_a_schema_first_tool_can_be_bound(value):
    schema = {"properties": {"org": {"type": "string"}, "q": {"type": "string"}}, "required": ["org", "q"]}
    bound = Tool.from_schema(lambda arguments: arguments, name="search", input_schema=schema).bind(org=value)
    assert bound.input_schema == {
        "type": "object",
        "properties": {"q": {"type": "string"}},
        "required": ["q"],
    }
    assert bound.invoke_sync({"q": "x"}, deps={"tenant": "acme"}).value == {"q": "x", "org": "acme"}
    assert bound.invoke_sync({"q": "x", "org": "other"}, deps={"tenant": "acme"}).is_error
    with pytest.raises(DefinitionError, match="no parameter 'organ'"):
        bound.bind(organ=1)


def test_a_function_that_cannot_be_a_tool_can_once_it_is_bound():
    def count(conn: sqlite3.Connection, n: int):
        return conn.execute("SELECT ?", [n]).fetchone()[0]

    with pytest.raises(DefinitionError, match="bind"):
        tool(count)
    assert Tool.bind(count, conn=sqlite3.connect(":memory:")).invoke_sync({"n": 3}).value == 3


def test_a_slip_in_the_name_would_leave_the_parameter_open_and_is_an_error():
    with pytest.raises(DefinitionError, match="Did you mean account"):
        tool(send).bind(acount="acme")


def test_an_alias_means_its_parameter_and_a_part_of_a_name_is_a_slip():
    def orders(customer_id: Annotated[str, Field(alias="customerId")], **options): ...

    assert tool(orders).bind(customerId="me").input_schema["properties"] == {}
    with pytest.raises(DefinitionError, match="no parameter 'customer'"):
        tool(orders).bind(customer="me")


def test_rules_of_a_schema_that_name_the_bound_argument_keep_their_meaning():
    def relay(**schema):
        return Tool.from_schema(lambda arguments: arguments, name="f", input_schema=schema)

    base = {"properties": {"org": {"type": "string"}}, "required": ["org"]}
    composed = relay(allOf=[{"$ref": "#/$defs/base"}], **{"$defs": {"base": base}}).bind(org="acme")
    assert composed.invoke_sync({}).value == {"org": "acme"}
    dependent = relay(**base, dependentRequired={"org": ["team"], "team": ["org"]}).bind(org="acme")
    assert [dependent.invoke_sync(sent).is_error for sent in ({}, {"team": "a"})] == [True, False]
    with pytest.raises(DefinitionError, match="decides which alternative"):
        relay(oneOf=[{"properties": {"org": {"const": name}}} for name in "ab"]).bind(org="a")
