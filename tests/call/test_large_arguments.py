"""Large or deep arguments: their limits, what they cost, and that they are read as small ones are."""

import dataclasses
import datetime
import enum
import json
import random
import subprocess
import sys
from typing import Annotated, Any, Literal

import pytest
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    Json,
    OnErrorOmit,
    ValidationError,
    WrapValidator,
    create_model,
)
from typing_extensions import TypeAliasType, TypedDict

from call.probes import Box, taking
from dialects import model_output
from dialects.signatures import Generator, typed
from toolcast import Tool, tool
from toolcast._arguments import locate, reader, repair, signature_reader
from toolcast._jsonschema import validation
from toolcast.dialects import OPENAI_STRICT

Value = TypeAliasType("Value", "int | float | str | dict[str, Value] | list[Value] | None")
Pairs = TypeAliasType("Pairs", "int | tuple[int, int] | list[Pairs]")


def array(item, length):
    return f"[{','.join([item] * length)}]"


def nested(text, depth):
    return "[" * depth + text + "]" * depth


def outcome(t, sent):
    """The values, or the lines of the error, whose order depends on pydantic's version."""
    call = t.prepare(sent)
    return sorted(call.text.splitlines()) if hasattr(call, "text") else typed(dict(call.arguments))


@pytest.mark.parametrize(
    ("item", "length", "limit"),
    [
        ("{}", 400_000, "400,000 objects"),
        ("[]", 1_000_000, "1,000,000 arrays"),
        ('{"a":1,"b":2,"c":3}', 333_334, "1,000,000 keys"),
        ("1", 4_000_002, "4,000,000 values"),
    ],
)
def test_too_many_values_are_refused_before_they_are_parsed(item, length, limit):
    assert (
        f"over the limit of {limit}; send less" in taking(Any).prepare(f'{{"x":{array(item, length)}?').text
    )


@pytest.mark.parametrize(
    "t", [taking(list[Box]), taking(Json[list[Box]]), taking(Any).in_dialect(OPENAI_STRICT)]
)
def test_json_inside_a_string_has_the_same_limits(t):
    assert "400,000 objects" in t.prepare({"x": array("{}", 400_001)}).text


def test_punctuation_in_text_is_not_counted():
    text = '"\\' + array("{}", 400_001) + "\\"
    assert taking(str).prepare({"x": text}).arguments["x"] == text


@pytest.mark.parametrize(("hint", "length"), [(Value, 140_000), (Pairs, 14_000)])
def test_many_values_deep_in_a_recursive_type_are_refused(hint, length):
    t, values = taking(hint), array("1", length)
    assert "too large for how deeply they are nested" in t.prepare(f'{{"x":{nested(values, 150)}}}').text
    assert t.prepare(f'{{"x":{values}}}').arguments["x"] == [1] * length


