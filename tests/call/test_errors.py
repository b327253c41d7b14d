"""What the model is told when a call fails."""

import asyncio
import logging
import re
import sys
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
    ValidationError,
    field_validator,
)

from toolcast import ToolError, Toolset, tool


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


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
        ({"either": "x"}, 'either: expected an integer or an array or an object; got "x"'),
        ({"either": [1, "x"]}, 'either[1]: expected an integer; got "x"'),
        ({"either": {"kind": "cat"}}, "either.lives: missing; expected an integer"),
        ({"tagged": {"kind": "text", "text": 5}}, "tagged.text: expected a string; got 5"),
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
        {"pin": 2222},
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
    assert f.invoke_sync({"pets": [1] * 100_000}).text.endswith("\n- pets[0]: expected an object; got 1")


def test_an_unknown_tool_names_the_nearest_that_is_offered():
    def lookup(): ...

    tools = Toolset([lookup, tool(lookup, name="delete_all", enabled=lambda deps: deps == "admin")])
    assert tools.invoke_sync("lokup").text == "Unknown tool lokup. Did you mean lookup?"
    assert "delete_all" not in tools.invoke_sync("delete_al").text
    assert "delete_all" in tools.invoke_sync("delete_al", deps="admin").text


def raising(error, is_async):
    def sync():
        raise error

    async def asynchronous():
        raise error

    return tool(asynchronous if is_async else sync, name="f")


@pytest.mark.anyio
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    "error", [KeyError("secret"), SystemExit("secret"), StopIteration("secret"), TimeoutError("secret")]
)
async def test_a_crash_is_logged_under_the_id_that_the_model_sees(error, is_async, caplog):
    with caplog.at_level(logging.ERROR, "toolcast"):
        result = await raising(error, is_async).invoke()
    [short_id] = re.fullmatch(r"f failed with an internal error \(id (\w{8})\)\.", result.text).groups()
    assert result.is_error
    assert error in (result.exception, result.exception.__cause__)
    assert short_id in caplog.text
    assert "secret" in caplog.text


@pytest.mark.anyio
async def test_an_exit_under_a_timeout_does_not_end_the_process():
    async def leave():
        sys.exit(3)

    assert (await tool(leave, timeout=5).invoke()).is_error


@pytest.mark.parametrize(
    "error", [ToolError("No such order."), ExceptionGroup("", [ToolError("No such order.")])]
)
def test_a_tool_error_reaches_the_model_and_no_log(error, caplog):
    result = raising(error, False).invoke_sync()
    assert (result.text, result.is_error, caplog.text) == ("No such order.", True, "")


def test_a_validation_error_in_the_body_is_a_crash_unless_it_is_worded():
    with pytest.raises(ValidationError) as caught:
        Cat(kind="secret", lives=1)
    assert "internal error" in raising(caught.value, False).invoke_sync().text
    text = raising(ToolError.invalid("f", caught.value), False).invoke_sync().text
    assert "kind: " in text
    assert "secret" not in text


@pytest.mark.anyio
@pytest.mark.parametrize("options", [{}, {"timeout": 5}, {"max_concurrency": 1}])
async def test_the_hosts_control_flow_passes_through(options):
    class Defer(Exception): ...

    async def layer(call, proceed):
        return await proceed()

    t = Toolset([tool(raising(Defer(), False), **options)], middleware=[layer])["f"]
    with pytest.raises(Defer):
        await t.run(t.prepare({}), passthrough=(Defer,))


@pytest.mark.anyio
@pytest.mark.parametrize("options", [{}, {"timeout": 5}])
async def test_awaiting_a_cancelled_task_is_a_crash_and_no_cancellation(options):
    async def f():
        child = asyncio.create_task(asyncio.sleep(5))
        child.cancel()
        await child

    assert "internal error" in (await tool(f, **options).invoke()).text


def test_a_worded_validation_error_keeps_secrets():
    class Keys(BaseModel):
        key: SecretStr

        @field_validator("key")
        @classmethod
        def refuse(cls, key):
            raise ValueError(f"bad {key.get_secret_value()}")

    with pytest.raises(ValidationError) as caught:
        Keys(key="hunter2")
    assert str(ToolError.invalid("f", caught.value, Keys.model_json_schema())).endswith(
        "key: this value is not accepted"
    )
