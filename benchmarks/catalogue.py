"""Generates modules of distinct, documented tool functions, each with a valid call."""

import itertools
import json
import random
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

Kind = Literal["shared types", "own model", "own bounds"]

_HEAD = """
import datetime, enum, uuid
from typing import Annotated, Literal
from pydantic import BaseModel, Field

class Priority(enum.Enum):
    LOW = "low"
    HIGH = "high"

class Address(BaseModel):
    street: str
    city: str = Field(description="The town or city.")
    floor: int | None = None

class Line(BaseModel):
    sku: str
    quantity: int = Field(ge=1)

class Customer(BaseModel):
    name: str
    address: Address
"""
_ADDRESS = {"street": "1 High St", "city": "Leeds", "floor": 2}
# A hint, a valid value, and a default if it may have one. SALT makes a hint new to every cache.
_SCALARS = [
    ("str", "text", None),
    ("str", "text", '"all"'),
    ("int", 7, None),
    ("int", 7, "10"),
    ("float", 1.5, None),
    ("bool", True, "False"),
    ("str | None", "text", "None"),
    ("list[str]", ["a", "b"], None),
    ("list[int] | None", [1, 2], "None"),
    ('Literal["asc", "desc", "by_SALT"]', "asc", '"asc"'),
    ("Annotated[int, Field(ge=1, le=SALT)]", 5, "20"),
    ("Annotated[str, Field(max_length=SALT)]", "text", None),
    ("datetime.date", "2027-01-02", None),
    ("uuid.UUID", "12345678-1234-5678-1234-567812345678", None),
    ("Priority", "high", None),
]
_MODELS = [
    ("Address", _ADDRESS, None),
    ("list[Line]", [{"sku": "A1", "quantity": 2}], None),
    ("Customer", {"name": "Ada", "address": _ADDRESS}, None),
]
_NOUNS = [
    "order",
    "invoice",
    "ticket",
    "report",
    "account",
    "shipment",
    "review",
    "coupon",
    "branch",
    "lease",
]
_ASPECTS = ["key", "scope", "owner", "filter", "origin", "detail", "state", "window"]
_salts = itertools.count(1000)


class Entry(NamedTuple):
    """A function that returns its own name, and the JSON of a call to it."""

    fn: Callable[..., Any]
    arguments: str


@contextmanager
def catalogue(size: int, kind: Kind = "shared types", *, postponed: bool = False) -> Iterator[list[Entry]]:
    """The same tools each time, but with classes, literals and bounds that nothing has seen before."""
    salt, chooser = next(_salts), random.Random(1)
    sources, calls = zip(*(_write(number, kind, chooser) for number in range(size)), strict=True)
    source = "from __future__ import annotations\n" * postponed + _HEAD + "".join(sources)
    module = sys.modules[f"catalogue_{salt}"] = types.ModuleType(f"catalogue_{salt}")
    try:
        exec(source.replace("SALT", str(salt)), vars(module))
        yield [Entry(getattr(module, name), arguments) for name, arguments in calls]
    finally:
        del sys.modules[module.__name__]


def _write(number: int, kind: Kind, chooser: random.Random) -> tuple[str, tuple[str, str]]:
    noun = chooser.choice(_NOUNS)
    name, model = f"update_{noun}_{number}", ""
    chosen = _choose(chooser, _SCALARS + _MODELS, chooser.randint(2, 6))
    if kind == "own model":
        fields = _choose(chooser, _SCALARS, chooser.randint(3, 6))
        model = f"\nclass Change{number}(BaseModel):\n" + "".join(
            f"    {line}\n" for line in _declare(fields)
        )
        chosen = {"change": (f"Change{number}", _values(fields), None), **_choose(chooser, _SCALARS, 2)}
    elif kind == "own bounds":
        chosen["ceiling"] = (f"Annotated[int, Field(ge=0, le=SALT{number:04})]", 5, None)
    entries = "".join(f"        {key}: The {key.replace('_', ' ')} of {noun} {number}.\n" for key in chosen)
    function = (
        f"\nasync def {name}({', '.join(_declare(chosen))}) -> str:\n"
        f'    """Update {noun} number {number}.\n\n    Args:\n{entries}    """\n'
        f"    return {name!r}\n"
    )
    return model + function, (name, json.dumps(_values(chosen)))


def _choose(chooser: random.Random, pool: list[Any], count: int) -> dict[str, Any]:
    names = [f"{chooser.choice(_NOUNS)}_{aspect}" for aspect in chooser.sample(_ASPECTS, count)]
    return dict(zip(names, chooser.choices(pool, k=count), strict=True))


def _declare(chosen: dict[str, Any]) -> list[str]:
    ordered = sorted(chosen.items(), key=lambda item: item[1][2] is not None)
    return [f"{name}: {hint}" + (f" = {default}" if default else "") for name, (hint, _, default) in ordered]


def _values(chosen: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, (_, value, _) in chosen.items()}
