"""Schemas are lean and the same on every run, and the type cache never changes one."""

import enum
import gc
import json
import os
import subprocess
import sys
import weakref
from decimal import Decimal
from typing import Annotated, Literal, Optional, Union

import pytest
from annotated_types import Gt
from pydantic import AfterValidator, Base64Bytes, BaseModel, Field, create_model

from define.checks import properties, value
from toolcast import tool
from toolcast._pydantic import compile as compiling


def taking(*hints):
    def f(a=None, b=None):
        return a

    f.__annotations__.update(zip("ab", hints, strict=False))
    return f


class Colour(enum.Enum):
    RED = "red"


class Address(BaseModel):
    title: str
    colour: Colour


def test_the_root_is_an_object_with_properties():
    assert tool(lambda: 1, name="f").input_schema == {
        "type": "object",
        "properties": {},
        "additionalProperties": False,
    }


def test_no_titles_and_no_reference_for_one_use():
    schema = tool(taking(list[Address])).input_schema
    assert "$" not in json.dumps(schema)
    assert json.dumps(schema).count('"title"') == 2  # The field of that name, and its place in `required`.


def test_a_type_used_twice_is_defined_once():
    schema = tool(taking(Address, Address | None)).input_schema
    assert list(schema["$defs"]) == ["Address"]
    assert schema["properties"]["a"] == {"$ref": "#/$defs/Address"}


def test_two_classes_of_one_name_stay_apart():
    first, second = create_model("Item", n=int), create_model("Item", s=str)
    f = taking(tuple[first, first], tuple[second, second])
    assert len(tool(f).input_schema["$defs"]) == 2
    assert value(f, {"a": [{"n": 1}] * 2, "b": [{"s": "x"}] * 2}) == (first(n=1),) * 2


def test_a_schema_can_be_changed_without_harm():
    made = tool(taking(list[int]))
    made.input_schema["properties"]["a"]["items"]["type"] = "spoilt"
    assert (
        properties(made)["a"]["items"] == properties(taking(list[int]))["a"]["items"] == {"type": "integer"}
    )


CATALOGUE = """
import dataclasses, enum, json
from typing import *
from pydantic import BaseModel, create_model
from toolcast import tool
Colour = enum.Enum("Colour", {name: name for name in "abcdef"})
class Tags(BaseModel):
    tags: set[str] = set("abcdef")
    colours: frozenset[Colour] = frozenset(Colour)
class Keys(TypedDict):
    one: int; two: Tags; three: Colour; four: NotRequired[int]
A, B = create_model("Item", n=int), create_model("Item", s=str)
def f(a: Tags, b: tuple[A, A, B, B], c: set[str] = set("uvwxyz"), d: Tags = Tags(), **k: Unpack[Keys]) -> Keys: ...
print(json.dumps([tool(f).input_schema, tool(f).output_schema]))
"""


def test_the_same_bytes_on_every_run():
    runs = {
        subprocess.check_output([sys.executable, "-c", CATALOGUE], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (int | str, str | int),
        (list[int | str], list[str | int]),
        (Union[int, str, None], Optional[str | int]),
        (Literal["a", "b"], Literal["b", "a"]),
        (list[Literal[1]], list[Literal[True]]),
        (list[Literal[0]], list[Literal[False]]),
        (tuple, tuple[()]),
        (Annotated[float, Field(gt=1)], Annotated[float, Field(gt=2)]),
        (Annotated[int, Field(examples=[1])], Annotated[int, Field(examples=[True])]),
        (Annotated[Decimal, Field(gt=Decimal("1.0"))], Annotated[Decimal, Field(gt=Decimal("1.00"))]),
        (list[Annotated[int, Field(description="A")]], list[Annotated[int, Field(description="B")]]),
        (Annotated[int, Gt(1)] | None, Annotated[int, Gt(2)] | None),
    ],
    ids=str,
)
def test_the_cache_tells_apart_hints_that_differ(one, other):
    alone = []
    for hint in (one, other):
        compiling._cache.clear()
        alone.append(json.dumps(properties(taking(hint))))
    assert alone[0] != alone[1]
    assert [json.dumps(properties(taking(hint))) for hint in (one, other)] == alone


def test_the_cache_tells_apart_validators():
    for step in range(20):
        hint = Annotated[int, AfterValidator(lambda n, step=step: n + step)]
        assert value(taking(hint), {"a": 0}) == step


def test_the_cache_lets_go_of_classes():
    def define():
        model = create_model("Passing", n=int)
        tool(taking(list[model]))
        return weakref.ref(model)

    gone = define()
    for n in range(compiling._CACHE_SIZE):
        tool(taking(Literal[n]))
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize("hint", ["int", "Early", "list[Late]"])
def test_a_tool_does_not_keep_the_frame_that_made_it(load, hint):
    source = f"""
        import weakref
        class Big: pass
        def make():
            big = Big()
            class Early(TypedDict):
                n: int
            @tool
            def f(x: {hint}) -> {hint}: ...
            class Late(TypedDict):
                n: int
            return f, weakref.ref(big)
    """
    f, big = load(source).make()
    assert f.input_schema
    gc.collect()
    assert big() is None
    assert f.output_schema


@pytest.mark.parametrize("base", [enum.Enum, enum.IntEnum, enum.Flag])
def test_an_enum_of_numbers_gives_its_names(base):
    action = base("Action", "KEEP ARCHIVE")
    shown = properties(taking(Annotated[action, "What to do."]))["a"]
    assert (shown["enum"], shown["description"]) == ([1, 2], "What to do.\n\n(1 = KEEP, 2 = ARCHIVE)")
    assert "2 = ARCHIVE" in properties(taking(dict[action, int]))["a"]["description"]
    assert "description" not in properties(taking(Colour))["a"]


class Packed(BaseModel, val_json_bytes="hex"):
    data: bytes


def test_bytes_are_read_as_the_schema_says():
    assert properties(taking(bytes))["a"] == {
        "type": "string",
        "description": "(plain text, read as its UTF-8 bytes)",
    }
    assert value(taking(bytes), {"a": "aGk="}) == b"aGk="
    assert properties(taking(Base64Bytes))["a"] == {"type": "string", "format": "base64"}
    assert value(taking(Base64Bytes), {"a": "aGk="}) == b"hi"
    assert properties(taking(Packed))["a"]["properties"]["data"] == {"type": "string", "format": "hex"}
    assert value(taking(Packed), {"a": {"data": "6869"}}).data == b"hi"
