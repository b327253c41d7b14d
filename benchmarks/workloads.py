"""The functions that are called, with their arguments and right answers."""

import datetime
import enum
import inspect
import json
import time
import uuid
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field
from typing_extensions import TypedDict

from benchmarks.timing import Check
from toolcast import Depends, Tool, Toolset


class Case(NamedTuple):
    """A function, the arguments of a call to it, and the right answer."""

    fn: Callable[..., Any]
    arguments: Any
    expected: Check | str

    @property
    def clock(self) -> Callable[[], float]:
        """CPU time, unless the call waits for a thread."""
        return time.process_time if inspect.iscoroutinefunction(self.fn) else time.perf_counter

    def as_mapping(self) -> "Case":
        return self._replace(arguments=json.loads(self.arguments))


class Place(BaseModel):
    city: str
    postcode: str


class Order(BaseModel):
    id: int
    sku: str
    price: float
    tags: list[str]
    place: Place
    note: str | None = None


async def search(query: str, limit: int = 10, exact: bool = False) -> str:
    """Search the catalogue.

    Args:
        query: What to look for.
        limit: The most results to give.
        exact: Whether to match whole words only.
    """
    return f"{limit} of {query}"


async def load(orders: list[Order]) -> str:
    """Load orders.

    Args:
        orders: The orders to load.
    """
    return f"{len(orders)} to {orders[-1].place.city}"


def search_sync(query: str, limit: int = 10) -> str:
    """Search the catalogue."""
    return f"{limit} of {query}"


async def book(
    guest: uuid.UUID,
    arrival: datetime.date,
    paid_at: datetime.datetime,
    nights: Annotated[int, Field(ge=1, le=30)],
    rate: float,
    room: Literal["single", "double"],
    home: Place,
    extras: list[str] | None = None,
    late: bool = False,
) -> str:
    """Book a room."""
    return f"{nights} nights from {arrival}"


async def total(values: list[float]) -> str:
    """Add numbers up."""
    return str(len(values))


async def save(text: str) -> str:
    """Save a document."""
    return str(len(text))


async def restock(counts: dict[str, int]) -> str:
    """Set the stock of each product."""
    return str(len(counts))


class Count(TypedDict):
    key: str
    value: int


async def restock_pairs(counts: list[Count]) -> str:
    """Set the stock of each product."""
    return await restock({pair["key"]: pair["value"] for pair in counts})


async def find(query: str, brand: str, in_stock: bool = True, limit: int = 10, page: int = 1) -> str:
    """Search one brand's products."""
    return f"{limit} of {query}"


class Contact(BaseModel):
    name: Annotated[str, BeforeValidator(str.strip)]
    age: int
    tags: list[str]


class Grade(enum.IntEnum):
    PASS = 1
    MERIT = 2


class Circle(BaseModel):
    radius: float


class Box(BaseModel):
    width: float
    height: float


async def draw(shapes: list[Circle | Box]) -> str:
    """Draw shapes."""
    return f"{len(shapes)} up to {type(shapes[-1]).__name__}"


def order(number: int, **changes: Any) -> dict[str, Any]:
    place = {"city": "Leeds", "postcode": f"LS{number % 29}"}
    fields = {"id": number, "sku": f"SKU-{number}", "price": number % 500 + 0.25, "tags": ["new", "boxed"]}
    return {**fields, "place": place, "note": "Leave at the door", **changes}


def rows(count: int, **changes: Any) -> Case:
    """A call with this many nested rows."""
    orders = [order(number, **changes) for number in range(count)]
    return Case(load, json.dumps({"orders": orders}), f"{count} to Leeds")


def last_row_changed(count: int, **changes: Any) -> Case:
    orders = [*map(order, range(count - 1)), order(count, **changes)]
    return rows(count)._replace(arguments=json.dumps({"orders": orders}))


