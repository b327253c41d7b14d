"""A result says what the function declared: nothing hidden gets out, and nothing else is lost."""

import collections
import dataclasses
import enum
import itertools
import json
import pickle
import typing
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Annotated, Any, Generic, Literal, NamedTuple, Protocol, TypeVar

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    RootModel,
    SecretStr,
    SerializeAsAny,
    TypeAdapter,
    WrapSerializer,
    computed_field,
    create_model,
    field_serializer,
    model_serializer,
)
from typing_extensions import TypedDict

from toolcast import ToolError, tool
from toolcast._render import collect

SECRET = "hunter2"
NAN = float("nan")
T = TypeVar("T")
Masked = Annotated[str, PlainSerializer(lambda _: "****")]


def fail(value):
    raise ConnectionError("the vault is down")


Vaulted = Annotated[str, PlainSerializer(fail)]


class User(BaseModel):
    name: str


class UserInDb(User):
    password: str


class Sibling(BaseModel):
    name: str
    password: str


class Problem(BaseModel):
    message: str


class Team(BaseModel):
    lead: User
    members: Iterable[User] = ()


class Payment(BaseModel):
    card: str
    note: Any = None

    @field_serializer("card", when_used="json")
    def last_digit(self, card, info):
        return f"*{card[-1]}"


@dataclasses.dataclass
class Card:
    number: Masked
    token: Annotated[str, Field(exclude=True)] = SECRET


@dataclasses.dataclass
class VaultedCard:
    number: Vaulted


class Login(typing.TypedDict):
    name: str
    password: Masked


class VaultedLogin(TypedDict):
    password: Vaulted


class Page(BaseModel, Generic[T]):
    items: list[T]


@dataclasses.dataclass
class HalfKnown:
    user: User
    a: "Missing" = None  # noqa: F821
    b: "missing.Table[int] | None" = None  # noqa: F821


class Credentials(NamedTuple):
    user: User
    password: Masked


class Speaks(Protocol):
    def speak(self): ...


class Opaque:
    pass


ANN = UserInDb(name="ann", password=SECRET)


def call(hint, value):
    def f():
        return value

    f.__annotations__ = {"return": hint}
    return tool(f).invoke_sync()


def sent(hint, value):
    result = call(hint, value)
    assert not result.is_error, result.exception
    return json.loads(result.text)


HIDING = [
    (User, ANN, {"name": "ann"}),
    (User | None, ANN, {"name": "ann"}),
    (User | Problem, ANN, {"name": "ann"}),
    (Opaque | User, ANN, {"name": "ann"}),
    (dict | User, ANN, {"name": "ann"}),
    (User, Sibling(name="ann", password=SECRET), {"name": "ann"}),
    (list[User], (ANN,), [{"name": "ann"}]),
    (Sequence[User], collections.deque([ANN]), [{"name": "ann"}]),
    (Mapping[str, User], collections.defaultdict(None, a=ANN), {"a": {"name": "ann"}}),
    (Page[User], Page(items=[ANN]), {"items": [{"name": "ann"}]}),
    (Card, Card(SECRET), {"number": "****"}),
    (HalfKnown, HalfKnown(ANN), {"user": {"name": "ann"}, "a": None, "b": None}),
    (Annotated[User, PlainValidator(fail)], ANN, {"name": "ann"}),
    (Annotated[User, PlainValidator(print)], ANN, {"name": "ann"}),  # pydantic refuses its signature.
    (Any, [Card(SECRET)], [{"number": "****"}]),
    (Login, {"name": "ann", "password": SECRET, "salt": SECRET}, {"name": "ann", "password": "****"}),
    (Credentials, Credentials(ANN, SECRET), [{"name": "ann"}, "****"]),
    (list[Masked], [SECRET], ["****"]),
    (list[SecretStr], [SECRET], ["**********"]),
    (Payment, Payment(card=SECRET), {"card": "*2", "note": None}),
    (tuple[User, Speaks | int], (ANN, 1), [{"name": "ann"}, 1]),
    (tuple[User, "Missing"], (ANN, 1), [{"name": "ann"}, 1]),  # noqa: F821
]


@pytest.mark.parametrize(("hint", "value", "expected"), HIDING)
def test_what_the_hint_hides_stays_hidden(hint, value, expected):
    assert sent(hint, value) == expected


@pytest.mark.parametrize(
    ("neighbour_hint", "neighbour", "shown"),
    [
        (bytes, b"\x89PNG", "iVBORw=="),
        (str, "caf\udce9", "caf\\udce9"),
        (float, NAN, "NaN"),
        (int, "not a number", "not a number"),
        (User, Problem(message="gone"), {"message": "gone"}),
        (Any, range(2), [0, 1]),
    ],
)
def test_it_stays_hidden_beside_a_value_that_needs_care(neighbour_hint, neighbour, shown):
    for hint, value, expected in HIDING:
        assert sent(tuple[hint, neighbour_hint] | str, (value, neighbour)) == [expected, shown]
    assert sent(Payment, Payment(card=SECRET, note=neighbour)) == {"card": "*2", "note": shown}


