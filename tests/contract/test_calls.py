"""Arguments, results and errors, as the model meets them."""

import datetime
import enum
import json
import re
from dataclasses import dataclass
from decimal import Decimal

import pytest
from pydantic import BaseModel

from contract.support import TABLE, carries_any_text, failed, family, texts
from toolcast import ToolError, tool
from toolcast_adapters.testing import TARGETS, Values, play


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


class Line(BaseModel):
    sku: str
    count: int = 1
    size: Size | None = None


class Part(BaseModel):
    name: str
    parts: list["Part"] = []


@dataclass
class Receipt:
    total: Decimal
    day: datetime.date


def add(first: int, second: int = 10) -> int:
    """Add two numbers.

    Args:
        first: The one to start from.
        second: The one to add.
    """
    return first + second


def test_the_docs_table_has_every_target():
    assert set(TABLE) == {family(target) for target in TARGETS}


def test_the_model_sees_names_descriptions_and_parameters(target):
    def bare(): ...

    run = play(target, [add, bare], [("bare", {})])
    assert set(run.tools) == {"add", "bare"}
    assert run.tools["add"].description == "Add two numbers."
    first, second = run.tools["add"].schema["properties"].values()
    assert first == {"type": "integer", "description": "The one to start from."}
    assert second["description"].startswith("The one to add.")
    assert run.tools["bare"].schema["properties"] == {}


def test_results_read_the_same_everywhere(target):
    cases = [
        ("plain text", "plain text"),
        ({"city": "大阪", "open": True, "next": None}, '{"city":"大阪","open":true,"next":null}'),
        ([], "[]"),
        (["a", "b"], '["a","b"]'),
        (0, "0"),
        (False, "false"),
        (Line(sku="A"), '{"sku":"A","count":1,"size":null}'),
        (Receipt(Decimal("1.50"), datetime.date(2027, 1, 2)), '{"total":"1.50","day":"2027-01-02"}'),
        ({"type": "text", "text": "hi", "more": 1}, '{"type":"text","text":"hi","more":1}'),
        ((n for n in range(3)), "[0,1,2]"),
        (None, "(no output)"),
        ("", "(no output)"),
    ]

    def give(at: int):
        return cases[at][0]

    async def typed() -> Line:
        return Line(sku="B")

    run = play(target, [give, typed], [[("give", {"at": at}) for at in range(len(cases))], ("typed", {})])
    assert texts(run) == [text for _, text in cases] + ['{"sku":"B","count":1,"size":null}']
    assert not any(shown.is_error for shown in run.results)


def test_the_function_gets_its_declared_types(target):
    got = []

    def order(
        lines: list[Line],
        price: Decimal,
        due: datetime.date,
        notes: dict[str, int],
        spot: tuple[int, str],
        part: Part,
        rush: bool = False,
    ) -> None:
        got.append(locals())

    values = {
        "lines": [Line(sku="A", count=2, size=Size.LARGE), Line(sku="B")],
        "price": Decimal("12345678901234567.89"),
        "due": datetime.date(2027, 3, 4),
        "notes": {"any key": 1},
        "spot": (3, "left"),
        "part": Part(name="bike", parts=[Part(name="wheel", parts=[Part(name="spoke")])]),
    }
    play(target, [order], [("order", Values(values))])
    assert got == [{**values, "rush": False, "got": got}]


def test_any_parameter_name_arrives(target):
    names = ["self", "config", "args", "kwargs", "runtime", "model_config", "schema", "title", "type"]
    names += ["callbacks", "run_manager", "tool_call_id", "name", "ctx", "state", "größe", "城市"]
    space = {}
    exec(f"def echo({', '.join(f'{name}: str' for name in names)}): return locals()", space)
    values = {name: name.upper() for name in names}

    run = play(target, [space["echo"]], [("echo", Values(values))])
    assert len(run.tools["echo"].schema["properties"]) == len(names)
    assert json.loads(run.results[0].text) == values


