"""The function gets the very member of a union that the model chose."""

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pytest
from pydantic import (
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    SecretStr,
    Tag,
    WrapValidator,
    model_validator,
)

from dialects.signatures import Colour, Level
from dialects.trips import Probe, every_dialect
from toolcast.dialects import OPENAI_STRICT

DAY = dt.date(2027, 1, 31)


class Celsius(BaseModel):
    degrees: float


class Kelvin(BaseModel):
    degrees: float


class Red(BaseModel):
    colour: Literal[Colour.RED] = Colour.RED
    when: str | dt.date


class Green(BaseModel):
    colour: Literal[Colour.GREEN]


class Span(NamedTuple):
    as_str: int = 0


class Blank(BaseModel):
    note: str | None = None


class Pair(BaseModel):
    key: str
    value: int


@every_dialect
@pytest.mark.parametrize(
    ("hint", "values"),
    [
        (list[int] | set[int] | tuple[int, ...], [[1], {1}, (1,), [], set()]),
        (str | dt.date, ["2027-01-31", DAY]),
        (dt.date | str | None, ["2027-01-31", DAY, None]),
        (dict[str, int] | list[Pair], [{"a": 1}, [Pair(key="a", value=1)], {}, []]),
        (Celsius | Kelvin, [Celsius(degrees=1), Kelvin(degrees=1)]),
        (Celsius | dict[str, float], [Celsius(degrees=1), {"degrees": 1.0}]),
        (tuple[int, int] | list[int], [(1, 2), [1, 2]]),
        (Path | str | SecretStr, [Path("a"), "a", SecretStr("a")]),
        (Literal[1, 2] | float, [1, 1.0]),
        (Span | Blank, [Span(), Blank()]),
        (Span | str | dt.date, [Span(), "a"]),
        (Colour | str, [Colour.RED, "red"]),
        (int | Level | bool | float, [1, Level.LOW, True, 1.0]),
        (Decimal | uuid.UUID | bytes, [Decimal(1), b"1", uuid.UUID(int=1)]),
        (dt.date | Any, [DAY, "2027-01-31", None, {"as_date": "2027-01-31"}]),
    ],
)
def test_look_alike_members(dialect, hint, values):
    probe = Probe(hint, dialect)
    for value in values:
        probe.assert_delivers(value)


def test_only_look_alikes_are_boxed():
    probe = Probe(str | dt.date | int, OPENAI_STRICT)
    sent = [probe.tool.encode(x=value)["x"] for value in ("a", DAY, 1)]
    assert sent == [{"as_str": "a"}, {"as_date": "2027-01-31"}, 1]
    assert probe.receives("a") == "a"


@every_dialect
def test_a_tag_needs_no_box_and_may_be_an_enum(dialect):
    probe = Probe(Annotated[Red | Green, Field(discriminator="colour")], dialect)
    assert probe.tool.encode(x=Green(colour=Colour.GREEN)) == {"x": {"colour": "green"}}
    probe.assert_delivers(Red(when=DAY))
    assert "colour" in probe.refusal({"when": {"as_str": "a"}})


@every_dialect
def test_validators_see_plain_json_once_and_the_choice_survives_them(dialect):
    seen = []

    def look(value):
        seen.append(repr(value))
        return value

    class Reading(BaseModel):
        of: Annotated[
            Celsius | Kelvin, BeforeValidator(look), WrapValidator(lambda value, go: go(look(value)))
        ]

        @model_validator(mode="before")
        @classmethod
        def whole(cls, value):
            return look(value)

    reading = Probe(Reading, dialect).receives({"of": {"as_Kelvin": {"degrees": 1.5}}})
    assert type(reading.of) is Kelvin
    assert seen == ["{'of': {'degrees': 1.5}}", "{'degrees': 1.5}", "{'degrees': 1.5}"]


@every_dialect
def test_a_discriminator_function_sees_plain_json(dialect):
    def pick(value):
        return "red" if isinstance(value.get("when"), str) else "green"

    hint = Annotated[Annotated[Red, Tag("red")] | Annotated[Green, Tag("green")], Discriminator(pick)]
    assert Probe(hint, dialect).receives({"when": {"as_date": "2027-01-31"}}).when == DAY