def test_a_masked_string_is_sent_as_text():
    assert call(Masked, SECRET).text == call(Masked | None, SECRET).text == "****"
    assert call(Masked, SECRET).structured == "****"


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (Vaulted, SECRET),
        (VaultedCard | str, VaultedCard(SECRET)),
        (Any, {"card": VaultedCard(SECRET), "logo": b"\xff"}),
        (VaultedLogin | dict, {"password": SECRET}),
        (list[Vaulted | int], [1, SECRET]),
    ],
)
def test_a_serializer_that_raises_sends_nothing(hint, value):
    result = call(hint, value)
    assert result.is_error
    assert "did run" in result.text
    assert SECRET not in result.text


@pytest.mark.parametrize(
    ("hint", "value", "expected"),
    [
        (User, Problem(message="gone"), {"message": "gone"}),
        (User, {"error": "gone"}, {"error": "gone"}),
        (User, {"name": "ann", "age": 3}, {"name": "ann", "age": 3}),
        (Team, User(name="ann"), {"name": "ann"}),
        (Login, {"error": "gone"}, {"error": "gone"}),
        (Sequence[int], {"a": 1}, {"a": 1}),
        (tuple[int, int], (1, 2, 3), [1, 2, 3]),
        (list[PurePosixPath], [1], [1]),
        (int, [1], [1]),
        (None, {"a": 1}, {"a": 1}),
        (list[User], [ANN, 5], [{"name": "ann"}, 5]),
        (list[str] | list[User], [ANN, 5], [{"name": "ann"}, 5]),
        (Team, {"lead": ANN, "size": 1}, {"lead": {"name": "ann"}, "size": 1}),
        (Card, {"number": SECRET, "token": SECRET, "a": 1}, {"number": "****", "a": 1}),
        (Payment, {"card": SECRET, "a": 1}, {"card": "*2", "a": 1}),
        (Login, {"password": SECRET, "a": 1}, {"password": "****", "a": 1}),
    ],
)
def test_a_value_that_does_not_fit_arrives_whole_and_masked(hint, value, expected):
    assert sent(hint, value) == expected


def test_a_hint_can_ask_for_the_subclass():
    assert sent(SerializeAsAny[User], ANN) == sent(BaseModel, ANN) == {"name": "ann", "password": SECRET}


def test_a_computed_nan_is_named():
    class Mean(BaseModel):
        @computed_field
        def value(self) -> float:
            return NAN

    assert sent(Mean, Mean()) == sent(Any, Mean()) == {"value": "NaN"}


def test_each_yielded_item_is_written_before_the_next_is_made():
    def counts() -> Iterator[dict[str, int]]:
        row = {}
        for row["n"] in range(3):
            yield row

    async def users() -> AsyncIterator[User]:
        user = ANN.model_copy()
        for user.name in "ab":
            yield user

    def groups():
        for key, rows in itertools.groupby("aab"):
            yield {key: rows}

    assert tool(counts).invoke_sync().text == '[{"n":0},{"n":1},{"n":2}]'
    assert tool(users).invoke_sync().text == '[{"name":"a"},{"name":"b"}]'
    assert tool(groups).invoke_sync().value == [{"a": ["a", "a"]}, {"b": ["b"]}]
    assert sent(Iterator[Team], iter([Team(lead=ANN, members=[ANN])])) == [
        {"lead": {"name": "ann"}, "members": [{"name": "ann"}]}
    ]


@dataclasses.dataclass
class Export:
    rows: Iterator[User] | None


def test_a_field_that_is_an_iterator_hides_what_its_items_hide():
    assert sent(Export, Export(iter([ANN]))) == {"rows": [{"name": "ann"}]}
    assert sent(Export, Export(None)) == {"rows": None}


@dataclasses.dataclass
class Box:
    rows: int


class Computed(BaseModel):
    @computed_field
    def rows(self) -> Iterable[int]:
        return itertools.count()


@pytest.mark.parametrize(
    "make",
    [
        Box,
        lambda rows: collections.defaultdict(list, rows=rows),
        lambda rows: Payment(card="1", note=[rows]),
        lambda rows: Team(lead=ANN, members=(ANN for _ in rows)),
        lambda rows: collections.deque([(rows,)]),
        lambda rows: (iter([row]) for row in rows),
        lambda rows: [itertools.islice(rows, 1000) for _ in range(1000)],
        lambda _: Computed(),
        lambda _: range(10**15),
    ],
)
def test_an_endless_iterator_meets_the_limit_wherever_it_is(make, monkeypatch):
    monkeypatch.setattr(collect, "MAX_RESULT_BYTES", 20_000)
    assert "over the limit" in call(Any, make(itertools.count())).text


