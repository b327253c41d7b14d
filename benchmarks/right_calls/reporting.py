"""The half of the tasks that is reported. It has the same ten shapes, in other tools. Tune nothing on it."""
# ruff: noqa: E501

import enum
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from benchmarks.right_calls.tasks import task


def list_flights(destination: str, passengers: int = 1, direct: bool = False):
    """List flights to a city.

    Args:
        destination: The city.
        passengers: How many people travel.
        direct: Only flights without a stop.
    """


class Size(enum.Enum):
    SMALL = "small"
    MEDIUM = "medium"
    LARGE = "large"


def order_drink(customer: str, drink: Literal["coffee", "tea", "juice"], size: Size):
    """Order a drink.

    Args:
        customer: The customer's first name.
        drink: The kind of drink.
        size: The size of the cup.
    """


def request_leave(employee: str, start: date, days: int):
    """Ask for time off.

    Args:
        employee: The employee's first name.
        start: The first day off.
        days: How many days.
    """


def get_invoice(invoice_id: Annotated[str, Field(pattern=r"^INV-\d{5}$")]):
    """Fetch an invoice.

    Args:
        invoice_id: The invoice's id.
    """


def set_discount(product: str, rate: Annotated[float, Field(ge=0, le=1)]):
    """Put a product on sale.

    Args:
        product: The product's name.
        rate: The discount.
    """


class Car(BaseModel):
    make: str
    colour: str
    plate: str


def register_car(owner: str, car: Car):
    """Register a car for parking.

    Args:
        owner: The owner's first name.
        car: The car.
    """


class Guest(BaseModel):
    name: str
    age: Annotated[int, Field(ge=0)]


def add_guests(guests: list[Guest]):
    """Add people to the guest list.

    Args:
        guests: Who to add.
    """


def update_stock(counts: dict[str, int]):
    """Record a stock count.

    Args:
        counts: How many there are of each item.
    """


class Card(BaseModel):
    kind: Literal["card"]
    last_digits: str


class Voucher(BaseModel):
    kind: Literal["voucher"]
    code: str


def pay_bill(bill: str, method: Annotated[Card | Voucher, Field(discriminator="kind")]):
    """Pay a bill.

    Args:
        bill: The bill's id.
        method: How to pay it.
    """


def sell_print(size: tuple[int, int], price: Decimal):
    """Offer a photo print for sale.

    Args:
        size: The width and the height, in centimetres.
        price: In dollars.
    """


# fmt: off
TASKS = [
    task(list_flights, "List flights to Oslo for 4 passengers.", destination="Oslo", passengers=4),
    task(list_flights, "Which direct flights go to Lima?", destination="Lima", direct=True),
    task(list_flights, "List non-stop flights to Cairo for two people.", destination="Cairo", passengers=2, direct=True),
    task(order_drink, "Order a large tea for Sam.", customer="Sam", drink="tea", size=Size.LARGE),
    task(order_drink, "Rui wants an espresso, in the smallest cup. Order it.", customer="Rui", drink="coffee", size=Size.SMALL),
    task(order_drink, "Order the biggest orange juice for Ada.", customer="Ada", drink="juice", size=Size.LARGE),
    task(request_leave, "Request leave for Nina from 2032-08-02, for 5 days.", employee="Nina", start=date(2032, 8, 2), days=5),
    task(request_leave, "Request three days off for Hugo, starting on 17 April 2032.", employee="Hugo", start=date(2032, 4, 17), days=3),
    task(request_leave, "Ivy is off on 10/31/2032, for one day. Request the leave.", employee="Ivy", start=date(2032, 10, 31), days=1),
    task(get_invoice, "Fetch invoice INV-20417.", invoice_id="INV-20417"),
    task(get_invoice, "Get invoice number 88310.", invoice_id="INV-88310"),
    task(get_invoice, "Fetch my invoice, it is inv 51006.", invoice_id="INV-51006"),
    task(set_discount, "Set the discount on the kettle to 0.15.", product="kettle", rate=0.15),
    task(set_discount, "Take 30 percent off the lamp.", product="lamp", rate=0.3),
    task(set_discount, "Put the sofa on sale at half price.", product="sofa", rate=0.5),
    task(register_car, "Register Joe's car: a red Fiat with the plate AB12CD.", owner="Joe", car=Car(make="Fiat", colour="red", plate="AB12CD")),
    task(register_car, "Register for Uma: Volvo, blue, 774210.", owner="Uma", car=Car(make="Volvo", colour="blue", plate="774210")),
    task(register_car, "The plate of Leo's Honda is ZX9, and it is white. Register it.", owner="Leo", car=Car(make="Honda", colour="white", plate="ZX9")),
    task(add_guests, "Add Pia, aged 34, to the guest list.", guests=[Guest(name="Pia", age=34)]),
    task(add_guests, "Add Dan (41) and Amy (8) as guests.", guests=[Guest(name="Dan", age=41), Guest(name="Amy", age=8)]),
    task(add_guests, "Add the twins Jo and Mo, who are six, to the guests.", guests=[Guest(name="Jo", age=6), Guest(name="Mo", age=6)]),
    task(update_stock, "Record the count: bolts 30, nuts 45.", counts={"bolts": 30, "nuts": 45}),
    task(update_stock, "Record that there are 6 hammers.", counts={"hammers": 6}),
    task(update_stock, "Record the stock: 2 each of saws and drills, and 90 nails.", counts={"saws": 2, "drills": 2, "nails": 90}),
    task(pay_bill, "Pay bill B7 with the voucher SPRING5.", bill="B7", method=Voucher(kind="voucher", code="SPRING5")),
    task(pay_bill, "Pay bill C31 by card; its last digits are 4242.", bill="C31", method=Card(kind="card", last_digits="4242")),
    task(pay_bill, "Put bill 6604 on my Visa that ends in 1881.", bill="6604", method=Card(kind="card", last_digits="1881")),
    task(sell_print, "Sell a print 30 cm wide and 20 cm high for 12.50 dollars.", size=(30, 20), price=Decimal("12.50")),
    task(sell_print, "Offer a 10x15 print for 4 dollars.", size=(10, 15), price=Decimal(4)),
    task(sell_print, "Ask $59.99 for a print with height 70 and width 50.", size=(50, 70), price=Decimal("59.99")),
]
# fmt: on
