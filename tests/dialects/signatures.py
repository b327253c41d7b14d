"""Random signatures, with Python values for them. Nothing here imports toolcast."""

import collections
import dataclasses
import datetime as dt
import enum
import inspect
import itertools
import random
import uuid
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NewType, NotRequired, TypeVar, Union

from annotated_types import Gt, Len, MultipleOf
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, RootModel, SecretStr, create_model
from typing_extensions import TypeAliasType, TypedDict

T = TypeVar("T")
NAMES = ["a", "b", "key", "value", "extra", "type", "items", "title", "default", "größe", "as_str", "item_0"]
# Many of these read as a value of another type.
TEXTS = ["", "a", "null", "1", "1.5", "true", "2027-01-31", '{"a": 1}', "[1]", 'q"\n', "大阪", "PT1H", "red"]
ZONES = [None, dt.UTC, dt.timezone(dt.timedelta(hours=-3, minutes=-30))]


class Kind(NamedTuple):
    hint: Any
    text: str
    make: Callable[[], Any]
    hashable: bool = False


class Colour(enum.Enum):
    RED = "red"
    GREEN = "green"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Mixed(enum.Enum):
    HALF = 0.5
    WORD = "a"
    ONE = 1


class Page(BaseModel, Generic[T]):
    rows: list[T]
    first: T | None = None


class Tree(BaseModel):
    day: dt.date
    children: list["Tree"] = []
    named: dict[str, "Tree"] = {}


class Sum(BaseModel):
    op: Literal["sum"]
    left: "Sum | Neg | Decimal"
    right: "Sum | None" = None


class Neg(BaseModel):
    op: Literal["neg"]
    of: "tuple[Sum, int] | set[int] | list[Neg]"


Sum.model_rebuild()
Nested = TypeAliasType("Nested", "int | dt.date | list[Nested] | dict[str, Nested]")