UNDER_A_CAP = """
import resource
from pydantic import BaseModel, create_model
from typing_extensions import TypeAliasType
from toolcast import tool

Value = TypeAliasType("Value", "int | float | bool | dict[str, Value] | list[Value]")
Form = create_model("Form", rows=list[list[int]], **{f"k{n}": int for n in range(100)})

class Chain(BaseModel):
    next: "Chain | None" = None
    rows: list[list[int]] = []
    a: int
    b: int

def run(value: Value = 0, form: Form | None = None, chain: Chain | None = None): return "ran"
def rows(length): return "[" + "[1]," * length + "[1]]"

resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
for arguments in (
    '{"value":' + "[" * 100 + rows(15_000) + "]" * 100 + "}",
    '{"form":{"rows":' + rows(70_000) + "}}",
    '{"chain":' + '{"next":' * 100 + '{"rows":' + rows(30_000) + "}" * 102,
):
    print(tool(run).invoke_sync(arguments).text.splitlines()[:2][-1].rpartition(".")[2])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_errors_do_not_each_copy_the_arguments():
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "ran",
        "k0: missing; expected an integer",
        "a: missing; expected an integer",
    ]


def or_none(value, validate):
    try:
        return validate(value)
    except ValidationError:
        return None


class Colour(enum.Enum):
    RED = "red"


class Exact(BaseModel, strict=True):
    pair: tuple[int, int]
    colour: Colour
    day: datetime.date
    n: int = Field(alias="N")


class Named(TypedDict):
    name: str


Sized = dataclasses.make_dataclass("Sized", [("size", int)])
EXACT = {"pair": [1, 2], "colour": "red", "day": "2027-01-31"}


def as_if_long(monkeypatch):
    for module in (reader, signature_reader):
        monkeypatch.setattr(module, "SHORT_TEXT", 0)


@pytest.mark.parametrize(
    ("hint", "sent"),
    [
        (Box | Named | Sized, {"size": 1}),
        (Box | dict[str, int], {"h": 1}),
        (list[Box] | list[Named], [{"name": "a"}]),
        (Json[Box] | str, "{}"),
        (Annotated[Box, BeforeValidator(json.loads)] | str, "{}"),
        (Annotated[Box, WrapValidator(or_none)], {}),
        (list[OnErrorOmit[Box]], [{}, {"w": 1}]),
        (list[Sized] | str, [{}]),
        (Named, {}),
        (Exact, EXACT),
        (Exact, {**EXACT, "N": "1"}),
        (Value, {"a": [1, 2.5, "3", None, {}]}),
        (Pairs, [[1, 2], [1, "x"]]),
    ],
)
def test_long_text_is_read_as_short_text_is(hint, sent, monkeypatch):
    short = outcome(taking(hint), {"x": sent})
    as_if_long(monkeypatch)
    assert outcome(taking(hint), {"x": sent}) == short


@pytest.mark.parametrize("sent", ["[1]", '{"": 1}', '{"": 1, "x": 1}'])
def test_long_text_that_is_no_call_is_refused_as_short_text_is(sent, monkeypatch):
    short = outcome(taking(int), sent)
    assert "Invalid arguments for f; it did not run." in short
    as_if_long(monkeypatch)
    assert outcome(taking(int), sent) == short


def generated(seed):
    generator = Generator(seed)
    signature = generator.signature()
    t = tool(signature.function)
    sent, rng = t.encode(**signature.make()), generator.rng
    return (
        t,
        signature,
        [sent, model_output.quote(rng, sent), *(model_output.damage(rng, sent) for _ in range(3))],
    )


@pytest.mark.parametrize("seed", range(25))
def test_generated_calls_are_read_alike_as_long_text(seed, monkeypatch):
    t, _, calls = generated(seed)
    short = [outcome(t, json.dumps(sent)) for sent in calls]
    as_if_long(monkeypatch)
    assert [outcome(t, json.dumps(sent)) for sent in calls] == short


@pytest.mark.parametrize("seed", range(25))
def test_many_rows_are_repaired_as_a_few_are(seed, monkeypatch):
    _, signature, calls = generated(seed)
    t = taking(
        list[
            create_model(
                "Row", **{key: (hint, ...) for key, hint in signature.function.__annotations__.items()}
            )
        ]
    )
    rows = [{"x": random.Random(seed).sample([calls[0]] * 6 + [row], 7)} for row in calls]
    few = [outcome(t, sent) for sent in rows]
    monkeypatch.setattr(repair, "_LONG_ARRAY", 3)
    assert [outcome(t, sent) for sent in rows] == few


def counting(monkeypatch, cls, name):
    """A list that grows with each call of a method."""
    calls, method = [], getattr(cls, name)
    monkeypatch.setattr(cls, name, lambda *given: calls.append(1) or method(*given))
    return calls


def test_the_way_to_many_deep_faults_is_followed_once(monkeypatch):
    steps = counting(monkeypatch, locate.Location, "_after")
    text = taking(Value).prepare(f'{{"x":{nested(array("true", 50), 100)}}}').text
    assert "[0][0]: expected an integer or a number or a string" in text
    assert len(steps) < 1000


def lookalikes(keyword):
    """A schema with eight recursive members, which only an optional tag tells apart."""
    node = {keyword: [*({"$ref": f"#/$defs/{n}"} for n in range(8)), {"type": "integer"}]}
    members = {str(n): {"type": "object", "properties": {"a": node, "op": {"const": n}}} for n in range(8)}
    schema = json.loads(json.dumps({"type": "object", "properties": {"x": node}, "$defs": members}))
    return Tool.from_schema(lambda _: None, name="f", description="", input_schema=schema)


def chain(depth):
    return '{"x":' + '{"a":' * depth + '"x"' + "}" * (depth + 1)


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
def test_the_search_for_a_fault_among_members_that_look_alike_is_limited(keyword, monkeypatch):
    t, verdicts = lookalikes(keyword), counting(monkeypatch, validation.Validator, "accepts")
    assert "this value is not accepted" in t.prepare(chain(160)).text
    assert len(verdicts) < 50
    assert '- x.a.a.a.a.a: expected integer or object; got "x"' in t.prepare(chain(5)).text


def test_repair_reads_a_value_once_for_a_union_that_each_of_its_classes_repeats(monkeypatch):
    union = " | ".join(f"C{n}" for n in range(8))
    classes = {f"C{n}": create_model(f"C{n}", a=f"{union} | int", op=(Literal[n], n)) for n in range(8)}
    for cls in classes.values():
        cls.model_rebuild(_types_namespace=classes)
    tried = counting(monkeypatch, repair._Mender, "_best_member")
    assert not taking(classes["C0"]).invoke_sync(chain(10).replace('"x"}', '"1"}')).is_error
    assert len(tried) == 10
