"""What the model is told about arguments that are refused."""

import enum
import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    Discriminator,
    Field,
    SecretStr,
    Tag,
    field_validator,
)
from typing_extensions import TypeAliasType

from call.probes import taking
from toolcast import tool
from toolcast._arguments.explain import nearest


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


CAT = 'kind ("cat") and lives (integer)'


class Text(BaseModel):
    kind: Literal["text"]
    text: str


class Login(BaseModel):
    user: str
    password: Annotated[SecretStr, Field(min_length=20)]

    @field_validator("user")
    @classmethod
    def known(cls, user):
        if user == "root":
            raise ValueError("root cannot log in")
        return user


@tool
def f(
    n: Annotated[int, Field(ge=1)] = 1,
    dry_run: bool = False,
    mode: Literal["a", "b"] | None = None,
    either: int | list[int] | Cat = 0,
    tagged: Annotated[Cat | Text, Field(discriminator="kind")] | None = None,
    pets: list[Cat] | None = None,
    counts: dict[int, int] | None = None,
    login: Login | None = None,
    pin: SecretStr | None = None,
    price: Decimal | None = None,
): ...


@pytest.mark.parametrize(
    ("sent", "line"),
    [
        ({"dryrun": True}, "dryrun: unknown name. Did you mean dry_run?"),
        ({"n": "x"}, 'n: expected an integer; got "x"'),
        ({"n": 0}, "n: expected greater than or equal to 1; got 0"),
        ({"mode": "c"}, 'mode: expected one of "a", "b" or null; got "c"'),
        (
            {"either": "x"},
            f'either: expected an integer or an array of integers or an object with {CAT}; got "x"',
        ),
        ({"price": "x"}, 'price: expected a valid decimal, or null; got "x"'),
        ({"pets": "x"}, f'pets: expected an array of objects with {CAT} or null; got "x"'),
        ({"lives": 1}, "lives: unknown name here; it belongs in either"),
        (
            {"login": {"user": "u", "password": "p" * 20, "n": 1}},
            "login.n: unknown name here; it belongs at the top level",
        ),
        ({"either": [1, "x"]}, 'either[1]: expected an integer; got "x"'),
        ({"either": {"kind": "cat"}}, "either.lives: missing; expected an integer"),
        ({"tagged": {"kind": "text", "text": 0.5}}, "tagged.text: expected a string; got 0.5"),
        (
            {"pets": [{"kind": "cat", "lives": 1, "live": 1}]},
            "pets[0].live: unknown name. Did you mean lives?",
        ),
        ({"counts": {"1": []}}, "counts.1: expected an integer; got an array"),
        ({"login": {"user": "root", "password": "p" * 20}}, 'login.user: root cannot log in; got "root"'),
        (
            {"price": 0.1 + 0.2},
            "price: this number has more digits than a JSON number keeps; send it as a string",
        ),
    ],
)
def test_one_fault_gives_one_line(sent, line):
    assert f.invoke_sync(sent).text == f"Invalid arguments for f; it did not run.\n- {line}"


@pytest.mark.parametrize(
    "sent",
    [
        {"login": {"user": "u", "password": "hunter2"}},
        {"login": {"password": "hunter2" * 5}},
        {"login": {"user": "u", "pasword": "hunter2"}},
        {"login": '{"user": "u", "password": "hunter2"'},
        {"login": {"user": "u", "password": ["hunter2"]}},
        {"pin": 2222.5},
        '{"pin": "hunter2',
    ],
)
def test_a_secret_is_never_echoed(sent):
    result = f.invoke_sync(sent)
    assert result.is_error
    assert not re.search("hunter2|2222", result.text)


class Badge(BaseModel):
    password: int


class Named(BaseModel, validate_by_name=True):
    password: SecretStr = Field(alias="passWord", min_length=20)


class Located(BaseModel, loc_by_alias=False):
    password: list[SecretStr] = Field(alias="keys")


class Hushed(BaseModel, hide_input_in_errors=True):
    password: list[int] | None = None


