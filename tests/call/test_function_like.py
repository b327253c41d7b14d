import inspect
import typing

import pytest

from toolcast import Tool, tool


@tool
async def double(n: int = 2) -> int:
    """Double it."""
    return n * 2


def test_a_tool_looks_like_its_function():
    assert (double.__name__, double.__doc__, double.__module__) == ("double", "Double it.", __name__)
    assert inspect.signature(double) == inspect.signature(double.fn)
    assert typing.get_type_hints(double) == {"n": int, "return": int}
    assert inspect.iscoroutinefunction(double)
    assert "options" in inspect.signature(Tool).parameters


def test_a_tool_is_immutable():
    with pytest.raises(AttributeError, match="immutable"):
        double.name = "other"
    double.input_schema["properties"].clear()
    assert list(double.input_schema["properties"]) == ["n"]
