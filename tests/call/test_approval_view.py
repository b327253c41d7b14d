"""What a person is shown of a call: all that will run, and no secret."""

import dataclasses
import enum
import json
import random
import uuid
from collections import deque
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, NotRequired

import pytest
from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    AnyUrl,
    BaseModel,
    ConfigDict,
    Field,
    Json,
    PlainSerializer,
    PlainValidator,
    PostgresDsn,
    RootModel,
    Secret,
    SecretBytes,
    SecretStr,
    SkipValidation,
    WithJsonSchema,
    create_model,
    field_serializer,
    model_serializer,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from toolcast import Call, Tool, tool
from toolcast.dialects import OPENAI_STRICT

MASK = "**********"
SECRET = "hunter2"


def tool_of(hint):
    def f(x):
        return "ran"

    f.__annotations__["x"] = hint
    return tool(f)


def view(hint, sent):
    call = tool_of(hint).prepare({"x": sent})
    assert isinstance(call, Call), call.text
    assert SECRET not in str(call)
    return call.shown["x"]


class Login(BaseModel):
    user: str = "ann"
    password: SecretStr


class Shorthand(Login):
    @model_validator(mode="before")
    @classmethod
    def read(cls, value):
        return {"password": value} if isinstance(value, str) else value


class Pair(NamedTuple):
    user: str
    password: SecretStr


class Skipped(BaseModel):
    old: SkipJsonSchema[SecretStr | None] = None


class TwoNames(BaseModel, extra="allow"):
    key: SecretStr = Field(validation_alias=AliasChoices("key", "token"))


class PlainDefault(BaseModel):
    key: SecretStr | None = SECRET
    pin: Secret[str] = SECRET
    dsn: PostgresDsn = f"postgres://ann:{SECRET}@db/shop"


class Hushed(BaseModel, hide_input_in_errors=True):
    password: str
    amount: int


LOGIN = {"user": "ann", "password": MASK}


@pytest.mark.parametrize(
    ("hint", "sent", "shown"),
    [
        (Json[Login], json.dumps({"password": SECRET}), LOGIN),
        (Shorthand, SECRET, LOGIN),
        (Pair, {"user": "ann", "password": SECRET}, ["ann", MASK]),
        (Skipped, {"old": SECRET}, {"old": MASK}),
        (PlainDefault, {}, {"key": MASK, "pin": MASK, "dsn": f"postgres://ann:{MASK}@db/shop"}),
        (Hushed, {"password": SECRET, "amount": 5}, {"password": MASK, "amount": 5}),
        (dict[SecretStr, int], {SECRET: 1, "other": 2}, {MASK: 1, f"{MASK} (2)": 2}),
        (Annotated[SecretStr, AfterValidator(SecretStr.get_secret_value)], SECRET, MASK),
        (Annotated[str, AfterValidator(SecretStr)], SECRET, MASK),
        (
            Annotated[Login, AfterValidator(lambda v: v.password.get_secret_value())],
            {"password": SECRET},
            MASK,
        ),
        (Annotated[list[Login], AfterValidator(iter)], [{"password": SECRET}], [{"password": MASK}]),
        (SkipValidation[SecretStr], SECRET, MASK),
        (SecretStr | int, 5, 5),
        (AnyUrl, f"https://ann:{SECRET}@shop.test/a:b@c", f"https://ann:{MASK}@shop.test/a:b@c"),
        (
            PostgresDsn,
            f"postgres://a:{SECRET}@one:1,b:{SECRET}@two/db?password={SECRET}&x=1",
            f"postgres://a:{MASK}@one:1,b:{MASK}@two/db?password={MASK}&x=1",
        ),
    ],
)
def test_a_secret_is_masked_however_it_is_declared_or_sent(hint, sent, shown):
    assert view(hint, sent) == shown


def test_a_secrets_second_alias_is_masked_among_the_extra_keys():
    assert set(view(TwoNames, {"key": "k", "token": SECRET}).values()) == {MASK}


class Payment(BaseModel):
    amount: int = Field(0, validation_alias=AliasChoices("amount", "amt"), repr=False)
    to: str = Field("", validation_alias=AliasPath("payee", 0), exclude=True)

    @field_serializer("amount")
    def small(self, amount):
        return 1


class Silent(BaseModel):
    total_cents: int = Field(alias="totalCents", serialization_alias="other")

    @model_serializer
    def nothing(self):
        return {}


class Card(BaseModel):
    number: SecretStr
    amount: int
    holder: str = ""


