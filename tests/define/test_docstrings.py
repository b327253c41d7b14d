"""Each parameter gets its text however people lay it out, and no other prose is lost."""

import dataclasses
import sys
from typing import Annotated

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from define.checks import properties, texts
from toolcast import Context, tool
from toolcast._introspect.docstrings import read_docstring

NAMES = ("city", "days")
BOTH = {"city": "The city to look up.", "days": "How many."}

LAYOUTS = [
    "Args:\n    city: The city to look up.\n    days: How many.",
    "Args:\n\n    city: The city to look up.\n\n    days: How many.",
    "args:\n  city:The city to look up.\n  days:How many.",
    "ARGUMENTS :\n\tcity: The city\n\t\tto look up.\n\tdays: How many.",
    "Parameters:\n- city: The city\n  to look up.\n- days: How many.",
    "Args:\ncity: The city\nto look up.\ndays: How many.",
    "Args:\n    city: The city\n    to look up.\n    days: How many.",
    "Args:\n    city: The city to look up.\n      days: How many.",
    "Args:\n      city: The city to look up.\n    days: How many.",
    "Args: city: The city to look up.\n    days: How many.",
    "Args:\n    city:\n        The city to look up.\n    days: int\n        How many.",
    "Args:\n    city (str) : The city to look up.\n    days (int, optional): How many.",
    "Args:\n    city (Literal['a',\n        'b']): The city to look up.\n    days (dict[str, (int)]): How many.",
    "Args:\n    city (str: The city to look up.\n    days: (int): How many.",
    "Args:\n    city:\n        (Literal['a',\n        'b']): The city to look up.\n    days: How many.",
    "Args:\n    city (str) The city to look up.\n    days (int), optional: How many.",
    "Args:\n    city - The city to look up.\n    days -- How many.",
    "Args:\n    city    The city to look up.\n    days=3: How many.",
    "Args:\n    City: The city to look up.\n    old_name: Gone.\n    days: How many.",
    "Args：\n    city：The city to look up.\n    days（int）：How many.",
    "参数:\n    city: The city to look up.\n    days: How many.",
    "Inputs:\n    1. city: The city to look up.\n    2. days: How many.",
    "## Parameters\n* `city`: The city to look up.\n* **days** (int): How many.",
    "**Args:**\n    city: The city to look up.\n\nKeyword Args:\n    days: How many.",
    "Parameters\n----------\ncity : str\n    The city to look up.\ndays : int or None, optional\n    How many.",
    "Parameters\n----------\ncity: The city\n    to look up.\ndays\n    How many.",
    ":param city: The city\n    to look up.\n:type city: str\n:param dict[str, int] days: How many.",
    "@param city The city to look up.\n@param days: How many.",
    "Args:\r\n    city: The city to look up.\r\n    days: How many.",
]
TAILS = [
    "",
    "Returns:\n    city: Its name.",
    "Raises:\n    An error if the city is unknown: try again.",
    "Note: city names are in English.",
    "Examples:\n    >>> weather('Oslo')\n\n    parameters:\n      city: Oslo",
    "Returns\n-------\nstr\n    The forecast.",
    "Use it sparingly.\nlimit: ten calls.",
    "hint: ask first.",
    ":returns: The forecast.",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    for head in ("", "Get the weather.\n", "Get the weather.\n\n"):
        for tail in TAILS:
            if tail.startswith("hint") and "-----" in layout:
                continue  # In NumPy style that is an entry.
            text = f"{head}{layout}\n\n{tail}"
            for written in (text, "\n    " + text.replace("\n", "\n    "), text.replace("\n", "\n    ")):
                description, parameters = read_docstring(written, NAMES)
                assert {name: parameters.get(name) for name in NAMES} == BOTH, written
                assert description.split() == f"{head} {tail}".split(), written


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("city: See https://example.com: a site.", "See https://example.com: a site."),
        ("city: Where.\n    Default: Oslo.", "Where. Default: Oslo."),
        ("city: Where.\n    default: Oslo.", "Where. default: Oslo."),
        ("city: Where.\n        Note: in English.", "Where. Note: in English."),
        ("city: One of:\n        - days: a town\n        - b", "One of:\n- days: a town\n- b"),
        ("city: Keys:\n        days: a key.\n    days: Real.", "Keys: days: a key."),
        ("city: Where.\n\n        More.", "Where.\n\nMore."),
        ("city, days: Both.", "Both."),
        ("days / city: Both.", "Both."),
        ("city: Optional\n        name.", "Optional name."),
    ],
)
def test_the_text_of_one_entry(entry, text):
    description, parameters = read_docstring(f"Top.\n\nArgs:\n    {entry}", NAMES)
    assert (description, parameters["city"]) == ("Top.", text)


