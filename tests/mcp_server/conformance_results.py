"""Tools whose results are valid in Python, and that a client with other rules could refuse."""

from datetime import datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv6Address
from pathlib import Path
from typing import Annotated

from pydantic import AnyUrl, BaseModel, Field

from toolcast import Result, Tool, Toolset, tool


class Node(BaseModel):
    at: datetime
    below: list["Node"] = []


def returning(name, hint, value, **options):
    def get():
        return value

    get.__annotations__["return"] = hint
    return tool(get, name=name, **options)


def matching(pattern):
    return Annotated[str, Field(pattern=pattern)]


def described(name, schema, value):
    return Tool.from_schema(lambda _: value, name=name, input_schema={"type": "object"}, output_schema=schema)


async def redact(call, proceed):
    return Result("Withheld.", value=(await proceed()).value)


NAIVE = datetime(2030, 1, 2, 9, 30)
TREE = Node(at=NAIVE, below=[Node(at=NAIVE)] * 50)
tools = [
    returning("naive_datetime", datetime, NAIVE),
    returning("naive_time", time, time(9, 30)),
    returning("fractional_duration", timedelta, timedelta(seconds=1.5)),
    returning("negative_duration", timedelta, timedelta(days=-400)),
    returning("url", AnyUrl, AnyUrl("https://example.com/a|b")),
    returning("scoped_address", IPv6Address, IPv6Address("fe80::1%eth0")),
    returning("path", Path, Path("a b")),
    returning("decimal", Decimal, Decimal("1E+3")),
    returning("cents", Annotated[float, Field(multiple_of=0.01)], 0.07),
    returning("escaped_hyphen", list[matching(r"^\d{3}\-\d{4}$")], ["555-1234"]),
    returning("named_group", list[matching(r"(?i)^(?P<code>ab)$")], ["AB"]),
    returning("accented_word", list[matching(r"^\w+$")], ["José"]),
    returning("keys_by_pattern", dict[matching(r"^a\-"), int], {"a-1": 1}),
    returning("keys_by_time", dict[datetime, int], {NAIVE: 1}),
    returning("pair", tuple[str, int], ("a", 1)),
    returning("tree", Node, TREE),
    described(
        "row", {"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "integer"}}, ["a", 1]
    ),
    returning("cut_tree", Node, TREE, max_result_chars=300),
    returning("cut_list", list[int], [*range(999)], max_result_chars=300),
    Toolset([returning("redacted", dict[str, int], {"pin": 1234})], middleware=[redact]),
]