class Bank(BaseModel):
    number: SecretStr
    amount: int
    bic: str = ""


@dataclasses.dataclass
class Transfer:
    cents: dataclasses.InitVar[int]
    to: str = dataclasses.field(repr=False)


class ByName(BaseModel, validate_by_alias=False, validate_by_name=True):
    total_cents: int = Field(alias="totalCents")


class Money:
    def __init__(self, text):
        self.text = text


@pytest.mark.parametrize(
    ("hint", "sent", "shown"),
    [
        (Payment, {"amt": 9999, "payee": ["eve"]}, {"amount": 9999, "to": "eve"}),
        (Silent, {"totalCents": 9999}, {"totalCents": 9999}),
        (ByName, {"total_cents": 9999}, {"total_cents": 9999}),
        (Card | Bank, {"number": SECRET, "amount": 9999}, {"number": MASK, "amount": 9999, "holder": ""}),
        (Transfer, {"cents": 9999, "to": "eve"}, {"cents": 9999, "to": "eve"}),
        (Annotated[int, AfterValidator(lambda euros: euros * 100)], "99", 9900),
        (Annotated[Money, PlainValidator(Money, json_schema_input_type=str)], "99 EUR", "99 EUR"),
        (str, "curl https://a:b@shop.test", "curl https://a:b@shop.test"),
        (set[str], ["b", "c", "a"], ["a", "b", "c"]),
        (Annotated[float, Field(allow_inf_nan=True)], float("inf"), "Infinity"),
    ],
)
def test_what_is_shown_is_what_runs(hint, sent, shown):
    assert view(hint, sent) == shown


def test_an_iterator_is_not_used_up():
    @tool(approval=True)
    def total(amounts: Annotated[list[int], AfterValidator(iter)]):
        return sum(amounts)

    result = total.invoke_sync({"amounts": [1, 2]}, approve=lambda call: call.shown == {"amounts": [1, 2]})
    assert result.value == 3


def test_deep_and_circular_values_are_shown():
    class Node(BaseModel):
        children: list["Node"] = []
        parent: Any = None

        @model_validator(mode="after")
        def adopt(self):
            for child in self.children:
                child.parent = self
            return self

    assert view(Node, {"children": [{}]})["children"] == [{"children": [], "parent": "<Node>"}]
    deep = json.loads("[" * 190 + "]" * 190)
    assert view(Any, deep) == deep


class Keyed(BaseModel):
    n: int
    key: uuid.UUID = Field(default_factory=uuid.uuid4)


@dataclasses.dataclass
class KeyedData:
    n: int
    key: uuid.UUID = dataclasses.field(default_factory=uuid.uuid4)


class KeyedDict(TypedDict):
    n: int
    key: NotRequired[Annotated[uuid.UUID, Field(default_factory=uuid.uuid4)]]


@pytest.mark.parametrize("cls", [Keyed, KeyedData, KeyedDict])
def test_only_what_a_factory_made_is_left_out(cls):
    sent = [{"n": 1}, {"n": 2, "key": str(uuid.UUID(int=7))}]
    assert view(list[cls], sent) == sent
    strict = tool_of(dict[str, cls]).in_dialect(OPENAI_STRICT)
    call = strict.prepare({"x": [{"key": "a", "value": {"n": 1, "key": None}}]})
    assert call.shown == {"x": {"a": {"n": 1}}}
    # Where a validator moves the items, one that was sent must not be taken for one that was not.
    assert view(Annotated[list[cls], AfterValidator(lambda items: items[::-1])], sent)[0] == sent[1]


def test_a_named_tuple_shows_null_for_what_a_factory_made():
    class KeyedTuple(NamedTuple):
        n: int
        key: uuid.UUID = Field(default_factory=uuid.uuid4)

    assert view(KeyedTuple, [1]) == [1, None]


