"""A dialect without `$ref` writes a type out at each use, which must not grow without limit."""

import json

import pytest
from pydantic import create_model

from toolcast import dialects, tool


@pytest.mark.parametrize("dialect", [dialects.LOCAL, dialects.GEMINI_OPENAPI], ids=repr)
def test_types_that_use_each_other_twice_stay_small_and_arrive(dialect):
    levels = [create_model("Level0", size=(int, 0))]
    for depth in range(1, 16):
        below = (levels[-1] | None, None)
        levels.append(create_model(f"Level{depth}", left=below, right=below))
    received = []

    def plant(tree: levels[-1]):
        received.append(tree)

    tree = levels[0](size=7)
    for level in levels[1:]:
        tree = level(right=tree)
    made = tool(plant).in_dialect(dialect)
    assert len(json.dumps(made.input_schema)) < 300_000
    assert not made.invoke_sync(made.encode(tree=tree)).is_error
    assert received == [tree]
