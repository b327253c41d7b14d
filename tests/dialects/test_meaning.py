"""The neutral schema advertises what the validator accepts."""

import dataclasses
import datetime as dt
from decimal import Decimal
from pathlib import Path
from typing import Annotated, NamedTuple

import pydantic
import pytest
from pydantic import AfterValidator, AliasPath, BaseModel, ConfigDict, Field, create_model

from dialects.signatures import Level, Page
from dialects.trips import Probe
from toolcast.dialects import OPENAI_STRICT


class Point(NamedTuple):
    east: int
    north: int


@pytest.mark.parametrize(
    ("hint", "words"),
    [
        (Annotated[Decimal, Field(gt=0, decimal_places=2)], "(> 0, at most 2 decimal places)"),
        (Annotated[Decimal, AfterValidator(abs), Field(gt=5)], "(> 5)"),
        (Annotated[dt.timedelta, Field(le=dt.timedelta(minutes=5))], "(<= PT5M)"),
        (Annotated[dt.time, Field(ge=dt.time(9))], "(>= 09:00:00)"),
        (pydantic.FutureDate, "(in the future)"),
        (pydantic.AwareDatetime, "(with a time zone)"),
        (pydantic.HttpUrl, "(http or https)"),
        (dict[pydantic.PositiveInt, int], "(each key's exclusiveMinimum: 0)"),
        (Point, "[east, north]"),
    ],
)
def test_what_json_schema_cannot_say_is_in_the_description(hint, words):
    assert Probe(hint).schema["description"] == words


def test_a_naive_datetime_is_not_held_to_a_format_that_needs_a_zone():
    probe = Probe(pydantic.NaiveDatetime, OPENAI_STRICT)
    assert "format" not in probe.schema
    probe.assert_delivers(dt.datetime(2027, 1, 31, 9))


def test_a_path_is_one_string():
    assert Probe(Path).schema == {"type": "string", "format": "path"}


def test_every_array_has_items():
    assert all("items" in Probe(hint).schema for hint in (tuple[int, str], Point, list, tuple[()]))


@pytest.mark.parametrize(
    ("hint", "good", "bad"),
    [
        (int, "-1", "01"),
        (int, "10", "1_0"),
        (bool, "true", "yes"),
        (Level, "1", "LOW"),
        (float, "1e3", "NaN"),
    ],
)
def test_keys_are_spelt_as_advertised(hint, good, bad):
    probe = Probe(dict[hint, int])
    assert "propertyNames" in probe.schema
    assert [type(key) for key in probe.receives({good: 0})] == [hint]
    assert "(the key)" in probe.refusal({bad: 0})


def test_a_field_behind_an_alias_path_is_taken_under_its_advertised_name():
    class Deep(BaseModel):
        first: int = Field(validation_alias=AliasPath("all", 0))

    probe = Probe(Deep)
    assert list(probe.schema["properties"]) == ["first"]
    assert probe.receives({"first": 1}).first == 1


def test_a_field_that_init_does_not_take_is_not_offered():
    @dataclasses.dataclass
    class Counted:
        name: str
        count: int = dataclasses.field(init=False, default=0)

    assert list(Probe(Counted).schema["properties"]) == ["name"]


def test_a_class_cannot_swap_in_its_output_schema():
    class Priced(BaseModel):
        model_config = ConfigDict(json_schema_mode_override="serialization")
        price: int = Field(serialization_alias="cost")

    assert list(Probe(Priced).schema["properties"]) == ["price"]


def test_two_classes_of_one_name_get_a_definition_each():
    first, second = create_model("Row", a=int), create_model("Row", b=int)
    probe = Probe(tuple[first, first, second, second, Page[int], Page[int]])
    definitions = probe.tool.input_schema["$defs"]
    assert {name: list(body["properties"]) for name, body in definitions.items()} == {
        "Row": ["a"],
        "Row_2": ["b"],
        "Page_int": ["rows", "first"],
    }


def test_a_default_is_spelt_as_the_schema_asks():
    default = {1: [Decimal("1E+3")], 2: [{"b", "a"}]}
    assert Probe(dict[int, list[Decimal | set[str]]], None, default).schema["default"] == {
        "1": ["1000"],
        "2": [["a", "b"]],
    }
