"""Repair what has one reading, refuse the rest."""

import dataclasses
import enum
import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple
from uuid import UUID

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    SecretStr,
    StrictInt,
    create_model,
    model_validator,
)
from typing_extensions import TypedDict

from call.probes import Box, taking
from toolcast import Context, Tool, tool
from toolcast.dialects import GEMINI, OPENAI_STRICT


class Level(enum.IntEnum):
    LOW = 1


Rights = enum.Flag("Rights", "READ WRITE ADMIN")
Mode = enum.IntFlag("Mode", "R W X")


@dataclasses.dataclass
class Point:
    x: int


class Row(TypedDict):
    n: int


def nested(hint, before):
    def same(cls, data):
        return data

    validators = {"same": model_validator(mode="before")(same)} if before else {}
    return create_model("Holder", v=(hint, ...), __validators__=validators)


# Each rule must hold at the top, deep inside a model, below a user's own validator, and through a dialect.
PLACES = {
    "top": lambda hint, sent: (taking(hint), sent, lambda x: x),
    "deep": lambda hint, sent: (taking(list[nested(hint, False)]), f'[{{"v": {sent}}}]', lambda x: x[0].v),
    "below a validator": lambda hint, sent: (taking(nested(hint, True)), f'{{"v": {sent}}}', lambda x: x.v),
    "in a dialect": lambda hint, sent: (
        taking(dict[str, hint]).in_dialect(OPENAI_STRICT),
        f'[{{"key": "k", "value": {sent}}}]',
        lambda x: x["k"],
    ),
}

REPAIRED = [
    (list[int], '"[2]"', [2]),
    (list[int], '["1", 2.0]', [1, 2]),
    (Box, r'"{\"w\": \"1\"}"', Box(w=1)),
    (Box, '{"w": 1, "h": null}', Box(w=1)),
    (Box | None, r'"{\"w\": 1}"', Box(w=1)),
    (Box | int, '"5"', 5),
    (str, r'"{\"k\": 1}"', '{"k": 1}'),
    (str | None, '"null"', "null"),
    (str | list[int], '"[1]"', "[1]"),
    (int | str, '"5"', "5"),
    (int | None, '"null"', None),
    (int, '"5"', 5),
    (int, "3.0", 3),
    (int, "1e3", 1000),
    (int | Decimal, "3.0", 3),
    (Annotated[float, Field(le=1)] | int, "3.0", 3),
    (Annotated[float, Field(le=1)] | int, "1.0", 1.0),
    (int, "9223372036854775809", 9223372036854775809),
    (int, '"9223372036854775809"', 9223372036854775809),
    (float, '"1.5"', 1.5),
    (float, "2", 2.0),
    (bool, '"true"', True),
    (bool, '"False"', False),
    (Decimal, "19.99", Decimal("19.99")),
    (Decimal, "12345678901234567890", Decimal(12345678901234567890)),
    (Decimal, '"12345678901234567.89"', Decimal("12345678901234567.89")),
    (Literal[1, 2], '"2"', 2),
    (Level, '"1"', Level.LOW),
    (datetime, '"2027-01-02"', datetime(2027, 1, 2)),
    (date, '"2027-01-02T00:00:00"', date(2027, 1, 2)),
    (date | datetime, '"2027-01-02T00:00:00"', datetime(2027, 1, 2)),
    (datetime | date, '"2027-01-02"', date(2027, 1, 2)),
    (str, "7", "7"),
    (str | None, "-12345678901234567890", "-12345678901234567890"),
    (Literal["1", "2"], "2", "2"),
    (list[int] | list[str], '[1, "2"]', [1, 2]),
    (str, '"a\nb\tc"', "a\nb\tc"),
    (date | None, '"null"', None),
    (int | None, '"None"', None),
    (Decimal | None, '"None"', None),
    (UUID | None, '"null"', None),
    (Annotated[str, Field(pattern="^[0-9]+$")] | None, '"None"', None),
    (Literal["a", None], '"None"', None),
    (str | None, '"None"', "None"),
    (Literal["None"] | None, '"None"', "None"),
    (Literal["asc", "desc"], '"DESC"', "desc"),
    (Literal["ab", "AB", "c"], '"AB"', "AB"),
    (Literal["asc"] | str, '"ASC"', "ASC"),
    (dict[Literal["a", "b"], int], '{"A": 1, "b": 2}', {"a": 1, "b": 2}),
    (dict[Level, int], '{"LOW": 1}', {Level.LOW: 1}),
    (Level, '"LOW"', Level.LOW),
    (Level | None, '"low"', Level.LOW),
    (Level | str, '"LOW"', "LOW"),
    (Rights, '"WRITE"', Rights.WRITE),
    (Rights, "3", Rights.READ | Rights.WRITE),
    (Mode, '"3"', Mode.R | Mode.W),
    (Decimal, '"1.5E+3"', Decimal(1500)),
    (Fraction, '"1/3"', Fraction(1, 3)),
    (bytes, '"é"', "é".encode()),
]

