"""A slip that has one reading is read the same in every dialect, whether a tool has a signature or a schema."""

import enum
import json
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from dialects.trips import DIALECTS, Probe
from toolcast import Tool, tool
from toolcast.dialects import PORTABLE


class Cat(BaseModel):
    kind: Literal["cat"]
    name: str


class Dog(BaseModel):
    kind: Literal["dog"]
    name: str


class Chain(BaseModel):
    name: str
    next: "Chain | None" = None


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


def book(
    note: str = "",
    day: date | None = None,
    count: int | None = None,
    size: Literal["small", 'la"rge'] = "small",
    pet: Cat | Dog | None = None,
    labels: dict[str, str] | None = None,
    chain: Chain | None = None,
):
    return {name: value for name, value in locals().items() if value and value != "small"}


SIGNATURE = tool(book)
SCHEMA = Tool.from_schema(
    lambda arguments: book(**arguments), name="book", input_schema=SIGNATURE.input_schema
)
# Most servers write their schemas so: with no word on other keys, and with `default: null`.
OPEN = Tool.from_schema(
    lambda arguments: book(**arguments),
    name="book",
    input_schema={
        "properties": {
            name: field | {"default": field.get("default")}
            for name, field in SIGNATURE.input_schema["properties"].items()
        },
        "$defs": SIGNATURE.input_schema["$defs"],
    },
)
every_way = pytest.mark.parametrize("dialect", [None, PORTABLE, *DIALECTS], ids=str)

SLIPS = [
    ({"note": 7}, {"note": "7"}),
    ({"labels": {"a": 7}}, {"labels": {"a": "7"}}),
    ({"day": "null", "count": "None"}, {}),
    ({"day": "None", "pet": "None", "labels": "null"}, {}),
    ({"chain": {"name": "a", "next": "None"}}, {"chain": {"name": "a"}}),
    ({"size": 'LA"RGE'}, {"size": 'la"rge'}),
    ({"pet": {"kind": "Dog", "name": 7}}, {"pet": {"kind": "dog", "name": "7"}}),
    ({"arguments": {"count": 2}}, {"count": 2}),
    ({"parameters": {"count": "2"}}, {"count": 2}),
    ('```json\n{"count": 2}\n```', {"count": 2}),
    ('{"note": "a\nb"}', {"note": "a\nb"}),
]


def without_nulls(entries):
    return {key: value for key, value in entries.items() if value is not None}


@every_way
@pytest.mark.parametrize("original", [SIGNATURE, SCHEMA, OPEN], ids=["signature", "schema", "open"])
def test_each_slip_is_read(original, dialect):
    rewritten = original.in_dialect(dialect) if dialect else original
    for sent, meant in SLIPS if original is SCHEMA else [*SLIPS, ({"day": "", "count": ""}, {})]:
        result = rewritten.invoke_sync(sent)
        assert not result.is_error, (sent, result.text)
        assert json.loads(result.text, object_hook=without_nulls) == meant, sent
    for sent in ({"note": 1.5}, {"note": True}, {"size": "tiny"}, {"count": "nothing"}):
        assert rewritten.invoke_sync(sent).is_error, sent


@every_way
def test_an_enum_member_is_read_by_its_name(dialect):
    def alert(level: Level, others: dict[str, Level | None]):
        return [level, *others.values()]

    rewritten = tool(alert).in_dialect(dialect) if dialect else tool(alert)
    assert "HIGH" in json.dumps(rewritten.input_schema)
    assert rewritten.invoke_sync({"level": "HIGH", "others": {"a": "LOW"}}).value == [Level.HIGH, Level.LOW]


@every_way
def test_a_whole_float_goes_to_the_integer_member_if_the_float_members_bounds_refuse_it(dialect):
    received = Probe(int | Annotated[float, Field(le=1)], dialect).receives(3.0)
    assert (received, type(received)) == (3, int)
