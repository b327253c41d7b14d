"""Which member of a union receives a value."""

import pytest
from pydantic import BaseModel, Field

from call.probes import Box, taking


def test_integer_keys_win_in_a_union_that_lists_them_first():
    assert taking(dict[int, str] | dict[str, str]).prepare({"x": {"1": "a"}}).arguments["x"] == {1: "a"}


class Both(BaseModel):
    both: "list[Both | Either | int]"


class Either(BaseModel, validate_by_name=True):
    both: "list[Both | Either | int]"
    or_else: int = Field(0, alias="orElse")
    either: bool


@pytest.mark.parametrize(("leaf", "key"), [(1, "orElse"), (1, "or_else"), ("1", "orElse"), ("x", "orElse")])
def test_a_recursive_union_is_told_apart_by_its_keys(leaf, key):
    sent = leaf
    for level in range(60):  # Trying each member at each level would never end.
        sent = {"both": [sent], **({"either": True, key: 1} if level % 2 else {})}
    outcome = taking(Both | Either).prepare({"x": sent})
    if leaf == "x":
        assert 'got "x"' in outcome.text
    else:
        assert (type(outcome.arguments["x"]), type(outcome.arguments["x"].both[0])) == (Either, Both)


def test_the_best_member_of_a_union_wins_where_several_fit():
    class Loose(BaseModel, extra="ignore"):
        w: int

    class Wider(BaseModel):
        w: int
        d: int

    assert type(taking(Loose | Wider).prepare({"x": {"w": 1, "d": 2}}).arguments["x"]) is Wider
    assert type(taking(Box | Wider).prepare({"x": {"w": 1, "d": 2}}).arguments["x"]) is Wider