def refused(case: Case, word: str = "") -> Case:
    """The same call, where the right answer is an error that holds this word."""
    return case._replace(
        expected=lambda text: text != case.expected and word in text and "internal error" not in text
    )


def floats(count: int) -> Case:
    return Case(total, json.dumps({"values": [number / 7 for number in range(count)]}), str(count))


def document(length: int) -> Case:
    return Case(save, json.dumps({"text": "A café.\n" * (length // 8)}, ensure_ascii=False), str(length))


def stock(count: int) -> Case:
    return Case(
        restock, json.dumps({"counts": {f"SKU-{number}": number for number in range(count)}}), str(count)
    )


def shapes(count: int) -> Case:
    pair = [{"radius": 1.5}, {"width": 2.5, "height": 1}]
    return Case(draw, json.dumps({"shapes": pair * (count // 2)}), f"{count} up to Box")


def counting(hint: Any, value: Any) -> Case:
    """A call with one collection of this type."""

    async def count(items: hint) -> str:
        """Count the items."""
        return str(len(items))

    return Case(count, json.dumps({"items": value}), str(len(value)))


def returning(value: Any, expected: Check | str) -> Case:
    async def fetch() -> Any:
        """Fetch the data."""
        return value

    return Case(fetch, "{}", expected)


def result(count: int, *, models: bool = False, **changes: Any) -> Case:
    """A call that returns this many rows."""
    found = [order(number, **changes) for number in range(count)]
    value = [Order(**row) for row in found] if models else found
    return returning(value, lambda text: text.count("SKU-") == count)


SMALL = Case(search, '{"query": "red shoes", "limit": 5}', "5 of red shoes")
SYNC = SMALL._replace(fn=search_sync)
FIVE = Case(find, '{"query": "red shoes", "brand": "any", "limit": 5}', "5 of red shoes")
INVALID = refused(SMALL._replace(arguments='{"query": "red shoes", "limit": "five"}'))
_BOOKING = {
    "guest": "12345678-1234-5678-1234-567812345678",
    "arrival": "2027-03-01",
    "paid_at": "2027-01-02T09:30:00Z",
    "nights": 3,
    "rate": 89.5,
    "room": "double",
    "home": {"city": "Leeds", "postcode": "LS1"},
    "extras": ["breakfast"],
    "late": True,
}
RICH = Case(book, json.dumps(_BOOKING), "3 nights from 2027-03-01")

_ROWS_IN_A_MEGABYTE = 1_000_000 / len(json.dumps(order(10_000)))


def _rows_in(megabytes: float) -> int:
    return round(megabytes * _ROWS_IN_A_MEGABYTE)


LARGE: dict[str, Callable[[float], Case]] = {
    "valid arguments": lambda megabytes: rows(_rows_in(megabytes)),
    "repaired arguments": lambda megabytes: rows(_rows_in(megabytes), id=5.0),
    "refused arguments": lambda megabytes: refused(rows(_rows_in(megabytes), id=2.5), "orders[0].id"),
    "results": lambda megabytes: result(_rows_in(megabytes), models=True, note=None),
}
"""Calls of about a given number of megabytes. The faulty ones take no shortcut past the repair in Python."""


def with_everything_on(fn: Callable[..., Any]) -> Tool:
    """The `call_tool` of a catalogue in which `fn` is the tool `work`, with a dependency and an observer."""

    async def session() -> AsyncIterator[None]:
        yield

    async def work(db: None = Depends(session), **arguments: Any) -> Any:
        return await fn(**arguments)

    own = inspect.signature(work).parameters["db"].replace(kind=inspect.Parameter.KEYWORD_ONLY)
    work.__signature__ = inspect.Signature([*inspect.signature(fn).parameters.values(), own])  # type: ignore[attr-defined]
    return Toolset([work], observe=id).searchable()["call_tool"]


def wrapped(arguments: str) -> str:
    return f'{{"name": "work", "arguments": {arguments}}}'
