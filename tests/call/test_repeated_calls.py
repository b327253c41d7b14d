"""A tool gets quicker at a repair that it has made, and no verdict may depend on that."""

from typing import Annotated

import pytest
from pydantic import BaseModel, Field, OnErrorOmit, WithJsonSchema

from call.probes import Box, taking
from toolcast import tool
from toolcast.dialects import GEMINI, OPENAI_STRICT


def test_a_repair_through_one_dialect_changes_no_verdict_in_another():
    class User(BaseModel, validate_by_name=True):
        user_id: int = Field(alias="userId")

    neutral = taking(User)
    spoken = neutral.in_dialect(GEMINI)
    assert not neutral.invoke_sync({"x": {"userId": "1"}}).is_error
    assert spoken.prepare({"x": {"user_id": "5"}}).arguments["x"].user_id == 5


@pytest.mark.parametrize("dialect", [None, GEMINI, OPENAI_STRICT])
def test_an_earlier_repair_changes_no_verdict(dialect):
    def f(
        n: int, share: float = 1, on: bool = False, rows: list[Box] | None = None, either: int | str = 0
    ): ...

    def verdict(t, sent):
        outcome = t.prepare(sent)
        return repr(dict(outcome.arguments)) if hasattr(outcome, "arguments") else outcome.text

    def fresh():
        return tool(f).in_dialect(dialect) if dialect else tool(f)

    used = fresh()
    assert used.prepare('{"n": "5"}').arguments["n"] == 5
    values = [1, "1", 2.0, "2.0", True, "true", "NaN", None, "five", '"1"', '[{"w": "1"}]', [{"w": "x"}, {}]]
    for name in ("n", "share", "on", "rows", "either"):
        for value in values:
            assert verdict(used, {"n": 1, name: value}) == verdict(fresh(), {"n": 1, name: value})


@pytest.mark.parametrize(
    ("hint", "sent", "value"),
    [
        (list[OnErrorOmit[int]], ["5"], []),
        (Annotated[int | str, WithJsonSchema({"type": "string"})], "5", "5"),
    ],
)
def test_an_earlier_repair_does_not_unquote_what_is_valid_as_it_stands(hint, sent, value):
    def f(n: int, x: hint): ...

    t = tool(f)
    assert t.prepare({"n": "5", "x": sent}).arguments == {"n": 5, "x": value}
    assert t.prepare({"n": 5, "x": sent}).arguments["x"] == value