def test_a_tool_error_from_an_iterator_inside_a_model_reaches_the_model():
    def rows():
        yield 1
        raise ToolError("The export has expired.")

    assert call(Payment, Payment(card="1", note=rows())).text == "The export has expired."


def with_a_class() -> list[User]:
    return [ANN]


@tool
def with_a_lambda() -> dict[str, Masked]:
    return {"card": SECRET}


@pytest.mark.parametrize("item", [tool(with_a_class), with_a_lambda])
def test_the_hint_also_applies_in_another_process(item):
    returns = pickle.loads(pickle.dumps(item._plan.returns))
    assert returns.render(item()).text == item.invoke_sync().text
    assert SECRET not in item.invoke_sync().text


# Generated types. Each is a hint, and a strategy for values of it.


class Colour(enum.Enum):
    RED = 1
    GREEN = "g"


class Pair(NamedTuple):
    left: int
    right: date


class Tree(BaseModel):
    branches: list["Tree"] = []


class Tuned(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", ser_json_timedelta="float", extra="allow")
    data: bytes
    wait: timedelta
    unless_zero: int = Field(0, exclude_if=lambda n: n == 0)

    @model_serializer(mode="wrap")
    def versioned(self, handler):
        return {"version": 1, **handler(self)}


def bracketed(value, handler):
    return [handler(value)]


WORDS = st.text('aé"\n', max_size=3)
LEAVES = [
    (int, st.integers()),
    (float, st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9, 9)),
    (str, WORDS),
    (bytes, WORDS.map(str.encode)),
    (date, st.dates()),
    (Decimal, st.decimals(-9, 9, places=2)),
    (Colour, st.sampled_from(Colour)),
    (Literal["a", 1], st.sampled_from(["a", 1])),
    (PurePosixPath, WORDS.map(PurePosixPath)),
    (SecretStr, st.just(SecretStr(SECRET))),
    (Masked, st.just(SECRET)),
    (User, st.sampled_from([ANN, User(name="bo")])),
    (Card, st.just(Card(SECRET))),
    (Pair, st.just(Pair(1, date.min))),
    (Payment, st.builds(Payment, card=st.just(SECRET), note=st.none() | st.dates())),
    (Tree, st.just(Tree(branches=[Tree(branches=[Tree()])]))),
    (Tuned, st.builds(Tuned, data=st.binary(max_size=2), unless_zero=st.integers(0, 1), more=st.uuids())),
]


def as_model(hint, values):
    fields = {"a": (hint, Field(serialization_alias="A")), "b": (str, Field(SECRET, exclude=True))}
    model = create_model("Model", **fields)
    wider = create_model("Wider", __base__=model, c=(str, SECRET))
    return model, st.builds(model.model_construct, a=values) | st.builds(wider.model_construct, a=values)


def as_dataclass(hint, values):
    cls = dataclasses.make_dataclass("Data", [("a", hint)])
    wider = dataclasses.make_dataclass("Wider", [("c", str, SECRET)], bases=(cls,))
    return cls, values.map(cls) | values.map(wider)


def as_root_model(hint, values):
    model = create_model("Root", __base__=RootModel, root=(hint, ...))
    return model, values.map(model.model_construct)


WRAPPERS: list[Callable] = [
    as_model,
    as_dataclass,
    as_root_model,
    lambda hint, values: (TypedDict("Keys", {"a": hint}), st.fixed_dictionaries({"a": values})),
    lambda hint, values: (list[hint], st.lists(values, max_size=2)),
    lambda hint, values: (Sequence[hint], st.lists(values, max_size=2).map(tuple)),
    lambda hint, values: (tuple[int, hint], st.tuples(st.just(0), values)),
    lambda hint, values: (dict[date, hint], st.dictionaries(st.dates(), values, max_size=2)),
    lambda hint, values: (hint | None, values | st.none()),
    lambda hint, values: (Problem | list[hint], st.lists(values, max_size=2) | st.builds(Problem)),
    lambda hint, values: (Annotated[list[hint], WrapSerializer(bracketed)], st.lists(values, max_size=2)),
]


@settings(max_examples=100)
@given(st.sampled_from(LEAVES), st.lists(st.sampled_from(WRAPPERS), max_size=3), st.data())
def test_the_text_is_pydantics_own_dump_of_the_hint(leaf, wrappers, data):
    hint, values = leaf
    for wrap in wrappers:
        hint, values = wrap(hint, values)
    value = data.draw(values)
    expected = TypeAdapter(list[hint]).dump_json([value], by_alias=True, warnings=False).decode()

    assert SECRET not in expected
    assert call(list[hint], [value]).text == expected
    assert call(Iterator[hint], iter([value])).text == expected
    # Bytes that are not UTF-8 keep pydantic from writing the value in one piece.
    assert call(tuple[list[hint], bytes], ([value], b"\xff")).text == f'[{expected},"/w=="]'