def test_what_has_one_reading_is_repaired(target):
    def show(numbers: list[int], text: str, limit: int = 10, flag: bool = False) -> str:
        return repr((numbers, text, limit, flag))

    steps = [
        ("show", {"numbers": "[2]", "text": '{"k": 1}', "limit": None, "flag": "true"}),
        ("show", {"numbers": ["5", 3.0], "text": "null"}),
    ]
    assert texts(play(target, [show], steps)) == [
        "([2], '{\"k\": 1}', 10, True)",
        "([5, 3], 'null', 10, False)",
    ]


def test_numbers_are_exact_or_refused(target):
    def pay(amount: Decimal, account: int) -> str:
        return f"paid {amount} to {account}"

    steps = [
        ("pay", '{"amount": 12345678901234567.89, "account": 1}'),
        ("pay", '{"amount": 0.1234567890123456789, "account": 1}'),
        ("pay", '{"amount": 1, "account": 9223372036854775809}'),
        ("pay", '{"amount": 1, "account": 9007199254740993.0}'),
    ]
    exact = ["12345678901234567.89 to 1", "0.1234567890123456789 to 1", "1 to 9223372036854775809"]
    for text, right in zip(
        texts(play(target, [pay], [steps])), [*exact, "1 to 9007199254740993"], strict=True
    ):
        assert text == f"paid {right}" or "did not run" in text


def test_bad_calls_in_a_row_are_explained_and_the_run_goes_on(target):
    bad = [{"first": "x"}, {}, {"first": 1, "secnod": 2}, {"first": True}, {"first": [1]}]
    run = play(target, [add], [*(("add", arguments) for arguments in bad), ("add", {"first": 1})])

    *refused, last = run.results
    for shown, named in zip(refused, ["first", "first", "second", "first", "first"], strict=True):
        assert failed(target, shown)
        assert shown.text.startswith("Invalid arguments for add; it did not run.")
        assert named in shown.text
    assert refused[0].text == tool(add).invoke_sync(bad[0]).text
    assert last.text == "11"


def test_arguments_that_are_no_object_do_not_run_the_tool(target):
    ran = []

    def wipe(path: str = "/") -> str:
        ran.append(path)
        return "wiped"

    steps = [("wipe", text) for text in ('{"path": "/tm', "{bad", "[1]", '"x"')]
    if not carries_any_text(target):
        with pytest.raises(ValueError, match="only a JSON object"):
            play(target, [wipe], steps)
        return
    run = play(target, [wipe], [*steps, ("wipe", {"path": "/tmp"})])
    assert all(failed(target, shown) for shown in run.results[:-1])
    assert ran == ["/tmp"]


def test_an_unknown_tool_does_not_end_the_run(target):
    unknown, known = play(target, [add], [("addd", {"first": 1}), ("add", {"first": 1})]).results
    assert failed(target, unknown)
    assert "addd" in unknown.text
    if family(target) in ("mcp", "openai_chat", "openai_responses", "anthropic", "gemini", "bedrock"):
        assert re.search(r"\badd\b", unknown.text)
    assert known.text == "11"


def test_errors_and_crashes_leave_the_run_going_and_leak_nothing(target, caplog):
    def refuse(order: int) -> str:
        raise ToolError(f"No order {order}.")

    async def crash(order: int) -> str:
        raise RuntimeError("password=hunter2")

    def opaque() -> object:
        return object()

    steps = [(name, {"order": order}) for name in ("refuse", "crash") for order in range(4)]
    run = play(target, [refuse, crash, opaque, add], [*steps, ("opaque", {}), ("add", {"first": 1})])

    assert all(failed(target, shown) for shown in run.results[:-1])
    assert texts(run)[:4] == [f"No order {order}." for order in range(4)]
    for text in texts(run)[4:8]:
        assert re.fullmatch(r"crash failed with an internal error \(id \w+\)\.", text)
        assert text in caplog.text
    assert "hunter2" in caplog.text
    assert "did run" in texts(run)[8]
    assert texts(run)[9] == "11"


def test_the_same_call_may_be_made_again_and_again(target):
    rings = []

    def ring() -> str:
        rings.append(1)
        return "ok"

    assert texts(play(target, [ring], [("ring", {})] * 5)) == ["ok"] * 5
    assert len(rings) == 5
