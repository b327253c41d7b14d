"""What the model reads for each kind of returned value."""

import base64
import dataclasses
import enum
import itertools
import json
import sqlite3
import threading
from collections.abc import AsyncIterator, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import jsonschema
import pytest
from pydantic import BaseModel, Field, SecretStr, computed_field, field_serializer

from toolcast import Audio, File, Image, Result, tool

NAN = float("nan")
PNG = Image(b"\x89PNG", "image/png")


class Reading(BaseModel):
    value: float
    other: Any = None


class Blob(BaseModel):
    data: bytes


class Account(BaseModel):
    user_name: str = Field(serialization_alias="userName")
    card: str
    key: SecretStr
    score: float

    @field_serializer("card", when_used="json")
    def mask(self, card):
        return "masked"

    @computed_field
    def initial(self) -> str:
        return self.user_name[0]


@dataclasses.dataclass
class Point:
    x: int


class Colour(enum.StrEnum):
    RED = "red"


def row():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    try:
        return connection.execute("SELECT 1 AS a").fetchone()
    finally:
        connection.close()


def returning(value):
    return tool(lambda: value, name="f").invoke_sync()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('say "hi"\n', 'say "hi"\n'),
        (Colour.RED, "red"),
        ({"city": "大阪", "n": [1, None]}, '{"city":"大阪","n":[1,null]}'),
        ([], "[]"),
        (0, "0"),
        (False, "false"),
        ({1}, "[1]"),
        (Point(1), '{"x":1}'),
        ([date(2027, 1, 2), Decimal("1.10")], '["2027-01-02","1.10"]'),
        ({"type": "text", "text": "a", "more": 1}, '{"type":"text","text":"a","more":1}'),
        (None, "(no output)"),
        ("", "(no output)"),
        ({"a": NAN}, '{"a":"NaN"}'),
        ([Reading(value=NAN, other=[float("-inf")])], '[{"value":"NaN","other":["-Infinity"]}]'),
        (
            Account(user_name="u", card="4111", key="k", score=NAN),
            '{"userName":"u","card":"masked","key":"**********","score":"NaN","initial":"u"}',
        ),
        ({"b": b"\xff\xfe"}, '{"b":"//4="}'),
        (Blob(data=b"\xff\xfe"), '{"data":"//4="}'),
        ("bad \udcff name", "bad \\udcff name"),
        (["bad \udcff name"], '["bad \\\\udcff name"]'),
        ({"keys": {"a": 1}.keys(), "range": range(2)}, '{"keys":["a"],"range":[0,1]}'),
        ([row()], '[{"a":1}]'),
    ],
)
def test_text(value, text):
    result = returning(value)
    assert (result.text, result.is_error, result.content) == (text, False, [text])
    assert result.value is value


def test_an_iterator_inside_a_result_is_collected():
    assert returning({"a": iter([1, None]), "b": None}).text == '{"a":[1,null],"b":null}'


@pytest.mark.parametrize("size", [1000, 1])
def test_an_endless_iterator_inside_a_result_meets_the_limit(size):
    assert "64 MiB" in returning({"rows": itertools.repeat("x" * size * 100)}).text


@pytest.mark.parametrize("value", [object(), {"a": [object()]}, {"image": PNG}, [PNG, object()]])
def test_no_json_form_says_that_the_tool_did_run(value, caplog):
    result = returning(value)
    assert result.is_error
    assert "did run" in result.text
    assert "no JSON form" in caplog.text


def test_a_cycle_has_no_json_form():
    cycle = []
    cycle.append(cycle)
    assert "did run" in returning(cycle).text


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_generators_are_collected():
    def sync(n: int) -> Iterator[int]:
        yield from range(n)

    async def asynchronous(n: int) -> AsyncIterator[int]:
        for item in range(n):
            yield item

    for t in map(tool, (sync, asynchronous)):
        assert json.loads((await t.invoke({"n": 5000})).text) == list(range(5000))
        assert t.invoke_sync({"n": 0}).text == "[]"
        assert t.output_schema == {"type": "array", "items": {"type": "integer"}}