@pytest.mark.parametrize(
    ("hint", "sent"),
    [
        (Badge | Login, {"password": "hunter2"}),
        (
            Annotated[Annotated[Badge, Tag("a")] | Annotated[Login, Tag("b")], Discriminator(lambda _: "b")],
            {"user": "u", "password": "hunter2"},
        ),
        (Hushed, {"password": ["hunter2"]}),
        (Named, {"password": "hunter2"}),
        (Located, {"keys": "hunter2"}),
    ],
)
def test_a_secret_is_not_echoed_where_its_field_is_hard_to_find(hint, sent):
    def g(x: hint): ...

    text = tool(g).invoke_sync({"x": sent}).text
    assert "x.password" in text
    assert "hunter2" not in text


def test_an_error_shows_what_was_sent_and_not_what_a_validator_made_of_it():
    def g(x: list[Annotated[str, AfterValidator(lambda _: "private"), Field(pattern="^a$")]]): ...

    text = tool(g).invoke_sync({"x": ["sent"]}).text
    assert 'got "sent"' in text
    assert "private" not in text


@pytest.mark.parametrize("sent", ["31-01-2027", "31/01/2027", "1728000000", "2027-02-30"])
def test_a_bad_date_is_answered_with_an_example(sent):
    def g(day: date): ...

    assert "day: expected a date such as 2027-01-31" in tool(g).invoke_sync({"day": sent}).text


@pytest.mark.parametrize(
    "sent",
    [
        {"pets": ["x" * 1000] * 5000},
        {"k" * 5000 + str(n): 1 for n in range(50)},
        {"tagged": {"kind": "x" * 100_000}},
        {"a\n- b\x1b[2J": 1},
    ],
)
def test_an_error_is_short_however_large_the_input(sent):
    text = f.invoke_sync(sent).text
    assert len(text) <= 2000
    assert 1 <= text.count("\n- ") <= min(10, len(str(sent)) // 20 or 1)
    assert "http" not in text
    assert "\x1b" not in text


def test_problems_that_are_not_shown_are_mentioned():
    assert f.invoke_sync({"pets": [1] * 25}).text.endswith("(There are more problems.)")


def test_a_flood_of_bad_items_is_refused_at_the_first():
    assert f.invoke_sync({"pets": [1] * 100_000}).text.endswith(
        f"\n- pets[0]: expected an object with {CAT}; got 1"
    )


def test_an_error_shows_the_shape_that_it_wants():
    class Line(BaseModel):
        sku: str
        quantity: int = 1
        note: str | None = None

    def order(lines: list[Line]): ...

    assert tool(order).invoke_sync({"sku": "T1", "quantity": 2}).text.splitlines()[1:] == [
        "- lines: missing; expected an array of objects with sku (string) and optionally quantity (integer) "
        "and note (string or null)",
        "- sku: unknown name here; it belongs in each item of lines",
        "- quantity: unknown name here; it belongs in each item of lines",
    ]


def test_an_enum_of_numbers_is_explained_by_its_names():
    text = taking(enum.Enum("Action", "KEEP ARCHIVE")).invoke_sync({"x": 3}).text
    assert text.endswith("x: expected one of 1 (KEEP), 2 (ARCHIVE); got 3")


def test_a_wrong_tag_is_answered_with_the_members():
    text = f.invoke_sync({"tagged": {"kind": "cow"}}).text
    assert 'kind ("cat")' in text
    assert 'kind ("text")' in text


def test_the_errors_are_those_of_the_member_that_the_tag_names():
    assert "x.lives: missing" in taking(Text | Cat).invoke_sync({"x": {"kind": "cat", "text": "a"}}).text


@pytest.mark.parametrize("others", [60, 10_000])
@pytest.mark.parametrize(
    "sent",
    [
        "forecast<|channel|>commentary",
        "forcast<|channel|>commentary",
        "functions.forecast",
        "Forecast",
        "forecst",
    ],
)
def test_the_nearest_name_is_found_among_many(sent, others):
    names = [f"forum_channel_comment_{n}" for n in range(others)]
    assert (
        nearest(sent, [*names, "commentary_feed", "forecast", "forecast_history"]) == "Did you mean forecast?"
    )


def test_a_fault_deep_in_a_recursive_union_is_found():
    nested = TypeAliasType("nested", "int | date | list[nested] | dict[str, nested]")
    text = taking(nested).invoke_sync(f'{{"x": {"[" * 60}null{"]" * 60}}}').text
    assert text.count("\n") == 1
    assert "[0]: expected an integer or a string (date) or an array" in text
    assert text.endswith("got null")
