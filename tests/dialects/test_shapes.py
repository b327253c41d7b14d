"""How each type travels, and what happens to constraints, names and errors on the way."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, WithJsonSchema

from dialects import provider_rules
from dialects.signatures import Level, Tree
from dialects.trips import Probe, every_dialect
from toolcast import tool
from toolcast.dialects import ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, LOCAL, OPENAI_STRICT, PORTABLE

DAY = dt.date(2027, 1, 31)


class Point(NamedTuple):
    east: int
    north: int


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    extra: int


@pytest.mark.parametrize("dialect", [OPENAI_STRICT, ANTHROPIC_STRICT, GEMINI_OPENAPI], ids=repr)
@pytest.mark.parametrize(
    ("hint", "value", "sent"),
    [
        (dict[str, int], {"a": 1}, [{"key": "a", "value": 1}]),
        (dict[int, dt.date], {7: DAY}, [{"key": 7, "value": "2027-01-31"}]),
        (dict[Level, bool], {Level.LOW: True}, [{"key": 1, "value": True}]),
        (dict[Literal["a", 1], int], {"a": 0, 1: 0}, [{"key": "a", "value": 0}, {"key": 1, "value": 0}]),
        (tuple[int, str], (1, "a"), {"item_0": 1, "item_1": "a"}),
        (Point, Point(1, 2), {"east": 1, "north": 2}),
        (set[int], {3}, [3]),
        (Any, {"a": [None]}, '{"a":[null]}'),
        (Any, "a", '"a"'),
        (Path, Path("a.txt"), "a.txt"),
        (SecretStr, SecretStr("hunter2"), "hunter2"),
        (Decimal, Decimal("1E+3"), "1000"),
        (Open, Open(extra=1, more=[2]), {"extra": 1, "extra_2": [{"key": "more", "value": "[2]"}]}),
    ],
)
def test_wire_form(dialect, hint, value, sent):
    probe = Probe(hint, dialect)
    assert probe.tool.encode(x=value) == {"x": sent}
    assert probe.receives(sent) == value
    probe.assert_delivers(value)


def test_gemini_takes_mappings_tuples_and_any_as_they_are():
    probe = Probe(dict[str, tuple[int, Any]], GEMINI)
    assert probe.tool.encode(x={"a": (1, [2])}) == {"x": {"a": [1, [2]]}}
    assert probe.tool.notes == []


@every_dialect
def test_the_neutral_form_is_read_too(dialect):
    probe = Probe(dict[str, tuple[int, Point]], dialect)
    assert probe.receives({"a": [1, [2, 3]]}) == {"a": (1, Point(2, 3))}


@every_dialect
def test_recursion(dialect):
    probe = Probe(Tree, dialect)
    tree = Tree(day=DAY, children=[Tree(day=DAY, named={"a": Tree(day=DAY)})])
    probe.assert_delivers(tree)
    as_text = dialect in (ANTHROPIC_STRICT, GEMINI_OPENAPI, LOCAL)
    assert isinstance(probe.tool.encode(x=tree)["x"]["children"][0], str) == as_text
    assert probe.noted("x.children[]: travels as JSON text") == as_text


@every_dialect
@pytest.mark.parametrize(
    ("hint", "good", "bad"),
    [
        (Annotated[int, Field(gt=0, le=9)], 9, 0),
        (Annotated[int, Field(ge=-(2**63), lt=2**63)], 2**63 - 1, 2**63),
        (Annotated[int, Field(multiple_of=5)], 5, 6),
        (Annotated[str, Field(min_length=2, max_length=3)], "ab", "abcd"),
        (Annotated[str, Field(pattern=r"\bend$")], "the end", "bend"),
        (Annotated[str, Field(pattern=r"(?i)^\p{L}+\z")], "Größe", "1"),
        (Annotated[list[int], Field(min_length=2, max_length=2)], [1, 2], [1]),
        (Annotated[dict[str, int], Field(max_length=1)], {"a": 1}, {"a": 1, "b": 2}),
        (Annotated[Decimal, Field(ge=0)], Decimal(0), Decimal(-1)),
        (Annotated[dt.date, Field(ge=DAY)], DAY, dt.date(2026, 1, 1)),
        (Literal['say "hi"', "b"], 'say "hi"', "c"),
        (Literal[1, 2], 1, 3),
    ],
)
def test_a_constraint_is_in_the_schema_or_noted_and_is_always_enforced(dialect, hint, good, bad):
    probe = Probe(hint, dialect)
    probe.assert_delivers(good)
    sent = probe.tool.encode(x=bad)
    assert "\n- x: " in probe.refusal(sent["x"])
    if provider_rules.Validator(probe.tool.input_schema).is_valid(sent):
        assert probe.noted("still enforced") and probe.schema["description"]


def test_a_moved_constraint_follows_the_description():
    probe = Probe(Annotated[int, Field(ge=1, description="Page size.")], ANTHROPIC_STRICT)
    assert probe.schema == {"type": "integer", "description": "Page size. (minimum: 1)"}
    assert probe.tool.notes == ["x: minimum moved into the description, and is still enforced"]


def test_a_type_that_is_used_twice_is_noted_twice():
    assert Probe(tuple[Point, Point], OPENAI_STRICT).noted("x.item_1: rewritten like x.item_0")


@every_dialect
def test_a_schema_written_by_hand_inside_a_hint(dialect):
    probe = Probe(Annotated[str | int, WithJsonSchema({"type": ["string", "integer"]})], dialect)
    assert probe.schema == {"anyOf": [{"type": "string"}, {"type": "integer"}]}


@pytest.mark.parametrize(
    ("hint", "sent", "path"),
    [
        (dict[str, int], [{"key": "a", "value": 1}, {"key": "b", "value": "?"}], "x[1].value"),
        (dict[dt.date, int], [{"key": "soon", "value": 1}], "x[0].key"),
        (dict[str, int], [{"key": "a", "value": 1}, {"key": "a", "value": 2}], "x[1].key"),
        (dict[int, int], [{"key": 1, "value": 1}, {"key": "01", "value": 2}], "x[1].key"),
        (dict[int, int], [{"key": 9007199254740993.0, "value": 1}], "x[0].key"),
        (dict[str, int], [{"key": "a"}], "x[0]"),
        (list[tuple[int, Point]], [{"item_0": 1, "item_1": {"east": "?", "north": 1}}], "x[0].item_1.east"),
        (tuple[int, int], {"item_1": 1}, "x.item_0"),
        (tuple[int, int], {"item_0": 1}, "x.item_1"),
        (Point, {"north": 1}, "x.east"),
        (list[Any], ["1", "{oops"], "x[1]"),
        (str | dt.date, {"as_date": "soon"}, "x.as_date"),
        (list[int] | set[int], {"as_set": [1, "?"]}, "x.as_set[1]"),
        (Tree, {"day": "2027-01-31", "children": ['{"day": 5}']}, "x.children[0].day"),
    ],
)
def test_an_error_names_the_path_as_it_was_sent(hint, sent, path):
    assert f"\n- {path}: " in Probe(hint, ANTHROPIC_STRICT).refusal(sent)


def test_json_text_cannot_smuggle_in_a_nan():
    assert "x" in Probe(Any, OPENAI_STRICT).refusal("[NaN]")


@pytest.mark.parametrize("dialect", [PORTABLE, ANTHROPIC_STRICT, GEMINI_OPENAPI], ids=repr)
def test_a_refused_name_is_mapped_there_and_back(dialect):
    def fit(größe: int, grosse: int, 城市: str) -> list:
        return [größe, grosse, 城市]

    rewritten = tool(fit).in_dialect(dialect)
    provider_rules.check(rewritten.input_schema, dialect.name)
    sent = rewritten.encode(größe=1, grosse=2, 城市="大阪")
    assert sent == {"grosse_2": 1, "grosse": 2, "field": "大阪"}
    assert "城市" in rewritten.input_schema["properties"]["field"]["description"]
    assert rewritten.invoke_sync(sent).value == [1, 2, "大阪"]
    assert "- grosse_2: expected an integer" in rewritten.invoke_sync({**sent, "grosse_2": "?"}).text
    assert rewritten.invoke_sync({**sent, "größe": 3}).is_error


@every_dialect
def test_further_keywords(dialect):
    def label(name: str, **labels: int) -> dict:
        return {"name": name, **labels}

    rewritten = tool(label).in_dialect(dialect)
    provider_rules.check(rewritten.input_schema, dialect.name)
    assert rewritten.invoke_sync(rewritten.encode(name="a", b=1)).value == {"name": "a", "b": 1}
    assert rewritten.invoke_sync({"name": "a", "extra": [{"key": "name", "value": 1}]}).is_error


@every_dialect
def test_a_dialect_replaces_the_last_one(dialect):
    first = Probe(dict[str, int], OPENAI_STRICT).tool
    assert json.dumps(first.in_dialect(dialect).input_schema) == json.dumps(
        Probe(dict[str, int], dialect).tool.input_schema
    )


@every_dialect
def test_a_value_that_can_only_be_null(dialect):
    probe = Probe(tuple[None, int], dialect)
    probe.assert_delivers((None, 1))
    assert probe.noted("still enforced") == (dialect is GEMINI_OPENAPI)
