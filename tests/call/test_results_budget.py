"""`max_result_chars` cuts at a whole item or line, and says so."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcast import File, Image, Result, Toolset, tool

PNG = Image(b"\x89PNG", "image/png")
ROWS = [{"id": number, "tags": ["a", "]"]} for number in range(500)]


def cut(value, limit):
    return tool(lambda: value, name="f", max_result_chars=limit).invoke_sync()


def parts(result):
    kept, _, notice = result.text.rpartition("\n")
    return kept, notice


def test_an_array_keeps_whole_items():
    result = cut(ROWS, 300)
    kept, notice = parts(result)
    assert json.loads(kept) == ROWS[:8]
    assert notice == "[Cut: 8 of 500 items, 13891 characters in all. Narrow the call.]"
    assert (result.is_cut, result.is_error, result.value) == (True, False, ROWS)


@pytest.mark.parametrize("write", [lambda value: value, lambda value: json.dumps(value, indent=1)])
def test_an_array_inside_an_object_keeps_whole_items_and_its_neighbours(write):
    kept, notice = parts(cut(write({"data": {"rows": ROWS, "more": ROWS}, "next": "abc"}), 900))
    shown = json.loads(kept)
    assert shown["next"] == "abc"
    for rows in shown["data"].values():
        assert rows == ROWS[: len(rows)] != []
    assert "of 500 items" in notice


def test_a_large_mapping_keeps_whole_entries():
    prices = {f"sku{number}": [number] for number in range(500)}
    kept, notice = parts(cut(prices, 200))
    assert list(json.loads(kept).items()) == list(prices.items())[:11]
    assert "11 of 500 keys" in notice


def test_a_long_string_inside_json_is_cut_at_a_line():
    kept, _ = parts(cut([{"path": "a.txt", "text": 'say "hi"\n' * 500}], 200))
    [shown] = json.loads(kept)
    assert shown["path"] == "a.txt"
    assert set(shown["text"].splitlines()) == {'say "hi"', "…"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_text_keeps_whole_lines(line_end):
    lines = [f"line {number}" for number in range(100)]
    kept, notice = parts(cut(line_end.join(lines), 150))
    shown = kept.split(line_end)
    assert shown == lines[: len(shown)]
    assert f"{len(shown)} of 100 lines" in notice


def test_one_long_line_is_cut_at_a_word():
    kept, _ = parts(cut("Title\n" + "word " * 100, 150))
    assert set(kept.split()) == {"Title", "word"}


def test_media_are_kept_and_a_file_that_becomes_text_counts():
    result = cut(["x\n" * 500, PNG, "A caption."], 200)
    assert result.content[1:3] == [PNG, "A caption."]
    assert len(result.text) <= 200

    table = File(b"a,b\n" * 500, "text/csv", "t.csv")
    result = cut(table, 200)
    assert (result.content_for({"text/csv"}), result.is_cut) == ([table], False)
    assert len(result.text_only()) <= 200
    assert "Narrow the call" in result.text_only()


def test_an_error_is_cut_and_stays_an_error():
    result = cut(Result("no\n" * 500, is_error=True), 100)
    assert (result.is_error, result.is_cut) == (True, True)


def test_what_middleware_returns_is_cut_too():
    async def repeat(call, proceed):
        return Result((await proceed()).text * 500)

    tools = Toolset([tool(lambda: "x\n", name="f")], middleware=[repeat], max_result_chars=100)
    result = tools["f"].invoke_sync()
    assert (result.is_cut, result.is_error, len(result.text) <= 100) == (True, False, True)


TEXTS = st.text('a \n"\\é😀', max_size=150)
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner, max_size=8) | st.dictionaries(st.text("ab", max_size=3), inner, max_size=8),
    max_leaves=15,
)


@given(VALUES, st.integers(1, 400), st.sampled_from(["value", "escaped", "with media"]))
def test_the_limit_always_holds_and_json_stays_json(value, limit, how):
    returned = {"value": value, "escaped": json.dumps(value), "with media": [value, PNG, value]}[how]
    whole, result = cut(returned, 10**6), cut(returned, limit)
    assert 0 < len(result.text) <= limit
    assert len(result.text_only()) <= limit
    assert (PNG in result.content) == (how == "with media")
    if how != "with media":
        assert result.is_cut == (len(whole.text) > limit) == (result.text != whole.text)
        if result.is_cut and isinstance(value, (list, dict)) and (kept := parts(result)[0]):
            assert type(json.loads(kept)) is type(value)


@pytest.mark.parametrize("value", [ROWS, "a line of text\n" * 500], ids=["items", "lines"])
def test_a_second_cut_keeps_whole_items_and_the_first_totals(value):
    assert cut(cut(value, 400).text, 200).text == cut(value, 200).text
