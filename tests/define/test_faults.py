"""A developer's mistake names the tool, the parameter and the fix."""

import dataclasses
import io
import sqlite3
from collections.abc import Callable
from typing import Annotated, Protocol, Unpack

import pytest
from pydantic import AliasPath, BaseModel, ConfigDict, Field

from define.checks import fault
from toolcast import Context, DefinitionError, Injected, Tool, tool


class Plain:
    pass


class Speaks(Protocol):
    def speak(self): ...


class Lenient(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    conn: sqlite3.Connection


@dataclasses.dataclass
class Holder:
    conn: sqlite3.Connection


def taking(hint):
    def query(conn): ...

    query.__annotations__["conn"] = hint
    return query


@pytest.mark.parametrize(
    "hint",
    [
        sqlite3.Connection,
        sqlite3.Connection | None,
        list[Plain],
        dict[str, io.BytesIO],
        Callable[[int], int],
        Callable[[], int] | None,
        type,
        type[Plain],
        Speaks,
        Lenient,
        Holder,
    ],
    ids=str,
)
def test_a_type_with_no_json_form(hint):
    message = fault(taking(hint))
    assert all(part in message for part in ("'query'", "'conn'", "no JSON form", "Injected"))


@pytest.mark.parametrize(
    "hint",
    ["Nowhere", "list[", "1 / 0", list["Nowhere"], Annotated[str, Field(pattern="(")], 5, [int]],  # noqa: F821
    ids=str,
)
def test_a_hint_that_makes_no_sense(hint):
    message = fault(taking(hint))
    assert "'query'" in message and "'conn'" in message and "http" not in message


class Request(BaseModel):
    user: Injected[str]


@pytest.mark.parametrize("hint", [Request, list[Request], list[Injected[str]], list[Context[str]]], ids=str)
def test_context_inside_an_argument_is_refused(hint):
    assert "parameter of its own" in fault(taking(hint))


def test_all_faults_come_together():
    def f(
        a: sqlite3.Connection,
        b: "Nowhere",  # noqa: F821
        c: Annotated[int, Field(alias="d")],
        d: int,
        e: Annotated[int, Field(validation_alias=AliasPath("x", 0))],
        waits: "Later",
        **rest: Unpack[int],
    ): ...

    message = fault(f, name="no good", timeout=-1, readonly=True)

    class Later(BaseModel):
        pass

    for part in ("'a'", "'b'", "'d'", "'e'", "'rest'", "name is", "timeout is", "read_only"):
        assert part in message
    assert "'waits'" not in message


def test_a_name_that_never_gets_defined_fails_at_first_use(load):
    f = load("@tool\ndef f(x: Never_): ...\nif len(''): Never_ = int").f
    with pytest.raises(DefinitionError, match="Never_"):
        f.input_schema  # noqa: B018


@pytest.mark.parametrize("name", ["", "two words", "a.b", "größe", "9lives", "x" * 65, "a\n", 5])
def test_a_name_that_some_target_would_refuse(name):
    assert "name=" in fault(lambda: 1, name=name)


@pytest.mark.parametrize("name", ["_x", "get-user", "X" * 64])
def test_a_name_that_every_target_takes(name):
    assert tool(lambda: 1, name=name).name == name


def test_a_lambda_needs_a_name():
    assert "name=" in fault(lambda: 1)


def test_the_faults_of_a_schema_tool_come_together():
    with pytest.raises(DefinitionError, match=r"(?s)name is.*schema cannot.*handler"):
        Tool.from_schema(lambda: 1, name="a b", input_schema={"type": "array"})
