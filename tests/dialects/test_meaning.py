"""The neutral schema advertises what the validator accepts."""

import dataclasses
import datetime as dt
import ipaddress
import uuid
from collections import OrderedDict
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import pydantic
import pytest
from pydantic import AfterValidator, AliasPath, BaseModel, ConfigDict, Field, create_model

from dialects.signatures import Level, Page
from dialects.trips import Probe
from toolcast.dialects import GEMINI, OPENAI_STRICT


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
        (Level, "1", "7"),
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


@pytest.mark.parametrize("hint", [ipaddress.IPv4Address, ipaddress.IPv6Network, pydantic.IPvAnyInterface])
@pytest.mark.parametrize("sent", [True, 5, ["::1", 128]])
def test_an_address_is_a_string(hint, sent):
    assert "expected a string" in Probe(hint).refusal(sent)


def test_a_fraction_is_no_boolean():
    assert Probe(Fraction).receives("1/2") == Fraction(1, 2)
    assert Probe(Fraction).refusal(True)


@pytest.mark.parametrize("mapping", [dict, OrderedDict])
@pytest.mark.parametrize(
    ("hint", "one", "same"),
    [
        (Decimal, "1", "1.0"),
        (uuid.UUID, "a" * 32, "A" * 32),
        (Path, "a/b", "a//b"),
        (pydantic.constr(to_lower=True), "a", "A"),
    ],
)
def test_two_spellings_of_one_key_are_refused(mapping, hint, one, same):
    probe = Probe(mapping[hint, int])
    assert type(probe.receives({one: 1})) is mapping
    assert "send each key once" in probe.refusal({one: 1, same: 2})
    pairs = [{"key": one, "value": 1}, {"key": same, "value": 2}]
    assert "send each key once" in Probe(mapping[hint, int], OPENAI_STRICT).refusal(pairs)


@pytest.mark.parametrize("value", [{1: 1, "1": 2}, {None: 1}])
def test_encode_refuses_keys_that_cannot_travel(value):
    with pytest.raises(ValueError, match="travel as strings"):
        Probe(dict[int | str | None, int]).tool.encode(x=value)


VISITS = []


class All(BaseModel):
    op: Literal["all"]
    of: "list[All | Some | int]"
    seen: Annotated[int, AfterValidator(VISITS.append)]


class Some(BaseModel):
    op: Literal["some"] = "some"
    of: "list[All | Some | int]"
    seen: Annotated[int, AfterValidator(VISITS.append)]


def chain(op, depth):
    return {"op": op, "of": [chain(op, depth - 1)], "seen": depth} if depth else 0


@pytest.mark.parametrize("dialect", [None, OPENAI_STRICT, GEMINI], ids=repr)
def test_each_level_of_a_recursive_union_is_validated_once(dialect):
    VISITS.clear()
    assert type(Probe(All | Some, dialect).receives(chain("some", 12)).of[0]) is Some
    assert list(range(1, 13)) == VISITS


def test_a_recursive_union_with_wrong_tags_is_refused_as_quickly():
    probe = Probe(All | Some)
    VISITS.clear()
    assert "- x.of[0].op: expected" in probe.refusal(chain("none", 12))
    assert len(VISITS) < 50
    assert "- x.of[0]: expected an object" in probe.refusal({"of": ["?"], "seen": 1})
    assert type(probe.receives({"of": [], "seen": 1})) is Some
