"""Numbers that share one hash would take quadratic time to put in a set or a dict."""

import sys
from uuid import UUID

import pytest

from toolcast import dialects, tool

SHAPES = {
    "set": (set[int], list),
    "keys": (dict[int, int], lambda numbers: dict.fromkeys(map(str, numbers), 0)),
    "uuids": (frozenset[UUID], lambda numbers: [str(UUID(int=number)) for number in numbers]),
}


def counting(hint):
    def count(items: hint) -> int:
        return len(items)

    return tool(count)


@pytest.mark.parametrize(("hint", "written"), SHAPES.values(), ids=SHAPES)
def test_only_numbers_with_one_hash_are_refused(hint, written):
    modulus = sys.hash_info.modulus
    ordinary = written(modulus + n for n in range(15_000))
    assert counting(hint).invoke_sync({"items": ordinary}).text == "15000"
    colliding = written(modulus * n for n in range(15_000))
    assert "the same hash" in counting(hint).invoke_sync({"items": colliding}).text


def test_they_are_refused_in_a_dialect_that_does_not_show_the_set():
    colliding = [sys.hash_info.modulus * n for n in range(15_000)]
    strict = counting(set[int]).in_dialect(dialects.OPENAI_STRICT)
    assert "the same hash" in strict.invoke_sync({"items": colliding}).text
    assert counting(list[int]).invoke_sync({"items": colliding}).text == "15000"