REFUSED = [
    (int, "true"),
    (int, "3.5"),
    (int, '"five"'),
    (int, "9007199254740993.0"),
    (int, "3.0000000000000000001"),
    (int, "null"),
    (float, "true"),
    (float, "NaN"),
    (float, '"NaN"'),
    (float, "1e999"),
    (bool, "1"),
    (str, "5.0"),
    (str, "true"),
    (date, "20270102"),
    (timedelta, "7"),
    (date, '"null"'),
    (date | None, '""'),
    (Literal["none"] | None, '"None"'),
    (Literal["ab", "AB"], '"Ab"'),
    (Literal["a", "b"], '" a"'),
    (Level, '"HIGH"'),
    (dict[Literal["a", "b"], int], '{"a": 1, "A": 2}'),
    (Rights, "-1"),
    (Rights, '"-1"'),
    (Rights, "8"),
    (Rights, "true"),
    (Mode, "2048"),
    (Mode, '"2048"'),
    (Decimal, '"1e999999999"'),
    (Decimal, '"1E-9_999_999"'),
    (Annotated[Decimal, Field(strict=False)], '"1e999999999"'),
    (Fraction, '"1e999999999"'),
    (Fraction, "true"),
    (Decimal, "12345678901234567.89"),
    (Decimal, "0.10000000000000000001"),
    (Decimal, '"NaN"'),
    (Decimal, "true"),
    (datetime, "2027"),
    (datetime, '"20270102"'),
    (date, '"86400"'),
    (date, '"2027-01-02T10:00:00"'),
    (time, "5"),
    (timedelta, "true"),
    (Literal[1, 2], "true"),
    (Literal[True], "1"),
    (Level, "true"),
    (list[int], '"[1, 2"'),
    (list[str], '"a"'),
    (Box, '{"w": 1, "hh": 2}'),
    (Point, '{"x": 1, "y": 2}'),
    (Row, '{"n": 1, "m": 2}'),
    (StrictInt, '"5"'),
    (list[Any], "[[NaN]]"),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("hint", "sent", "right"), REPAIRED)
def test_repaired(hint, sent, right, place):
    t, sent, unwrap = PLACES[place](hint, sent)
    call = t.prepare(f'{{"x": {sent}}}')
    assert hasattr(call, "arguments"), call.text
    value = unwrap(call.arguments["x"])
    assert (value, type(value)) == (right, type(right))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("hint", "sent"), REFUSED)
def test_refused(hint, sent, place):
    t, sent, _ = PLACES[place](hint, sent)
    result = t.invoke_sync(f'{{"x": {sent}}}')
    assert result.is_error
    assert result.text.startswith("Invalid arguments")


@pytest.mark.parametrize("sent", ["", " ", "null", None, b"", "{}", {}, '"{}"', "\ufeff{}"])
def test_nothing_means_no_arguments(sent):
    assert tool(lambda: "ran", name="f").invoke_sync(sent).text == "ran"


@pytest.mark.parametrize(
    "sent",
    [
        '```json\n{"x": 1}',
        '```\n{"x": 1}\n```\n```\n{"x": 2}\n```',
        'Here: ```{"x": 1}```',
        '{"x": "1\n',
        '{"x": 1',
        '{"x": 1}}',
        "[1]",
        "5",
        "{'x': 1}",
        b"\xff",
        '{"x": "\ud800"}',
        object(),
    ],
)
def test_broken_arguments_are_never_completed(sent):
    assert taking(int, 0).invoke_sync(sent).text.startswith("Invalid arguments")