def unchanged(value):
    return value


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self._count = itertools.count()
        self._classes = []

    def signature(self):
        """A function that returns what it receives, its source as text, and a maker of arguments."""
        fields = self._fields(4, 3)
        parameters = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind.hint, default=default)
            for name, kind, default in fields
        ]
        received = []

        def probe(**arguments):
            received.append(arguments)

        probe.__signature__ = inspect.Signature(parameters)
        probe.__annotations__ = {name: kind.hint for name, kind, _ in fields}
        defaults = {name: default for name, _, default in fields if default is not inspect.Parameter.empty}
        return Signature(probe, self._show(fields), lambda: self._values(fields), defaults, received)

    def kind(self, depth):
        if depth == 0 or self.rng.random() < 0.25:
            return self.rng.choice(self._scalars())
        if self._classes and self.rng.random() < 0.06:  # Used twice, a class goes into `$defs`.
            return self.rng.choice(self._classes)
        builders = [
            self._list, self._set, self._tuple, self._named_tuple, self._dict, self._dict, self._typed_dict,
            self._dataclass, self._model, self._model, self._generic, self._recursive, self._wrapped,
            self._optional, self._optional, self._union, self._union, self._union, self._tagged, self._twins,
        ]  # fmt: skip
        return self.rng.choice(builders)(depth - 1)

    def _pick(self, hint, text, *values):
        return Kind(hint, text, lambda: self.rng.choice(values), True)

    def _keys(self):
        pick, rng = self._pick, self.rng
        return [
            pick(str, "str", *TEXTS),
            pick(int, "int", 0, 1, -7, 2027, 2**53 + 1, -(10**30)),
            pick(float, "float", 0.0, 1.0, -0.1, 1e300, 5e-324, 1 / 3, 1e16),
            pick(bool, "bool", True, False),
            pick(
                Decimal, "Decimal", *map(Decimal, ["0", "1", "-1.50", "1E+3", "1E-9", "12345678901234567.89"])
            ),
            pick(dt.date, "date", dt.date(2027, 1, 31), dt.date.min, dt.date.max),
            Kind(uuid.UUID, "UUID", lambda: uuid.UUID(int=rng.getrandbits(128)), True),
            pick(Colour, "Colour", *Colour),
            pick(Level, "Level", *Level),
            pick(Literal["a", "b"], "Literal['a','b']", "a", "b"),
            pick(Literal[1, 2], "Literal[1,2]", 1, 2),
            pick(Annotated[int, Gt(0)], "PositiveInt", 1, 99),
            pick(Annotated[str, Field(pattern="^[a-c]+$")], "Pattern", "a", "cab"),
        ]

    def _scalars(self):
        pick, rng = self._pick, self.rng
        moment = dt.datetime(2027, 1, 31, 9, 30, 1, rng.choice([0, 123]))
        return [
            *self._keys(),
            *self._keys()[:2] * 2,
            pick(
                dt.datetime, "datetime", dt.datetime(2027, 1, 31), *(moment.replace(tzinfo=z) for z in ZONES)
            ),
            pick(dt.time, "time", dt.time(), *(moment.time().replace(tzinfo=zone) for zone in ZONES)),
            pick(dt.timedelta, "timedelta", dt.timedelta(), dt.timedelta(-400, 5, 7), dt.timedelta(hours=1)),
            pick(Path, "Path", Path("a"), Path("/x/大阪.txt"), Path("1")),
            pick(bytes, "bytes", b"", b"abc", "é".encode()),
            pick(Mixed, "Mixed", *Mixed),
            pick(Literal["a", 1, True, None], "Literal['a',1,True,None]", "a", 1, True, None),
            pick(Literal['q"\n', ""], "Literal[quote,'']", 'q"\n', ""),
            pick(Literal[Colour.RED], "Literal[RED]", Colour.RED),
            pick(Annotated[int, Field(ge=-6, lt=60), MultipleOf(3)], "Thirds", -6, 0, 57),
            pick(Annotated[float, Field(gt=0, le=1)], "Share", 0.5, 1.0),
            pick(Annotated[str, Len(1, 3)], "Short", "1", "大阪x"),
            pick(Annotated[Decimal, Field(ge=0, decimal_places=2)], "Money", Decimal("0.10"), Decimal(7)),
            pick(SecretStr, "SecretStr", SecretStr("hunter2"), SecretStr("")),
            Kind(Any, "Any", lambda: rng.choice([None, 1, 1.0, True, *TEXTS[:5], [], [1, "a"], {"a": None}])),
            Kind(dict, "dict", lambda: rng.choice([{}, {"key": [None], "value": {}}])),
            Kind(list, "list", lambda: rng.choice([[], [{"key": "a", "value": 1}]])),
        ]

    def _some(self, kind, least=0):
        return [kind.make() for _ in range(self.rng.randint(least, 2))]

    def _name(self, stem):
        return f"{stem}{next(self._count)}"

    def _hashable(self, depth):
        return next(kind for kind in (self.kind(depth) for _ in itertools.count()) if kind.hashable)

    def _list(self, depth):
        item = self.kind(depth)
        text, hint, cls, least = self.rng.choice(
            [
                *[("list", list[item.hint], list, 0)] * 3,
                ("Sequence", Sequence[item.hint], list, 0),
                ("deque", collections.deque[item.hint], collections.deque, 0),
                ("tuple...", tuple[item.hint, ...], tuple, 0),
                ("list1", Annotated[list[item.hint], Len(1)], list, 1),
                ("list2", Annotated[list[item.hint], Len(2, 3)], list, 2),
            ]
        )
        hashable = cls is tuple and item.hashable
        return Kind(hint, f"{text}[{item.text}]", lambda: cls(self._some(item, least)), hashable)

    def _set(self, depth):
        item, cls = self._hashable(depth), self.rng.choice([set, frozenset])
        return Kind(
            cls[item.hint], f"{cls.__name__}[{item.text}]", lambda: cls(self._some(item)), cls is not set
        )

    def _tuple(self, depth):
        items = [self.kind(depth) for _ in range(self.rng.choice([0, 1, 2, 2, 2, 3]))]
        return Kind(
            tuple[tuple(item.hint for item in items)],
            f"tuple[{', '.join(item.text for item in items)}]",
            lambda: tuple(item.make() for item in items),
            all(item.hashable for item in items),
        )

    def _dict(self, depth):
        key, item = self.rng.choice(self._keys()[:1] * 8 + self._keys()), self.kind(depth)
        origin = self.rng.choice([dict, dict, Mapping])
        return Kind(
            origin[key.hint, item.hint],
            f"{origin.__name__}[{key.text}, {item.text}]",
            lambda: {key.make(): value for value in self._some(item)},
        )

    def _fields(self, depth, most=2):
        """Names, kinds and defaults; those with a default last."""
        fields = []
        for name in self.rng.sample(NAMES, self.rng.randint(1, most)):
            kind, default, roll = self.kind(depth), inspect.Parameter.empty, self.rng.random()
            if roll < 0.15:
                kind, default = self._or_none(kind), None
            elif roll < 0.4:
                default = kind.make()
            fields.append((name, kind, default))
        return sorted(fields, key=lambda field: field[2] is not inspect.Parameter.empty)

    def _values(self, fields):
        return {
            name: kind.make()
            for name, kind, default in fields
            if default is inspect.Parameter.empty or self.rng.random() < 0.6
        }

    def _show(self, fields):
        return ", ".join(
            f"{name}: {kind.text}" + ("" if default is inspect.Parameter.empty else f" = {default!r}")
            for name, kind, default in fields
        )

    def _class(self, cls, fields, hashable=False, make=None):
        make = make or cls
        kind = Kind(
            cls, f"{cls.__name__}({self._show(fields)})", lambda: make(self._values(fields)), hashable
        )
        self._classes.append(kind)
        return kind

    def _named_tuple(self, depth):
        fields = self._fields(depth)
        defaults = [default for _, _, default in fields if default is not inspect.Parameter.empty]
        cls = collections.namedtuple(self._name("Named"), [name for name, _, _ in fields], defaults=defaults)
        cls.__annotations__ = {name: kind.hint for name, kind, _ in fields}
        return self._class(cls, fields, all(kind.hashable for _, kind, _ in fields), lambda v: cls(**v))

    def _typed_dict(self, depth):
        fields = self._fields(depth)
        hints = {n: k.hint if d is inspect.Parameter.empty else NotRequired[k.hint] for n, k, d in fields}
        return self._class(TypedDict(self._name("Keys"), hints), fields, make=dict)

    def _dataclass(self, depth):
        fields = self._fields(depth)
        frozen = all(kind.hashable for _, kind, _ in fields)
        specs = []
        for name, kind, default in fields:
            if default is inspect.Parameter.empty:
                specs.append((name, kind.hint))
            elif type(default).__hash__ is None:
                specs.append((name, kind.hint, dataclasses.field(default_factory=lambda d=default: d)))
            else:
                specs.append((name, kind.hint, dataclasses.field(default=default)))
        cls = dataclasses.make_dataclass(self._name("Data"), specs, frozen=frozen)
        return self._class(cls, fields, frozen, lambda values: cls(**values))

    def _model(self, depth, fields=None):
        fields = self._fields(depth) if fields is None else fields
        specs = {}
        for name, kind, default in fields:
            alias = {"alias": f"{name}-Alias"} if name != "tag" and self.rng.random() < 0.15 else {}
            specs[name] = kind.hint, Field(... if default is inspect.Parameter.empty else default, **alias)
        cls = create_model(self._name("Model"), **specs)
        # Not validated, since pydantic would choose among a union's members again.
        return self._class(cls, fields, make=lambda values: cls.model_construct(**values))

    def _generic(self, depth):
        item = self.kind(depth)
        cls = Page[alias := TypeAliasType(self._name("Row"), item.hint)]
        assert alias.__value__ is item.hint  # Without the alias, pydantic's cache takes `A | B` for `B | A`.
        return Kind(cls, f"Page[{item.text}]", lambda: cls.model_construct(rows=self._some(item)))

    def _recursive(self, depth):
        rng = self.rng

        def tree(left=2):
            children = [tree(left - 1) for _ in range(rng.randint(0, left))]
            return Tree(
                day=dt.date(2027, 1, 1 + left),
                children=children,
                named=dict(zip("a", children, strict=False)),
            )

        def total(left=2):
            first = rng.choice([total, neg])(left - 1) if left else Decimal("1.5")
            return Sum.model_construct(op="sum", left=first, right=total(0) if left else None)

        def neg(left=1):
            of = rng.choice([(total(0), 1), [neg(0)]] if left else [{1}, set(), []])
            return Neg.model_construct(op="neg", of=of)

        def nested(left=2):
            return rng.choice(
                [[nested(left - 1)], {"key": nested(left - 1)}] if left else [1, dt.date.min, [], {}]
            )

        return rng.choice([Kind(Tree, "Tree", tree), Kind(Sum, "Sum", total), Kind(Nested, "Nested", nested)])

    def _wrapped(self, depth):
        inner = self.kind(depth)
        how = self.rng.choice(["NewType", "Alias", "Described", "Before", "After", "Root"])
        if how == "Root":
            if "None" in inner.text or "Any" in inner.text:  # Null would stand for both Root(None) and None.
                return inner
            cls = RootModel[TypeAliasType(self._name("Root"), inner.hint)]
            return Kind(cls, f"Root[{inner.text}]", lambda: cls.model_construct(inner.make()))
        hint = {
            "NewType": lambda: NewType(self._name("New"), inner.hint),
            "Alias": lambda: TypeAliasType(self._name("Alias"), inner.hint),
            "Described": lambda: Annotated[inner.hint, Field(description="Some words.")],
            "Before": lambda: Annotated[inner.hint, BeforeValidator(unchanged)],
            "After": lambda: Annotated[inner.hint, AfterValidator(unchanged)],
        }[how]()
        return inner._replace(hint=hint, text=f"{how}[{inner.text}]")

    def _either(self, kinds):
        return Kind(
            Union[tuple(kind.hint for kind in kinds)],
            f"({' | '.join(kind.text for kind in kinds)})",
            lambda: self.rng.choice(kinds).make(),
            all(kind.hashable for kind in kinds),
        )

    def _or_none(self, kind):
        return self._either([kind, self._pick(None, "None", None)])

    def _optional(self, depth):
        return self._or_none(self.kind(depth))

    def _union(self, depth):
        return self._either([self.kind(self.rng.randint(0, depth)) for _ in range(self.rng.randint(2, 3))])

    def _twins(self, depth):
        fields = self._fields(max(depth - 1, 0))
        return self._either([self._model(depth, fields), self._model(depth, fields)])

    def _tagged(self, depth):
        members = []
        for tag in self.rng.choice([("cat", "dog"), (1, 2), tuple(Colour)]):
            default = self.rng.choice([tag, inspect.Parameter.empty])
            field = "tag", self._pick(Literal[tag], repr(tag), tag), default
            members.append(self._model(depth, [field, *self._fields(max(depth - 1, 0))]))
        union = self._either(members)
        return union._replace(
            hint=Annotated[union.hint, Field(discriminator="tag")], text=f"Tagged{union.text}"
        )


class Signature(NamedTuple):
    function: Callable[..., None]
    text: str
    make: Callable[[], dict[str, Any]]
    defaults: dict[str, Any]
    received: list[dict[str, Any]]


def typed(value):
    """A form that is equal for two values only if they are equal and have the same types throughout."""
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        return type(value), typed(vars(value))
    if isinstance(value, dict):
        return type(value), frozenset((typed(key), typed(item)) for key, item in value.items())
    if isinstance(value, (set, frozenset)):
        return type(value), frozenset(map(typed, value))
    if isinstance(value, (list, tuple, collections.deque)):
        return type(value), tuple(map(typed, value))
    return type(value), value
