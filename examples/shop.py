"""A shop on SQLite, as one toolset. No agent framework is imported here."""

import csv
import io
import sqlite3
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from toolcast import Context, Depends, File, Image, Injected, ToolError, Toolset, tool

Category = Literal["tea", "coffee", "gear"]
Status = Literal["open", "shipped", "cancelled"]

SEED = """
CREATE TABLE products (sku TEXT PRIMARY KEY, name TEXT, category TEXT, cents INT, stock INT CHECK (stock >= 0));
CREATE TABLE orders (id TEXT PRIMARY KEY, customer TEXT, placed TEXT, status TEXT, refunded INT DEFAULT 0);
CREATE TABLE lines (order_id TEXT, sku TEXT, quantity INT, cents INT);
INSERT INTO products VALUES
    ('T1', 'Sencha, 100 g', 'tea', 1250, 40), ('T2', 'Assam, 250 g', 'tea', 900, 25),
    ('C1', 'Espresso beans, 1 kg', 'coffee', 2400, 12), ('G1', 'Glass teapot', 'gear', 3500, 3);
INSERT INTO orders (id, customer, placed, status) VALUES
    ('A17', 'customer-1', '2026-11-03', 'shipped'), ('A18', 'customer-2', '2026-11-20', 'shipped'),
    ('A19', 'customer-1', '2026-12-14', 'open');
INSERT INTO lines VALUES ('A17', 'T1', 2, 1250), ('A17', 'G1', 1, 3500), ('A18', 'C1', 1, 2400), ('A19', 'T2', 3, 900);
"""


def new_database() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="shop-")
    with closing(sqlite3.connect(Path(folder.name, "shop.db"))) as db:
        db.executescript(f"BEGIN; {SEED} COMMIT;")
    return folder


@dataclass
class Shop:
    """The deps: where the database is, and who is asking. The model can neither see nor set either."""

    customer: str = "customer-1"
    folder: tempfile.TemporaryDirectory[str] = field(default_factory=new_database)


def transaction(ctx: Shop) -> Iterator[sqlite3.Connection]:
    """One for each call: committed if the tool returns, and rolled back if it raises."""
    with closing(sqlite3.connect(Path(ctx.folder.name, "shop.db"))) as db, db:
        db.execute("BEGIN IMMEDIATE")  # So that two refunds cannot both see the same amount left.
        yield db


Database = Annotated[sqlite3.Connection, Depends(transaction)]
Customer = Injected[str]


def rows(db: sqlite3.Connection, query: str, *values: Any) -> list[Any]:
    return db.execute(query, values).fetchall()


class Product(BaseModel):
    sku: str
    name: str
    price: Decimal
    stock: int


class Line(BaseModel):
    """One product in an order.

    Attributes:
        sku: The product's code, such as T1.
        quantity: How many.
    """

    sku: str
    quantity: int = Field(1, ge=1, le=99)


class Order(BaseModel):
    id: str
    placed: date
    status: Status
    lines: list[Line]
    total: Decimal
    refunded: Decimal


