"""The half of the tasks on which schemas and error wording may be improved. It has a tool for each of ten shapes."""
# ruff: noqa: E501

import enum
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from benchmarks.right_calls.tasks import task


def search_books(author: str, limit: int = 10, in_stock: bool = False):
    """Search the catalogue by author.

    Args:
        author: The author's surname.
        limit: How many books to return.
        in_stock: Only books that are in stock.
    """


class Priority(enum.Enum):
    LOW = "low"
    NORMAL = "normal"
    URGENT = "urgent"


def open_ticket(customer: str, team: Literal["billing", "shipping", "it"], priority: Priority):
    """Open a support ticket.

    Args:
        customer: The customer's first name.
        team: The team that handles it.
        priority: How soon it must be handled.
    """


def book_room(guest: str, arrival: date, nights: int):
    """Book a hotel room.

    Args:
        guest: The guest's first name.
        arrival: The day of arrival.
        nights: How many nights.
    """


def track_order(order_id: Annotated[str, Field(pattern=r"^ORD-\d{4}$")]):
    """Find where an order is.

    Args:
        order_id: The order's id.
    """


def set_volume(room: str, level: Annotated[float, Field(ge=0, le=1)]):
    """Set a speaker's volume.

    Args:
        room: The room that the speaker is in.
        level: The volume.
    """


class Address(BaseModel):
    street: str
    city: str
    postcode: str


def ship_parcel(recipient: str, address: Address):
    """Send a parcel.

    Args:
        recipient: The recipient's first name.
        address: Where it goes.
    """


class Line(BaseModel):
    sku: str
    quantity: Annotated[int, Field(ge=1)]


def place_order(lines: list[Line]):
    """Order products.

    Args:
        lines: What to order.
    """


def record_scores(scores: dict[str, int]):
    """Record the result of a game.

    Args:
        scores: Each player's points.
    """


class Email(BaseModel):
    kind: Literal["email"]
    address: str


class Sms(BaseModel):
    kind: Literal["sms"]
    number: str


def send_code(code: str, channel: Annotated[Email | Sms, Field(discriminator="kind")]):
    """Send a login code.

    Args:
        code: The code.
        channel: How to send it.
    """


def price_seat(seat: tuple[int, int], price: Decimal):
    """Set the price of a seat.

    Args:
        seat: The row and the column.
        price: In euros.
    """


# fmt: off
TASKS = [
    task(search_books, "Find 3 books by Austen.", author="Austen", limit=3),
    task(search_books, "Which books by Tolkien are in stock?", author="Tolkien", in_stock=True),
    task(search_books, "Search for five Orwell books, only ones in stock.", author="Orwell", limit=5, in_stock=True),
    task(open_ticket, "Open an urgent billing ticket for Mia.", customer="Mia", team="billing", priority=Priority.URGENT),
    task(open_ticket, "Tom's parcel is lost. Open a ticket, at the lowest priority.", customer="Tom", team="shipping", priority=Priority.LOW),
    task(open_ticket, "Open a ticket with IT for Ines, at the highest priority.", customer="Ines", team="it", priority=Priority.URGENT),
    task(book_room, "Book a room for Lena from 2031-03-14, for 2 nights.", guest="Lena", arrival=date(2031, 3, 14), nights=2),
    task(book_room, "Book Omar a room for four nights, arriving on 21 June 2031.", guest="Omar", arrival=date(2031, 6, 21), nights=4),
    task(book_room, "Kai arrives on 12/25/2031 and stays one night. Book a room.", guest="Kai", arrival=date(2031, 12, 25), nights=1),
    task(track_order, "Where is order ORD-4471?", order_id="ORD-4471"),
    task(track_order, "Track order number 9032.", order_id="ORD-9032"),
    task(track_order, "Track my order, it is ord 1288.", order_id="ORD-1288"),
    task(set_volume, "Set the volume in the kitchen to 0.4.", room="kitchen", level=0.4),
    task(set_volume, "Set the office speaker to 70 percent.", room="office", level=0.7),
    task(set_volume, "Turn the garage speaker to the maximum volume.", room="garage", level=1),
    task(ship_parcel, "Send a parcel to Ana at 4 Mill Lane, Leeds, postcode LS1 4AB.", recipient="Ana", address=Address(street="4 Mill Lane", city="Leeds", postcode="LS1 4AB")),
    task(ship_parcel, "Ship to Ben: 18 Oak Road, Austin, 73301.", recipient="Ben", address=Address(street="18 Oak Road", city="Austin", postcode="73301")),
    task(ship_parcel, "Eva lives in Berlin, postcode 10115, at Torstrasse 9. Send her a parcel.", recipient="Eva", address=Address(street="Torstrasse 9", city="Berlin", postcode="10115")),
    task(place_order, "Order 3 of product T1.", lines=[Line(sku="T1", quantity=3)]),
    task(place_order, "Order 2 of A7 and 5 of B2.", lines=[Line(sku="A7", quantity=2), Line(sku="B2", quantity=5)]),
    task(place_order, "I need one K9 and a dozen M4. Order them.", lines=[Line(sku="K9", quantity=1), Line(sku="M4", quantity=12)]),
    task(record_scores, "Record the game: Ann 12, Bob 9.", scores={"Ann": 12, "Bob": 9}),
    task(record_scores, "Record that Zoe scored 40 points.", scores={"Zoe": 40}),
    task(record_scores, "Record the scores: Li and Max got 7 each, and Noor got 3.", scores={"Li": 7, "Max": 7, "Noor": 3}),
    task(send_code, "Email the code X81 to kim@example.com.", code="X81", channel=Email(kind="email", address="kim@example.com")),
    task(send_code, "Send the code Q55 by SMS to 5550142.", code="Q55", channel=Sms(kind="sms", number="5550142")),
    task(send_code, "Text the login code 7730 to the phone 5550199.", code="7730", channel=Sms(kind="sms", number="5550199")),
    task(price_seat, "Price the seat in row 3, column 8 at 19.50 euros.", seat=(3, 8), price=Decimal("19.50")),
    task(price_seat, "Make seat (12, 1) cost 7 euros.", seat=(12, 1), price=Decimal(7)),
    task(price_seat, "Charge €42.25 for the seat in column 5 of row 2.", seat=(2, 5), price=Decimal("42.25")),
]
# fmt: on