@pytest.mark.parametrize("dialect", [None, OPENAI_STRICT])
@pytest.mark.parametrize(
    "sent",
    [
        '```json\n{"x": 1}\n```',
        ' ```\r\n{"x": "1"}\r\n```\r\n',
        {"arguments": {"x": 1}},
        {"parameters": '{"x": 1}'},
    ],
)
def test_a_whole_call_is_taken_out_of_its_wrapping(sent, dialect):
    t = taking(int, 0).in_dialect(dialect) if dialect else taking(int, 0)
    assert t.prepare(sent).arguments == {"x": 1}


def test_arguments_are_not_unwrapped_where_the_wrapper_may_be_meant():
    def named(arguments: dict[str, int], x: int = 0): ...

    def open_ended(x: Annotated[int, BeforeValidator(int)] = 0, **extra: dict[str, int]): ...

    for fn in (named, open_ended):
        assert tool(fn).prepare({"arguments": {"x": 1}}).arguments == {"arguments": {"x": 1}, "x": 0}
    assert taking(int, 0).invoke_sync({"arguments": {"x": 1}, "x": 2}).is_error


def test_a_backslash_before_a_raw_line_break_is_not_guessed_at():
    assert taking(str).invoke_sync('{"x": "a\\\nb"}').is_error


@pytest.mark.parametrize("dialect", [None, OPENAI_STRICT, GEMINI])
def test_empty_text_is_none_only_where_that_is_the_default_and_no_text_fits(dialect):
    def read(hint, default):
        t = taking(hint, default)
        outcome = (t.in_dialect(dialect) if dialect else t).prepare({"x": ""})
        return outcome.arguments["x"] if hasattr(outcome, "arguments") else "refused"

    assert [read(hint | None, None) for hint in (date, int, list[int], Level, str)] == [None] * 4 + [""]
    assert read(int | None, 10) == read(int, 10) == "refused"


def test_a_tag_in_another_case_names_its_member():
    cat, dog = (create_model(name, kind=Literal[name], n=int) for name in ("cat", "dog"))
    for hint in (cat | dog, Annotated[cat | dog, Field(discriminator="kind")]):
        assert taking(hint).prepare({"x": {"kind": "Dog", "n": "1"}}).arguments["x"] == dog(kind="dog", n=1)


@pytest.mark.parametrize("other", ["1", "1.0", '"1"'])
@pytest.mark.parametrize("key", ["userId", "user_id", "uid"])
def test_a_field_is_repaired_under_each_of_its_names_whatever_else_needs_repair(key, other):
    class User(BaseModel, validate_by_name=True):
        user_id: int = Field(validation_alias=pydantic.AliasChoices("userId", "uid"))

    def f(n: int, x: User | Box, kept: list[pydantic.OnErrorOmit[int]]): ...

    values = tool(f).prepare(f'{{"n": {other}, "x": {{"{key}": "5"}}, "kept": [1, "2"]}}').arguments
    assert (values["x"].user_id, values["kept"]) == (5, [1])


def test_a_long_array_is_repaired_as_a_short_one_is():
    sent, right = [1, 2.0, "3", "null", None], [1, 2, 3, None, None]
    values = taking(list[int | None]).prepare({"x": sent * 3000}).arguments["x"]
    assert repr(values) == repr(right * 3000)
    assert (
        "x[201]: expected an integer; got true" in taking(list[int]).prepare({"x": [1.0] * 201 + [True]}).text
    )


def test_null_is_the_default_only_where_it_is_no_value():
    assert taking(int, 10).prepare({"x": None}).arguments == {"x": 10}
    assert taking(int | None, 10).prepare({"x": None}).arguments == {"x": None}


@pytest.mark.parametrize("padding", [0, 20_000])
@pytest.mark.parametrize("hint", [list, list[dict], list[dict[str, Any]], list[dict[str, list[Any]]]])
def test_nan_is_found_deep_in_an_untyped_collection(hint, padding):
    text = '{"x": [{"a": ["NaN", "%s", %s]}]}'
    assert "finite number" in taking(hint).prepare(text % ("." * padding, "1e999")).text
    assert taking(hint).prepare(text % ("." * padding, "1")).arguments["x"][0]["a"][0] == "NaN"


def test_a_field_may_allow_nan():
    assert taking(Annotated[float, Field(allow_inf_nan=True)]).prepare('{"x": 1e999}').arguments["x"] > 1e308