def money(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


@tool(read_only=True)
def who_am_i(customer: Customer) -> str:
    """Say which customer is signed in."""
    return customer


@tool(read_only=True)
def search_products(
    db: Database, text: str = "", category: Category | None = None, max_price: Decimal | None = None
) -> list[Product]:
    """Search the catalogue.

    Args:
        text: A part of the product's name.
        category: Only this kind of product.
        max_price: The highest price, in euros.
    """
    matches = rows(
        db,
        "SELECT sku, name, cents, stock FROM products"
        " WHERE instr(lower(name), lower(?)) AND category = coalesce(?, category) ORDER BY sku",
        text,
        category,
    )
    found = [
        Product(sku=sku, name=name, price=money(cents), stock=stock) for sku, name, cents, stock in matches
    ]
    return [product for product in found if max_price is None or product.price <= max_price]


@tool(read_only=True)
def lookup_order(db: Database, customer: Customer, order_id: str) -> Order:
    """Look up one of the customer's orders.

    Args:
        order_id: The order's id, such as A17.
    """
    query = "SELECT placed, status, refunded FROM orders WHERE id = ? AND customer = ?"
    if not (found := rows(db, query, order_id, customer)):
        raise ToolError(f"This customer has no order {order_id}.")
    placed, status, refunded = found[0]
    lines = rows(db, "SELECT sku, quantity, cents FROM lines WHERE order_id = ?", order_id)
    return Order(
        id=order_id,
        placed=placed,
        status=status,
        lines=[Line(sku=sku, quantity=quantity) for sku, quantity, _ in lines],
        total=money(sum(quantity * cents for _, quantity, cents in lines)),
        refunded=money(refunded),
    )


@tool(read_only=True)
def search_orders(
    db: Database,
    customer: Customer,
    since: date | None = None,
    until: date | None = None,
    status: set[Status] | None = None,
    limit: Annotated[int, Field(ge=1, le=1000)] = 20,
) -> list[Order]:
    """List the customer's orders, the newest first.

    Args:
        since: The first day to include.
        until: The last day to include.
        status: Only orders in one of these states.
        limit: The most orders to return.
    """
    query = "SELECT id, status FROM orders WHERE customer = ? AND placed BETWEEN ? AND ? ORDER BY placed DESC"
    matches = rows(db, query, customer, (since or date.min).isoformat(), (until or date.max).isoformat())
    ids = [order_id for order_id, state in matches if not status or state in status]
    return [lookup_order(db, customer, order_id) for order_id in ids[:limit]]


@tool(destructive=False)
def place_order(db: Database, customer: Customer, lines: Annotated[list[Line], Field(min_length=1)]) -> Order:
    """Order products. Either every line is ordered, or none.

    Args:
        lines: What to order.
    """
    order_id = f"A{17 + rows(db, 'SELECT count(*) FROM orders')[0][0]}"
    for line in lines:
        query = "UPDATE products SET stock = stock - ? WHERE sku = ? AND stock >= ? RETURNING cents"
        if not (price := rows(db, query, line.quantity, line.sku, line.quantity)):
            raise ToolError(f"We do not have {line.quantity} of {line.sku}. Nothing was ordered.")
        rows(db, "INSERT INTO lines VALUES (?, ?, ?, ?)", order_id, line.sku, line.quantity, price[0][0])
    rows(db, "INSERT INTO orders VALUES (?, ?, date('now'), 'open', 0)", order_id, customer)
    return lookup_order(db, customer, order_id)


@tool(destructive=True, idempotent=True)
def cancel_order(db: Database, customer: Customer, order_id: str) -> str:
    """Cancel an order that has not shipped.

    Args:
        order_id: The order's id.
    """
    order = lookup_order(db, customer, order_id)
    if order.status == "shipped":
        raise ToolError(f"{order_id} has shipped. Offer a refund instead.")
    for line in order.lines if order.status == "open" else ():
        rows(db, "UPDATE products SET stock = stock + ? WHERE sku = ?", line.quantity, line.sku)
    rows(db, "UPDATE orders SET status = 'cancelled' WHERE id = ?", order_id)
    return f"{order_id} is cancelled."


@tool(approval=lambda call: call.arguments["amount"] > 20, destructive=True, timeout=10)
def refund(
    db: Database, customer: Customer, order_id: str, amount: Annotated[Decimal, Field(gt=0, decimal_places=2)]
) -> str:
    """Refund part of an order. More than 20 euros needs approval.

    Args:
        order_id: The order's id.
        amount: In euros.
    """
    order = lookup_order(db, customer, order_id)
    if amount > (left := order.total - order.refunded):
        raise ToolError(f"Only {left} of {order_id} can still be refunded.")
    rows(db, "UPDATE orders SET refunded = refunded + ? WHERE id = ?", int(amount * 100), order_id)
    return f"Refunded {amount:.2f} of {order_id}."


@tool(read_only=True)
def spending_chart(db: Database, customer: Customer) -> list[str | Image]:
    """Draw the totals of the customer's last ten orders as a bar chart."""
    orders = search_orders(db, customer, limit=10)[::-1]
    if not orders:
        raise ToolError("This customer has no orders.")
    caption = ", ".join(f"{order.id}: {order.total}" for order in orders)
    return [
        f"From left to right: {caption}.",
        Image(bar_chart([order.total for order in orders]), "image/png"),
    ]


@tool(read_only=True, max_concurrency=2, timeout=60)
def export_orders(ctx: Context, db: Database, customer: Customer) -> File:
    """Export all the customer's orders as CSV."""
    ids = rows(db, "SELECT id FROM orders WHERE customer = ? ORDER BY placed", customer)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["id", "placed", "status", "total"])
    for done, (order_id,) in enumerate(ids, 1):
        order = lookup_order(db, customer, order_id)
        writer.writerow([order.id, order.placed, order.status, order.total])
        ctx.progress(done, len(ids), f"Exported {order_id}")
    return File(text.getvalue().encode(), "text/csv", "orders.csv")


def bar_chart(values: list[Decimal], height: int = 100) -> bytes:
    """A greyscale PNG."""
    tops = [height - int(value / max(values) * (height - 10)) for value in values]
    bars = [b"\xff" * 10 + shade * 30 + b"\xff" * 10 for shade in (b"\xff", b"\x40")]
    pixels = b"".join(b"\0" + b"".join(bars[y >= top] for top in tops) for y in range(height))
    header = struct.pack(">IIBBBBB", 50 * len(values), height, 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(pixels), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


tools = Toolset(
    [
        who_am_i,
        search_products,
        lookup_order,
        search_orders,
        place_order,
        cancel_order,
        refund,
        spending_chart,
        export_orders,
    ],
    name="shop",
)