@pytest.mark.parametrize("name", ["args", "notes", "returns", "example", "options", "parameters", "kwargs"])
def test_a_parameter_named_like_a_header(name):
    text = f"Top.\n\nArgs:\n    a: A.\n    {name}:\n        Text.\n\nReturns:\n    It."
    assert read_docstring(text, ("a", name)) == ("Top.\n\nReturns:\n    It.", {"a": "A.", name: "Text."})


def test_a_header_after_the_summary_on_one_line():
    assert read_docstring("Top. Args:\n    city: Where.", NAMES) == ("Top.", {"city": "Where."})


def test_entries_under_no_header_are_read_and_kept():
    text = "Top.\n\ncity: The city\nto look up.\ndays: How many."
    assert read_docstring(text, NAMES) == (text, BOTH)


@pytest.mark.parametrize(
    "text",
    [
        "Top.\n\nArgs:",
        "Top.\n\nArgs: whatever you like, in any order.",
        "Top.\n\nOptions:\n    fast: Skip the checks.",
        "Top.\n\n```\nparameters:\n  other: 1\n```",
        "Top.\n\nReturns:\n    A dict of\n    args:\n        other: 1",
        "Top.\n\nAttributes:\n    city: Kept, since this is no class.",
    ],
)
def test_what_only_looks_like_a_section_stays(text):
    assert read_docstring(text, NAMES) == (text, {})


def test_a_context_parameters_entry_is_dropped():
    def f(ctx: Context, city: str):
        """Top.

        Args:
            ctx: Private.
            city: Where.
        """

    assert (tool(f).description, texts(f)) == ("Top.", {"city": "Where."})


def test_the_attributes_of_a_class_describe_its_fields():
    @dataclasses.dataclass
    class Plain:
        """A place.

        Attributes:
            city: Where.
            days: Loses.
        """

        city: str
        days: Annotated[int, "Wins."]

    class Model(BaseModel):
        __doc__ = Plain.__doc__
        city: str
        days: int = Field(description="Wins.")

    def f(a: Plain, b: Model): ...

    for schema in properties(f).values():
        assert schema["description"] == "A place."
        assert [field["description"] for field in schema["properties"].values()] == ["Where.", "Wins."]


PIECES = [
    *"\n\n\n\t :：()[]-*`#,.@\\\r\f\0",
    *("    ", "Args:", "Parameters", "---", "city", "days", ":param ", "Returns:", "```", "Options:", "x"),
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(), st.booleans())
@example(" \n ", False)
def test_no_text_makes_it_raise(text, of_class):
    description, parameters = read_docstring(text, NAMES, of_class=of_class)
    assert all(word in text for word in " ".join([description, *parameters.values()]).split())


words = st.lists(
    st.sampled_from(["Sun", "city", "days", "(a", "b)", "it:", "-", "大阪", "1.", "`x`"]), min_size=1
)
lines = st.tuples(st.sampled_from(["", "  ", "\t"]), words.map(" ".join)).map("".join)
blocks = st.tuples(
    st.sampled_from(["Plain", "Returns:", "Note:", "Examples:", "Odd Heading:", "Notes\n-----"]),
    st.lists(lines, max_size=3),
).map(lambda block: "\n".join([f"{block[0]}{' words.' * (block[0] == 'Plain')}", *block[1]]))


@settings(max_examples=300)
@given(st.lists(blocks, max_size=2), st.sampled_from(LAYOUTS), st.lists(blocks, max_size=3))
def test_no_prose_around_a_section_is_lost(before, layout, after):
    description, parameters = read_docstring("\n\n".join(["Top.", *before, layout, *after]), NAMES)
    assert description.split() == " ".join(["Top.", *before, *after]).split()
    assert {name: parameters[name] for name in NAMES} == BOTH


@pytest.mark.parametrize(
    "piece",
    ["Args:\n", " Args\n", "  city (\n", "    days: x\n", ":param a\n", "\n", "a: b\n", "Options:\n x: y\n"],
)
def test_the_work_grows_linearly(piece):
    def steps(count):
        events = []
        sys.setprofile(lambda *event: events.append(None))
        try:
            read_docstring("Top.\nArgs:\n  city: x\n" + piece * count + "  days: y", NAMES)
        finally:
            sys.setprofile(None)
        return len(events)

    assert steps(800) < 2.2 * steps(400)