@pytest.mark.parametrize("item", ["x" * 10_000, Image(b"x" * 100_000, "image/png")], ids=["text", "media"])
def test_an_endless_generator_is_stopped_and_closed(item):
    closed = []

    def sync():
        try:
            while True:
                yield item
        finally:
            closed.append("sync")

    async def asynchronous():
        try:
            while True:
                yield item
        finally:
            closed.append("async")

    for function in (sync, asynchronous):
        assert "over the limit of 64 MiB" in tool(function).invoke_sync().text
    assert closed == ["sync", "async"]


def test_the_limit_refuses_and_never_cuts():
    assert len(returning("x" * (64 << 20)).text) == 64 << 20
    for value in ("é" * (33 << 20), ["x" * (64 << 20)], File(bytes(65 << 20), "application/zip")):
        assert returning(value).is_error


def test_media_stand_alone_or_in_a_list():
    assert returning(PNG).content == [PNG]
    assert returning(["Look:", PNG, {"a": 1}]).content == ["Look:", PNG, '{"a":1}']
    assert returning(PNG).text == "[image (image/png, 4 bytes)]"


def test_media_that_cannot_be_carried_leave_a_line():
    result = returning([PNG, Audio(b"RIFF", "audio/wav"), File(b"a,b", "text/csv", "t.csv")])
    assert result.content_for({"image/png"}) == [
        PNG,
        "[Left out: audio (audio/wav, 4 bytes), which cannot be sent to this model.]",
        "[file t.csv (text/csv, 3 bytes)]\na,b",
    ]


def test_media_from_a_path(tmp_path):
    (tmp_path / "a.PNG").write_bytes(b"data")
    image = Image.from_path(tmp_path / "a.PNG")
    assert (image.media_type, base64.b64decode(image.base64)) == ("image/png", b"data")


def test_a_tool_may_build_its_own_result():
    result = returning(Result(["No.", PNG], is_error=True))
    assert (result.content, result.is_error) == (["No.", PNG], True)


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (Account, Account(user_name="u", card="4111", key="k", score=1)),
        (list[Point], [Point(1)]),
        (dict[date, Decimal], {date.min: Decimal("1E+3")}),
        (Point | None, None),
        (int | str, "5"),
        (Colour, Colour.RED),
    ],
)
def test_the_output_schema_describes_the_result(hint, value):
    def f():
        return value

    f.__annotations__ = {"return": hint}
    t = tool(f)
    jsonschema.validate(t.invoke_sync().structured, t.output_schema)
    assert not jsonschema.Draft202012Validator(t.output_schema).is_valid(1.5)


@pytest.mark.parametrize("hint", [str, None, str | None, Any, Image, list[str | Image], "Missing"])
def test_no_output_schema(hint):
    def f(): ...

    f.__annotations__ = {"return": hint}
    assert tool(f).output_schema is None


def test_equal_hints_keep_their_own_order_in_the_output_schema():
    def schema_of(hint):
        def f(): ...

        f.__annotations__ = {"return": hint}
        return tool(f).output_schema

    assert schema_of(Point | Reading)["anyOf"] == schema_of(Reading | Point)["anyOf"][::-1]


def test_a_generator_may_yield_iterators():
    def rows():
        for line in ("1,2", "3,4"):
            yield {"cells": map(int, line.split(","))}

    assert tool(rows).invoke_sync().text == '[{"cells":[1,2]},{"cells":[3,4]}]'


@pytest.mark.anyio
async def test_an_iterator_inside_a_sync_result_is_read_in_the_tools_thread():
    def threads():
        yield threading.get_ident()

    result = await tool(lambda: [threading.get_ident(), threads()], name="f").invoke()
    assert result.value[1] == [result.value[0]]


def test_a_failure_inside_a_returned_iterator_is_a_crash():
    assert "internal error" in returning({"rows": map(int, ["x"])}).text
