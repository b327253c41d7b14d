"""Where every property is required, null stands for "omitted"."""

import datetime as dt
from typing import Any, NamedTuple, NotRequired

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from dialects.trips import Probe, every_dialect
from toolcast.dialects import OPENAI_STRICT


class Patch(BaseModel):
    name: str | None = None
    age: int | None = None
    tags: list[str] = []


class Update(TypedDict):
    owner: NotRequired[str | None]
    size: NotRequired[int]


class Window(NamedTuple):
    start: int
    step: list[int] | set[int] = {1}
    end: int = 9


def test_null_gives_the_default():
    probe = Probe(int, OPENAI_STRICT, 10)
    assert probe.tool.input_schema["required"] == ["x"]
    assert probe.tool.encode() == {"x": None}
    assert probe.receives(None) == 10


def test_null_stays_none_where_the_default_is_a_value():
    probe = Probe(int | None, OPENAI_STRICT, 10)
    assert probe.receives(None) is None
    assert "default: 10" in probe.schema["description"]
    assert probe.tool.encode() == {"x": 10}


def test_a_patch_wipes_nothing():
    probe = Probe(Patch, OPENAI_STRICT)
    patch = probe.receives({"name": None, "age": 3, "tags": None})
    assert patch.model_dump(exclude_unset=True) == {"age": 3}
    assert probe.noted('x.name: null counts as "omitted"')


@every_dialect
def test_an_encoded_patch_sets_only_what_was_set(dialect):
    probe = Probe(Patch, dialect)
    assert probe.receives(probe.tool.encode(x=Patch(age=3))["x"]).model_fields_set == {"age"}


@every_dialect
@pytest.mark.parametrize("value", [{}, {"owner": None}, {"owner": "ann", "size": 1}])
def test_omitted_and_none_are_both_sendable(dialect, value):
    Probe(Update, dialect).assert_delivers(value)


def test_the_wrapper_that_tells_them_apart():
    probe = Probe(Update, OPENAI_STRICT)
    assert probe.receives({"owner": None, "size": None}) == {}
    assert probe.receives({"owner": {"value": None}, "size": None}) == {"owner": None}


def test_a_default_from_a_factory_and_none_are_both_sendable():
    probe = Probe(list[int] | None, OPENAI_STRICT, Field(default_factory=lambda: [1]))
    assert probe.receives(None) == [1]
    probe.assert_delivers(None)


def test_any_can_be_none_although_null_omits_it():
    probe = Probe(Any, OPENAI_STRICT, 5)
    assert probe.receives(None) == 5
    probe.assert_delivers(None)


def test_a_default_that_reads_as_two_members_keeps_its_type():
    day = dt.date(2027, 1, 31)
    probe = Probe(str | dt.date | None, OPENAI_STRICT, day)
    assert probe.receives(probe.tool.encode()["x"]) == day
    probe.assert_delivers(None)


def test_a_named_tuple_may_omit_a_field_in_the_middle():
    assert Probe(Window, OPENAI_STRICT).receives({"start": 1, "step": None, "end": 2}) == Window(1, {1}, 2)
