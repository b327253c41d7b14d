"""Does a provider take our schemas and results, and can its model fill the arguments?"""

import base64
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from live.conversations import CONVERSATIONS
from toolcast import Image, Injected

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)
PROMPT = (
    "Book one delivery on 2031-05-04 of 3 of the item `bolt` and 2 of the item `nut`, to grid position 4, 7, "
    "insured for 19.99, in one box labelled `outer` that holds one empty box labelled `inner`. "
    "Leave the speed at its default. Then say done."
)


@dataclass
class Box:
    label: str
    holds: list["Box"]


EXPECTED = (
    {"bolt": 3, "nut": 2},
    (4, 7),
    date(2031, 5, 4),
    Decimal("19.99"),
    Box("outer", [Box("inner", [])]),
    "normal",
)


def book_delivery(
    booked: Injected[list],
    items: dict[str, Annotated[int, Field(ge=1)]],
    position: tuple[int, int],
    day: date,
    insured: Decimal,
    box: Box,
    speed: Literal["normal", "express"] = "normal",
):
    """Book a delivery, and get its label.

    Args:
        items: How many of each item.
    """
    booked.append((items, position, day, insured, box, speed))
    return ["Booked.", Image(PIXEL, "image/png")]


def check(provider, model, base_url=None, **options):
    """Run a loop of at most four requests."""
    booked = []
    CONVERSATIONS[provider](model, PROMPT, base_url).run([book_delivery], {"booked": booked}, 4, **options)
    assert booked == [EXPECTED]


def variants(provider):
    """The settings of `export` that give different schemas."""
    from toolcast.dialects import GEMINI, GEMINI_OPENAPI

    if provider == "gemini":
        return [{"dialect": GEMINI}, {"dialect": GEMINI_OPENAPI}]
    return [{"strict": False}, {"strict": True}]