@pytest.mark.parametrize("hint", [int, Decimal, int | None, list[int], Any, Annotated[Any, "Described."]])
def test_a_number_that_the_host_has_rounded_is_refused(hint):
    sent = [2**53 + 2] if hint == list[int] else 2**53 + 2
    assert "as a string" in taking(hint).prepare({"x": sent}, rounded=True).text


def test_rounding_does_not_matter_to_floats_and_text():
    assert taking(float).prepare({"x": 10**18}, rounded=True).arguments["x"] == 1e18
    assert taking(int).prepare({"x": str(10**18 + 1)}, rounded=True).arguments["x"] == 10**18 + 1


def test_a_custom_init_does_not_loosen_the_rules():
    class Custom(BaseModel):
        n: int

        def __init__(self, **data):
            super().__init__(**data)

    assert taking(Custom).prepare({"x": {"n": "2"}}).arguments["x"].n == 2
    assert taking(Custom).invoke_sync({"x": {"n": True}}).is_error
    assert taking(Custom).invoke_sync({"x": {"n": 1, "z": 1}}).is_error


@pytest.mark.parametrize("validator", [BeforeValidator, AfterValidator])
@pytest.mark.parametrize(
    "sent", [{"a": [1, 2], "b": 3}, {"a": '["1", 2.0]', "b": "3"}, {"a": [1, 2], "b": "3"}]
)
def test_a_validator_sees_only_the_final_value(validator, sent):
    seen = []

    @tool
    def f(a: Annotated[list[int], validator(lambda v: seen.append(v) or v)], b: int):
        return sum(a) + b

    assert f.invoke_sync(sent).value == 6
    # An after-validator may also have passed on a first attempt that failed elsewhere.
    assert seen == [[1, 2]] * (2 if validator is AfterValidator and sent == {"a": [1, 2], "b": "3"} else 1)


def test_a_before_validator_may_take_more_than_the_schema_says():
    split = BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)
    assert taking(Annotated[tuple[int, ...], split]).prepare({"x": "1,2"}).arguments["x"] == (1, 2)


def test_a_secret_in_a_mapping_arrives_unmasked():
    call = taking(list[SecretStr]).prepare({"x": [SecretStr("key")]})
    assert call.arguments["x"][0].get_secret_value() == "key"


def test_the_callers_mapping_is_not_changed():
    sent = {"x": {"w": "1", "h": None}}
    assert not taking(Box).invoke_sync(sent).is_error
    assert sent == {"x": {"w": "1", "h": None}}


@pytest.mark.parametrize("filler", ["x", "é"])
def test_the_size_limit_counts_bytes(filler):
    limit = (16 << 20) // len(filler.encode())
    assert not taking(str).invoke_sync(f'{{"x": "{filler * (limit - 20)}"}}').is_error
    assert "16 MiB" in taking(str).invoke_sync(f'{{"x": "{filler * limit}"}}').text


@pytest.mark.parametrize("depth", [250, 100_000])
def test_deep_nesting_is_an_error_result(depth):
    text = "[" * depth + "]" * depth
    value = []
    for _ in range(min(depth, 2000)):
        value = [value]
    for sent in (f'{{"x": {text}}}', {"x": value}, {"x": text}):
        assert taking(list[Any]).invoke_sync(sent).text.startswith("Invalid arguments")


class Node(BaseModel):
    n: int
    next: "Node | None" = None


def test_repair_reaches_the_bottom_of_a_deep_value():
    sent = None
    for _ in range(150):
        sent = {"n": "1", "next": sent}
    assert not taking(Node).invoke_sync({"x": sent}).is_error


SCHEMA = {
    "type": "object",
    "properties": {
        "n": {"type": "integer", "minimum": 1},
        "rows": {"type": "array", "items": {"$ref": "#/$defs/Row"}},
        "note": {"type": ["string", "null"]},
        "id": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    },
    "required": ["n"],
    "additionalProperties": False,
    "$defs": {"Row": {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}},
}
schema_first = Tool.from_schema(lambda arguments: arguments, name="f", input_schema=SCHEMA)


