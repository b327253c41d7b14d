"""The functions that are called, and their arguments."""

import json
from typing import Any

from pydantic import BaseModel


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


def order(number: int, **changes: Any) -> dict[str, Any]:
    place = {"city": "Leeds", "postcode": f"LS{number % 29}"}
    fields = {"id": number, "sku": f"SKU-{number}", "price": number % 500 + 0.25, "tags": ["new", "boxed"]}
    return {**fields, "place": place, "note": "Leave at the door", **changes}


def orders(count: int, **changes: Any) -> str:
    """The arguments of `load`."""
    return json.dumps({"orders": [order(number, **changes) for number in range(count)]})


SEARCH, FOUND = '{"query": "red shoes", "limit": 5}', "5 of red shoes"
ROWS, LOADED = orders(1000), "1000 to Leeds"
