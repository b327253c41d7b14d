"""A user's own classes keep what they declare."""

import enum
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from call.probes import Box, taking


@pytest.mark.parametrize("by_config", [True, False])
@pytest.mark.parametrize(
    ("hint", "default", "wrong"),
    [
        (date, date(2027, 1, 2), 2027),
        (Decimal, 0, 0.1 + 0.2),
        (bool | None, True, "off"),
        (list[int], [1], ["1_000"]),
        (list[date], [date(2027, 1, 2)], ["20270102"]),
        (dict[int, str], {1: "a"}, {"01": "a"}),
        (enum.Enum("Rank", ["FIRST"]), None, True),
    ],
)
def test_a_model_may_validate_its_defaults(hint, default, wrong, by_config):
    default = next(iter(hint)) if default is None else default
    field = default if by_config else Field(default, validate_default=True)
    t = taking(create_model("Holder", v=(hint, field), __config__={"validate_default": by_config}))
    assert t.prepare({"x": {}}).arguments["x"].v == default
    assert t.invoke_sync({"x": {"v": wrong}}).is_error


def test_a_validated_default_is_fresh_and_meets_the_fields_validators():
    class Holder(BaseModel, validate_default=True):
        first: date
        days: Annotated[list[date], AfterValidator(lambda v, info: [*v, info.data["first"]])] = [date.min]
        made: date = Field(default_factory=lambda data: data["first"])

    held = taking(Holder).prepare({"x": {"first": "2027-01-02"}}).arguments["x"]
    assert (held.days, held.made) == ([date.min, held.first], held.first)


@pytest.mark.parametrize(
    "config",
    [{"str_strip_whitespace": True}, {"str_min_length": 12}, {"str_max_length": 1}, {"str_to_upper": True}],
)
def test_a_models_string_settings_do_not_reach_other_types(config):
    fields = {"counts": (dict[int, int], ...), "flags": (dict[bool, Decimal], ...), "day": (date, ...)}
    t = taking(create_model("Holder", __config__=config, **fields))
    sent = {"counts": {"12": 1}, "flags": {"true": "1.5"}, "day": "2027-01-02"}
    assert t.prepare({"x": sent}).arguments["x"].counts == {12: 1}
    assert t.invoke_sync({"x": sent | {"counts": {"1": 1, " 1": 2}}}).is_error


def test_an_enum_keeps_its_own_way_with_unlisted_values():
    class Urgency(enum.IntEnum):
        HIGH = 2

        @classmethod
        def _missing_(cls, value):
            return cls.HIGH if value == "high" else None

    assert taking(Urgency).prepare({"x": "high"}).arguments["x"] is Urgency.HIGH


def test_a_model_keeps_its_own_settings():
    class Open(BaseModel, extra="allow"):
        inner: Box

    class Ignoring(BaseModel, extra="ignore"):
        n: int

    class Strict(BaseModel):
        model_config = ConfigDict(strict=True)
        n: int
        when: date | None = None

    assert taking(Open).prepare({"x": {"inner": {"w": 1}, "z": 2}}).arguments["x"].z == 2
    assert taking(Open).invoke_sync({"x": {"inner": {"w": 1, "z": 2}}}).is_error
    assert taking(Ignoring).prepare({"x": {"n": "1", "z": 2}}).arguments["x"] == Ignoring(n=1)
    assert taking(Strict).invoke_sync({"x": {"n": "1"}}).is_error
    assert taking(Strict).prepare({"x": {"n": 1, "when": "2027-01-02"}}).arguments["x"].when == date(
        2027, 1, 2
    )
    assert Box.model_validate({"w": True, "z": 1}) == Box(w=1)  # The class itself is as it was.


def test_a_sqlmodel_table_gets_validated_values():
    sqlmodel = pytest.importorskip("sqlmodel")

    class Booking(sqlmodel.SQLModel, table=True):
        id: int | None = sqlmodel.Field(default=None, primary_key=True)
        day: date
        price: Decimal = sqlmodel.Field(ge=0)

    t = taking(list[Booking])
    [booking] = t.prepare({"x": [{"day": "2027-01-02", "price": 1.5}]}).arguments["x"]
    engine = sqlmodel.create_engine("sqlite://")
    Booking.__table__.create(engine)
    assert (booking.id, booking.day, booking.price) == (None, date(2027, 1, 2), Decimal("1.5"))
    with sqlmodel.Session(engine) as session:
        session.add(booking)
        session.commit()
        assert booking.id == 1
    engine.dispose()
    assert t.invoke_sync({"x": [{"day": "2027-01-02", "price": "-1"}]}).is_error


def test_a_title_of_its_own_changes_nothing_else_about_a_model():
    class Titled(BaseModel, title="Other", strict=True):
        n: int

    assert taking(Titled).input_schema["properties"]["x"]["additionalProperties"] is False
    assert taking(Titled).invoke_sync({"x": {"n": "1"}}).is_error
