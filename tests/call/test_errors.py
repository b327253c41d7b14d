"""What the model is told when a call fails."""

import asyncio
import logging
import re
import sys
from typing import Annotated, Literal

import pytest
from pydantic import (
    BaseModel,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
)

from toolcast import ToolError, Toolset, tool


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Login(BaseModel):
    user: str
    password: Annotated[SecretStr, Field(min_length=20)]

    @field_validator("user")
    @classmethod
    def known(cls, user):
        if user == "root":
            raise ValueError("root cannot log in")
        return user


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
