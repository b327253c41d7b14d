"""`toolcast.testing`, as a user would use it."""

import collections
import datetime as dt
import ipaddress
from decimal import Decimal
from typing import Annotated

import pydantic
import pytest
from hypothesis import find, given, settings
from pydantic import AfterValidator, BaseModel, Field, model_validator

from dialects.signatures import Sum, Tree
from dialects.trips import Probe
from toolcast import Context, Toolset, tool
from toolcast.dialects import PORTABLE
from toolcast.testing import arguments, assert_round_trips


class Stay(BaseModel):
    arrive: dt.date
    leave: dt.date

    @model_validator(mode="after")
    def in_order(self):
        if self.arrive >= self.leave:
            raise ValueError("leave after you arrive")
        return self


class Upload(BaseModel, val_json_bytes="base64"):
    data: bytes


def checksum(code):
    if not code or sum(code.encode()) != 777 or len(code) != 9:
        raise ValueError("bad checksum")
    return code


def book(ctx: Context[dict], stay: Stay, guests: Annotated[int, Field(ge=1, le=4)], note: str | None = None):
    raise AssertionError("the body ran")


@settings(max_examples=20)
@given(arguments(book))
def test_arguments_are_valid_python_values(values):
    assert values.keys() == {"stay", "guests", "note"}
    assert values["stay"].arrive < values["stay"].leave and 1 <= values["guests"] <= 4


def test_arguments_reach_each_member_of_a_union():
    strategy = arguments(Probe(list[int] | set[int]).tool)
    assert find(strategy, lambda values: type(values["x"]) is set) == {"x": set()}


PYDANTICS = [
    "AwareDatetime", "NaiveDatetime", "FutureDate", "PastDatetime", "HttpUrl", "PostgresDsn", "SecretStr",
    "SecretBytes", "UUID4", "UUID5", "Base64Str", "ByteSize", "IPvAnyNetwork", "Json", "StrictInt",
]  # fmt: skip


@pytest.mark.parametrize(
    "hint",
    [
        *(pytest.param(getattr(pydantic, name), id=name) for name in PYDANTICS),
        Stay,
        Upload,
        Tree,
        Sum,
        ipaddress.IPv6Interface,
        pydantic.Json[list[int]],
        collections.Counter[str],
        pydantic.conset(int, min_length=4),
        Annotated[Decimal, Field(gt=1000, lt=1001, decimal_places=2)],
        Annotated[float, Field(gt=0, lt=1, multiple_of=0.1)],
        Annotated[dt.date, Field(ge=dt.date(2027, 1, 1), le=dt.date(2027, 1, 5))],
        Annotated[dt.timedelta, Field(gt=dt.timedelta(0), le=dt.timedelta(minutes=5))],
        Annotated[str, Field(pattern=r"^[A-Z]{3}-\d+$", min_length=6)],
        Annotated[str, Field(pattern=r"^\p{Lu}[一-龥]+$")],
        Annotated[pydantic.SecretStr, Field(min_length=20)],
        Annotated[str, AfterValidator(checksum), Field(examples=["VVVVVVVVY"])],
    ],
)
def test_realistic_types(hint):
    assert_round_trips(Probe(hint).tool, examples=8)


def test_no_body_runs():
    ran = []

    @tool(approval=True)
    def wipe(path: str) -> None:
        ran.append(path)

    assert_round_trips(Toolset([book, wipe]), examples=5)
    assert ran == []


def test_it_fails_for_a_value_that_arrives_changed():
    with pytest.raises(AssertionError, match=r"probe in <Dialect openai-strict>: .* delivered"):
        assert_round_trips(Probe(Annotated[int, AfterValidator(lambda n: n + 1)]).tool)


def test_it_fails_for_a_value_that_arrives_as_another_type():
    with pytest.raises(AssertionError, match="delivered"):
        assert_round_trips(Probe(list[int] | set[int]).tool, dialects=[PORTABLE])


def test_it_fails_for_a_schema_that_does_not_describe_the_value():
    hint = Annotated[int, AfterValidator(str)]
    with pytest.raises(AssertionError, match="does not fit the schema"):
        assert_round_trips(Probe(hint).tool)


def test_it_says_what_to_do_when_nothing_valid_is_found():
    with pytest.raises(AssertionError, match=r"No valid arguments were found for probe.*examples"):
        assert_round_trips(Probe(Annotated[bool, AfterValidator(lambda _: checksum(""))]).tool)
