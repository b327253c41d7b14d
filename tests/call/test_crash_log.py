"""A crash's log record holds no secret from the call's arguments."""

import random
from typing import Annotated

import pytest
from pydantic import BaseModel, BeforeValidator, SecretStr

from call.test_approval_view import SECRET, generate
from toolcast import tool


@pytest.mark.parametrize("seed", range(40))
def test_generated_secrets_are_masked_when_the_tool_quotes_all_that_was_sent(seed, caplog):
    hint, sent, _ = generate(random.Random(seed), depth=seed % 4)

    def f(x):
        raise ConnectionError(f"the server did not like {sent}")

    f.__annotations__["x"] = hint
    assert "internal error" in tool(f).invoke_sync({"x": sent}).text
    assert "the server did not like" in caplog.text
    assert SECRET not in caplog.text


class Account(BaseModel):
    password: SecretStr
    number: int


def look_up(password: Annotated[SecretStr, BeforeValidator({}.__getitem__)], user: str): ...


def build(password: SecretStr, user: str):
    Account(password=password.get_secret_value())


@pytest.mark.parametrize("function", [look_up, build])
@pytest.mark.parametrize("secret", ["it's\\a\nsecret-99", "x" * 200 + "secret-99"])
def test_nor_does_a_validator_or_pydantic_put_one_there(function, secret, caplog):
    assert tool(function).invoke_sync({"password": secret, "user": "ann"}).is_error
    assert "Error" in caplog.text
    assert "secret-99" not in caplog.text


def test_any_other_crash_keeps_its_exception_for_log_handlers(caplog):
    def f(password: SecretStr, user: str):
        raise KeyError(user)

    tool(f).invoke_sync({"password": "hunter2", "user": "ann"})
    assert caplog.records[0].exc_info[1].args == ("ann",)
