"""Definitions whose meaning depends on what stands around them."""

from __future__ import annotations

import dataclasses
import functools
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Generic, TypeVar

import pytest
from pydantic import BaseModel

from toolcast import DefinitionError, Toolset, tool

T = TypeVar("T")


class Item(BaseModel):
    """An item.

    Attributes:
        price: In cents.
    """

    price: int


class Repository(Generic[T]):
    @tool(approval=True)
    def put(self, item: T):
        return item


def test_a_subclass_fills_the_type_variables_of_an_inherited_tool():
    class Items(Repository[Item]): ...

    put = Items().put
    assert put.invoke_sync({"item": {"price": 1}}, approve=lambda call: True).value == Item(price=1)
    assert "Invalid arguments" in put.invoke_sync({"item": "junk"}).text
    assert "needs approval" in put.invoke_sync({"item": {"price": 1}}).text


def test_a_local_class_further_down_hides_a_global_one():
    @tool
    def f(item: Item): ...

    class Item(BaseModel):
        local: int

    assert list(f.input_schema["properties"]["item"]["properties"]) == ["local"]


def test_an_inherited_field_keeps_its_text():
    class Gift(Item):
        wrapped: bool = False

    @dataclasses.dataclass
    class Point:
        """Attributes:
        x: Across.
        """

        x: int

    @dataclasses.dataclass
    class Dot(Point): ...

    @tool
    def f(gift: Gift, dot: Dot): ...

    properties = f.input_schema["properties"]
    assert properties["gift"]["properties"]["price"]["description"] == "In cents."
    assert properties["dot"]["properties"]["x"]["description"] == "Across."


def test_a_collection_is_a_list():
    @tool
    def f(names: Collection[int]):
        return names

    assert f.invoke_sync({"names": ["1"]}).value == [1]


def logged(fn):
    return functools.wraps(fn)(lambda *args, **kwargs: fn(*args, **kwargs))


def first(): ...


def second(): ...


def test_a_tool_below_another_decorator_does_not_vanish():
    module = ModuleType(__name__)
    module.first, module.second = logged(tool(first)), tool(second)
    assert list(Toolset.from_module(module)) == ["first", "second"]
    module.first = logged(tool(first, approval=True))
    with pytest.raises(DefinitionError, match="Put @tool on top"):
        Toolset.from_module(module)


def test_a_private_toolset_keeps_its_gates():
    module = ModuleType(__name__)
    module.first, module._tools, module.__all__ = first, Toolset([tool(first, approval=True)]), ["first"]
    assert Toolset.from_module(module)["first"].approval is True


def test_encode_refuses_a_key_that_would_change_its_type():
    @tool
    def f(counts: dict[int | str, int]): ...

    with pytest.raises(ValueError, match="would arrive as a string"):
        f.encode(counts={1: 2})


def test_a_single_dispatch_function_gets_its_first_argument_by_position():
    @functools.singledispatch
    def describe(value: int | str):
        return "other"

    describe.register(int, lambda value: "number")
    assert [tool(describe).invoke_sync({"value": value}).text for value in (1, "a")] == ["number", "other"]


SAVED = '''from __future__ import annotations
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from datetime import date

__all__ = ["book"]

def book(day: date, seats: int = 1) -> str:
    """Réserve une table.

    Args:
        day: The day,
            in local time.
        seats (int): Combien de places.

    Returns:
        The booking.
    """
'''


@pytest.mark.parametrize(
    "data",
    [SAVED.replace("\n", "\r\n").encode(), SAVED.replace("    ", "\t").encode(), SAVED.encode("utf-8-sig")],
    ids=["crlf", "tabs", "bom"],
)
def test_a_file_gives_the_same_tool_however_it_was_saved(tmp_path, data):
    (tmp_path / "plain.py").write_bytes(SAVED.encode())
    (tmp_path / "saved.py").write_bytes(data)
    plain, saved = (Toolset.from_module(tmp_path / name)["book"] for name in ("plain.py", "saved.py"))
    assert plain.input_schema["properties"]["day"]["description"] == "The day, in local time."
    assert saved.input_schema == plain.input_schema
    # From Python 3.13, the compiler has already turned each tab of a docstring into eight spaces.
    wide = " " * (8 if sys.version_info >= (3, 13) and b"\t" in data else 4)
    assert saved.description == plain.description.replace("    ", wide)
