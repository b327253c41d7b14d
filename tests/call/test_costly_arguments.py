"""Arguments that once took minutes or gigabytes. Work is counted, so that a loaded machine changes no verdict."""

import json
import tracemalloc
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, create_model, model_validator
from typing_extensions import TypeAliasType

from call.probes import Box, taking
from toolcast import Result
from toolcast.dialects import OPENAI_STRICT

LEAF_VISITS = []


def counted(value):
    LEAF_VISITS.append(value)
    if len(LEAF_VISITS) > 500:
        raise RuntimeError("exponential")
    return value


Leaf = Annotated[int, AfterValidator(counted)]


@pytest.fixture(autouse=True)
def _forget_visits():
    LEAF_VISITS.clear()


class And(BaseModel):
    op: Literal["and"] = "and"
    args: "list[And | Or | Leaf]"


class Or(BaseModel):
    op: Literal["or"] = "or"
    args: "list[And | Or | Leaf]"


class Tidied(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def tidy(cls, value):
        return json.loads(json.dumps(value).lower())


class Add(Tidied):
    op: Literal["add"]
    args: "list[Add | Mul | Leaf]"


class Mul(Tidied):
    op: Literal["mul"]
    args: "list[Add | Mul | Leaf]"


class Share(BaseModel, strict=True):
    args: "list[Share | Count | Leaf]"
    n: tuple[float, ...]


class Count(BaseModel, strict=True):
    args: "list[Count | Share | Leaf]"
    n: tuple[bool, ...]


class Built(BaseModel):
    def __init__(self, **data):
        super().__init__(**data)


class Left(Built):
    op: Literal["left"]
    args: "list[Left | Right | Leaf]"


class Right(Built):
    op: Literal["right"]
    args: "list[Left | Right | Leaf]"


Rows = TypeAliasType("Rows", "tuple[Rows, Rows] | list[Rows] | tuple[Rows, ...] | Leaf")
TREES = {
    "tags left out": (And | Or, {}, And),
    "before-validators": (Add | Mul, {"op": "mul"}, Mul),
    "only a field's type differs": (Share | Count, {"n": [True]}, Count),
    "custom __init__": (Left | Right, {"op": "right"}, Right),
}


def tree(fields, leaf, depth=40):
    for _ in range(depth):
        leaf = {**fields, "args": [leaf]}
    return leaf


@pytest.mark.parametrize("name", TREES)
def test_members_that_look_alike_are_told_apart_at_every_level(name):
    hint, fields, member = TREES[name]
    node = taking(hint).prepare({"x": tree(fields, 7)}).arguments["x"]
    for _ in range(40):
        assert type(node) is member
        [node] = node.args
    assert node == 7


@pytest.mark.parametrize("name", TREES)
def test_a_fault_below_members_that_look_alike_gives_one_line(name):
    hint, fields, _ = TREES[name]
    text = taking(hint).prepare({"x": tree(fields, {**fields, "args": [7, "x"]})}).text
    assert text.count("\n") == 1
    assert "args[1]: expected" in text


def test_members_that_look_alike_are_repaired_in_a_dialect():
    sent = tree({"op": "or"}, "7")
    assert not taking(And | Or).in_dialect(OPENAI_STRICT).invoke_sync({"x": sent}).is_error


def test_arrays_that_look_alike_are_told_apart():
    sent = 7
    for _ in range(40):
        sent = [sent]
    assert taking(Rows).prepare({"x": sent}).arguments["x"] == sent


def test_of_arrays_that_look_alike_the_one_with_the_deepest_fault_is_explained():
    nested = TypeAliasType("nested", "set[int] | tuple[dict[str, nested], ...] | list[list[nested]]")
    assert "- x[0].a: expected an array" in taking(nested).prepare({"x": [{"a": True}]}).text


def test_equal_branches_are_separate_objects():
    sent = tree({}, {"args": [tree({}, 7, 2)] * 2}, 1)
    first, second = taking(And | Or).prepare({"x": sent}).arguments["x"].args[0].args
    assert first == second
    assert first is not second
    assert first.args[0] is not second.args[0]


def test_a_large_and_deep_value_for_members_that_look_alike_is_refused():
    sent = tree({}, {"args": [], "padding": "x" * 1_000_000}, 30)
    assert "send less at a time" in taking(And | Or).prepare({"x": sent}).text


def test_a_long_array_of_members_that_look_alike_is_refused():
    assert not isinstance(taking(And | Or).prepare({"x": {"args": [{"args": []}] * 1000}}), Result)
    assert "send less at a time" in taking(And | Or).prepare({"x": {"args": [{"args": []}] * 60_000}}).text


def peak(run):
    tracemalloc.start()
    try:
        return run(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


Strict = create_model("Strict", box=Box, tags=(dict[str, str], {}), __config__={"strict": True})
Cat = create_model("Cat", kind=Literal["cat"], tags=(dict[str, str], {}))
FLOOD = {f"{n:x}": 1 for n in range(60_000)}


@pytest.mark.parametrize(
    ("hint", "sent"),
    [
        (Box, FLOOD),
        (Strict, {"box": FLOOD}),
        (list[Box | Cat], [{"kind": "dog", **FLOOD}]),
    ],
)
def test_a_flood_of_unknown_keys_is_refused_as_a_whole(hint, sent):
    text = json.dumps({"x": sent})
    result, refusing = peak(lambda: taking(hint).prepare(text))
    assert "over 1000 keys are unknown or wrong; expected an object with" in result.text
    assert refusing < 2 * peak(lambda: json.loads(text))[1]


def test_a_mapping_may_have_any_number_of_keys():
    assert taking(Box | dict[str, int]).prepare({"x": FLOOD}).arguments["x"] == FLOOD


def test_many_rows_are_not_taken_for_one_wide_object():
    rows = [{"text": '}::{"\\' * (n == 0) * 2000, "box": {"w": n}} for n in range(20_000)]
    row = create_model("Row", text=str, box=Box)
    assert len(taking(list[row]).prepare({"x": rows}).arguments["x"]) == 20_000


@pytest.mark.parametrize("key", ["}{", '"}{"', "\\"])
def test_a_flood_is_not_even_parsed_where_no_object_could_be_that_wide(key):
    text = "{" + "".join(f"{json.dumps(f'{n}{key}')}:{{}}," for n in range(60_000)) + "not JSON}"
    assert "over 1000 keys" in taking(Box).prepare(text).text


class Fork(BaseModel):
    a: "Fork"
    b: "Fork"


def test_very_many_errors_are_counted_and_not_listed():
    sent = {}
    for _ in range(14):
        sent = {"a": sent, "b": sent}
    assert "they have 32768 problems" in taking(Fork).prepare({"x": sent}).text