def test_a_schema_first_tool_masks_what_its_schema_declares():
    secret = {"type": "string", "writeOnly": True}
    account = {"properties": {"pin": secret, "amount": {"type": "integer"}}}
    properties = {
        "from": {"anyOf": [account, {"allOf": [account]}]},
        "headers": {"patternProperties": {"^x-key": {"$ref": "#/$defs/secret"}}},
        "codes": {"prefixItems": [{"type": "string"}, secret]},
        "url": {"type": "string", "format": "uri"},
        "packed": {"type": "string", "contentSchema": account},
    }
    schema = {
        "properties": properties,
        "if": {"required": ["url"]},
        "then": {"properties": {"token": {"format": "password"}}},
        "$defs": {"secret": secret},
    }

    def arguments(hidden, packed):
        return {
            "from": {"pin": hidden, "amount": 9999},
            "headers": {"x-key-1": hidden, "accept": "json"},
            "codes": ["a", hidden],
            "url": f"https://ann:{hidden}@shop.test",
            "token": hidden,
            "packed": packed,
        }

    call = Tool.from_schema(len, name="f", input_schema=schema).prepare(
        arguments(SECRET, f'{{"pin":"{SECRET}"}}')
    )
    assert call.shown == arguments(MASK, MASK)


def test_a_schema_that_holds_itself_is_shown():
    loop = {"anyOf": [{"$ref": "#/properties/x"}, {"type": "object"}, {"type": "string", "writeOnly": True}]}
    schema = {"properties": {"x": loop, "again": {"$ref": "#", "default": {}}}}
    assert Tool.from_schema(len, name="f", input_schema=schema).prepare({"x": {}}).shown == {
        "x": {},
        "again": {},
    }


class Colour(enum.Enum):
    RED = "red"


# Each is a hint, what to send, and what must be shown.
SECRETS = [
    (SecretStr, SECRET, MASK),
    (SecretBytes, SECRET, MASK),
    (Secret[str], SECRET, MASK),
    (Secret[list[str]], [SECRET], MASK),
    (Annotated[SecretStr, WithJsonSchema({"type": "string"})], SECRET, MASK),
    (Annotated[SecretStr, PlainSerializer(SecretStr.get_secret_value)], SECRET, MASK),
    (Annotated[str, Field(json_schema_extra={"writeOnly": True})], SECRET, MASK),
    (Annotated[str, WithJsonSchema({"type": "string", "format": "password"})], SECRET, MASK),
    (dict[SecretStr, int], {SECRET: 3}, {MASK: 3}),
    (PostgresDsn, f"postgres://ann:{SECRET}@db/shop", f"postgres://ann:{MASK}@db/shop"),
]
OTHERS = [
    (int, 9999, 9999),
    (Annotated[int, PlainSerializer(lambda _: 0)], 41, 41),
    (str, "eve", "eve"),
    (Decimal, "10.50", "10.50"),
    (date, "2027-01-31", "2027-01-31"),
    (Colour, "red", "red"),
    (Literal["a", "b"], "b", "b"),
]


def generate(rng, depth):
    """A hint with secrets in it, what to send, and what must be shown."""
    if depth == 0:
        return rng.choice(rng.choice([SECRETS, OTHERS]))
    hint, sent, shown = generate(rng, depth - 1)
    other, other_sent, other_shown = generate(rng, rng.randrange(depth))
    name = f"T{rng.getrandbits(32)}"
    both = {"a": sent, "b": other_sent}, {"a": shown, "b": other_shown}
    hidden = Field(alias="a", exclude=True, repr=False)
    by_name = ConfigDict(validate_by_name=True, extra="ignore")

    def model(**more):
        return create_model(name, first=(hint, hidden), b=(other, ...), **more)

    return rng.choice(
        [
            lambda: (list[hint], [sent, sent], [shown, shown]),
            lambda: (deque[hint], [sent], [shown]),
            lambda: (dict[str, hint], {"k": sent}, {"k": shown}),
            lambda: (tuple[hint, other], [sent, other_sent], [shown, other_shown]),
            lambda: (hint | None, sent, shown),
            lambda: (RootModel[hint], sent, shown),
            lambda: (Json[list[hint]], json.dumps([sent]), [shown]),
            lambda: (model(made=(uuid.UUID, Field(default_factory=uuid.uuid4))), *both),
            lambda: (model(__config__=by_name), {"first": sent, "b": other_sent}, both[1]),
            lambda: (model() | create_model(f"{name}b", a=(hint, ...), b=(other, ...)), *both),
            lambda: (TypedDict(name, {"a": hint, "b": other}), *both),
            lambda: (dataclasses.make_dataclass(name, [("a", hint), ("b", other)]), *both),
            lambda: (NamedTuple(name, [("a", hint), ("b", other)]), [sent, other_sent], [shown, other_shown]),
        ]
    )()


@pytest.mark.parametrize("seed", range(120))
def test_generated_types_show_every_value_but_their_secrets(seed):
    hint, sent, shown = generate(random.Random(seed), depth=seed % 4)
    assert view(hint, sent) == shown
