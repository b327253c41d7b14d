"""A tool that is over a provider's limit goes out non-strict, with a note, and still works."""

import functools
from typing import Literal

import pytest
from pydantic import create_model

from dialects import provider_rules
from dialects.trips import Probe
from toolcast import Toolset, tool
from toolcast.dialects import ANTHROPIC_STRICT, OPENAI_STRICT


def nested(levels):
    return functools.reduce(lambda inner, _: tuple[inner], range(levels - 1), int)


def wide(count, hint, default=...):
    return create_model("Wide", **{f"f{at}": (hint, default) for at in range(count)})


def words(count, length=1):
    return Literal[tuple(str(at).zfill(length) for at in range(count))]


@pytest.mark.parametrize(
    ("dialect", "make", "most", "what"),
    [
        (OPENAI_STRICT, nested, 10, "levels"),
        (OPENAI_STRICT, words, 1000, "enum values"),
        (OPENAI_STRICT, lambda count: words(count, 100), 250, "characters of a long enum"),
        (OPENAI_STRICT, lambda length: Literal["a" * (length - 1)], 120_000, "characters"),
        (OPENAI_STRICT, lambda count: tuple[(int,) * (count - 1)], 5000, "properties"),
        (ANTHROPIC_STRICT, lambda count: wide(count, int, 0), 24, "optional parameters"),
        (ANTHROPIC_STRICT, lambda count: wide(count, int | None), 16, "union parameters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit(dialect, make, most, what):
    def rewritten(size):
        def take(x): ...

        take.__annotations__ = {"x": make(size)}
        return tool(take).in_dialect(dialect)

    assert rewritten(most).strict
    over = rewritten(most + 1)
    assert not over.strict
    assert over.notes[0].startswith(f"(root): sent non-strict: {what} come to")


def test_a_tool_over_a_limit_still_tells_members_apart():
    probe = Probe(tuple[words(1001), list[int] | set[int]], OPENAI_STRICT)
    assert not probe.tool.strict
    probe.assert_delivers(("7", {1}))


def plain(a: int) -> int:
    return a


def paged(a: int = 0, b: int = 0, c: int = 0, d: int = 0, e: int = 0) -> int:
    return a


def test_anthropic_counts_tools_across_the_request():
    tools = Toolset([tool(plain, name=f"t{at}") for at in range(22)])
    assert [each.strict for each in tools.in_dialect(ANTHROPIC_STRICT).values()] == [True] * 20 + [False] * 2
    assert all(each.strict for each in tools.in_dialect(OPENAI_STRICT).values())


def test_a_later_tool_that_fits_is_strict_again():
    tools = Toolset([*(tool(paged, name=f"t{at}") for at in range(5)), plain]).in_dialect(ANTHROPIC_STRICT)
    assert [each.strict for each in tools.values()] == [True, True, True, True, False, True]
    assert "optional parameters come to 25 in one request" in tools["t4"].notes[0]
    assert tools.invoke_sync("t4", {"a": 3}).value == 3
    provider_rules.check_anthropic_request([each.input_schema for each in tools.values() if each.strict])