@pytest.mark.parametrize(
    ("sent", "right"),
    [
        ('{"n": 3.0}', '{"n":3}'),
        ('{"n": "3", "rows": null, "note": "null"}', '{"n":3,"note":"null"}'),
        (r'{"n": 1, "rows": "[{\"ok\": \"true\"}]"}', '{"n":1,"rows":[{"ok":true}]}'),
    ],
)
def test_a_schema_first_tool_is_repaired_too(sent, right):
    assert schema_first.invoke_sync(sent).text == right


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        ('{"n": 0}', "n: expected minimum 1; got 0"),
        ('{"n": true}', "n: expected an integer; got true"),
        ('{"n": 9007199254740993.0}', "as a string"),
        ('{"n": 1, "id": 9007199254740993.0}', "as a string"),
        ('{"n": 3.0000000000000000001}', "as a string"),
        ('{"n": 1e999}', "infinity"),
        ('{"n": 1, "row": []}', "Did you mean rows?"),
        ('{"n": 1, "rows": [{}]}', "rows[0].ok: missing"),
        ("[1]", "expected an object"),
    ],
)
def test_a_schema_first_tool_refuses_the_same(sent, said):
    result = schema_first.invoke_sync(sent)
    assert result.is_error
    assert said in result.text


def test_a_schema_first_handler_may_take_context():
    def handler(arguments, ctx: Context[str]):
        return [arguments, ctx.deps]

    t = Tool.from_schema(handler, name="f", input_schema={"type": "object"})
    assert t.invoke_sync({"ctx": 1}, deps="deps").value == [{"ctx": 1}, "deps"]


KEYS = st.sampled_from(["x", "w", "h", "n", "next", "key", "value", "rows", "ok"]) | st.text(max_size=3)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3) | inner.map(json.dumps)
    ),
)
WIDE = taking(Box | list[Node] | dict[int, Decimal] | tuple[date, Level] | None)
EVERY_READER = [WIDE, WIDE.in_dialect(OPENAI_STRICT), WIDE.in_dialect(GEMINI), schema_first]


@given(JSON, st.booleans())
def test_any_json_gets_an_answer_and_never_a_crash(value, rounded):
    for t in EVERY_READER:
        for sent in (json.dumps(value), {"x": value}, {"n": 1, "rows": value}):
            outcome = t.prepare(sent, rounded=rounded)
            assert hasattr(outcome, "arguments") or outcome.text.startswith("Invalid arguments")


def test_a_root_reference_shows_its_parameters():
    t = Tool.from_schema(len, name="f", input_schema=Node.model_json_schema())
    assert list(t.input_schema["properties"]) == ["n", "next"]
    assert "next.n: missing" in t.invoke_sync({"n": 1, "next": {}}).text


def test_an_alias_keeps_its_own_forward_references():
    assert taking(pydantic.JsonValue).prepare({"x": [{"a": 1}]}).arguments == {"x": [{"a": 1}]}


class Line(NamedTuple):
    sku: str
    qty: int = 1


def test_a_named_tuple_is_repaired_in_both_its_forms():
    assert taking(Line).prepare({"x": ["a", None]}).arguments["x"] == Line("a")
    assert taking(Line).prepare({"x": {"sku": "a", "qty": "2"}}).arguments["x"] == Line("a", 2)
    assert "Did you mean qty?" in taking(Line).invoke_sync({"x": {"sku": "a", "qtty": 2}}).text


class Loose(BaseModel):
    """pydantic's own schema for this is open, and calls a Decimal a number or a string."""

    dry_run: bool = False
    when: datetime | None = None
    amount: Decimal | None = None
    boxes: list[Box] = []


loose = Tool.from_schema(len, name="f", input_schema=Loose.model_json_schema())


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        ('{"dryrun": true}', "Did you mean dry_run?"),
        ('{"boxes": [{"w": 1, "H": 2}]}', "boxes[0].H: unknown name"),
        ('{"when": "20270102"}', "ISO 8601"),
        ('{"amount": 12345678901234567.89}', "as a string"),
        ('{"amount": 0.10000000000000000001}', "as a string"),
    ],
)
def test_a_loose_schema_does_not_let_a_misreading_through(sent, said):
    assert said in loose.invoke_sync(sent).text


def test_an_open_schema_still_takes_other_keys():
    assert loose.invoke_sync({"comment": 1, "when": "2027-01-02T10:00:00", "amount": 1.5}).value == 3


def test_several_alternatives_that_fit_are_named_as_the_fault():
    t = Tool.from_schema(len, name="f", input_schema={"oneOf": [{"required": ["a"]}, {"required": ["b"]}]})
    assert "exactly one" in t.invoke_sync({"a": 1, "b": 2}).text
