"""Any callable works, with any kind of parameter under any name."""

import abc
import dataclasses
import functools
from typing import Annotated, Any, Generic, NotRequired, ParamSpec, Required, TypedDict, TypeVar, Unpack

import pytest
from pydantic import BaseModel, Field

from define.checks import fault, properties, refusal, texts, value
from toolcast import Context, DefinitionError, Injected, Tool, Toolset, tool

T = TypeVar("T")
P = ParamSpec("P")


class Shop:
    def __init__(self, rate=1):
        self.rate = rate

    @tool
    def price(self, n: int):
        return n * self.rate

    @tool
    def odd_receiver(this, n: int):
        return n * this.rate

    def plain(self, n: int):
        return n * self.rate

    @tool
    @classmethod
    def class_inside(cls, n: int):
        return cls.__name__, n

    @classmethod
    @tool
    def class_outside(cls, n: int):
        return cls.__name__, n

    @tool
    @staticmethod
    def static_inside(n: int):
        return n

    @staticmethod
    @tool
    def static_outside(n: int):
        return n


class Outlet(Shop):
    pass


@pytest.mark.parametrize("name", ["price", "odd_receiver", "plain"])
def test_a_method_is_bound_to_its_own_instance(name):
    two, three = getattr(Shop(2), name), getattr(Shop(3), name)
    assert list(properties(two)) == ["n"]
    assert (value(two, {"n": 5}), value(three, {"n": 5}), two(5)) == (10, 15, 10)


@pytest.mark.parametrize("holder", [Outlet, Outlet()])
def test_class_and_static_methods_in_either_order(holder):
    for method in (holder.class_inside, holder.class_outside):
        assert value(method, {"n": 1}) == method(1) == ("Outlet", 1)
    for method in (holder.static_inside, holder.static_outside):
        assert value(method, {"n": 1}) == method(1) == 1


@pytest.mark.parametrize("method", [Shop.price, Shop.plain])
def test_a_method_without_its_object_is_an_error(method):
    with pytest.raises(DefinitionError, match="instance"):
        Toolset([method])


def fetch(key: str, path: str, retries: int = 1):
    """Fetch a page.

    Args:
        key: The secret.
        path: Where.
    """
    return key, path


@pytest.mark.parametrize(
    "bound",
    [
        functools.partial(fetch, "k"),
        functools.partial(fetch, key="k"),
        functools.partial(functools.partial(fetch, "k")),
        functools.update_wrapper(functools.partial(fetch, "k"), fetch),
        functools.update_wrapper(functools.partial(fetch, key="k"), fetch),
        functools.partial(tool(fetch), key="k"),
    ],
)
def test_what_a_partial_binds_is_out_of_the_models_reach(bound):
    made = tool(bound)
    assert (made.name, made.description) == ("fetch", "Fetch a page.")
    assert list(properties(made)) == ["path", "retries"]
    assert texts(made) == {"path": "Where."}
    assert value(made, {"path": "/"}) == ("k", "/")
    assert "key" in refusal(made, {"path": "/", "key": "mine"})


def test_a_bound_name_cannot_arrive_through_extra_or_unpack():
    class Options(TypedDict):
        key: str
        n: int

    def loose(key: str, **extra: str):
        return key

    def packed(**options: Unpack[Options]):
        return options

    for bound in (functools.partial(loose, "k"), functools.partial(loose, key="k")):
        assert "key" in refusal(bound, {"key": "mine"})
    assert value(functools.partial(packed, key="k"), {"n": 1}) == {"key": "k", "n": 1}
    assert "key" in refusal(functools.partial(packed, key="k"), {"n": 1, "key": "mine"})


def test_a_sync_wrapper_around_an_async_function_is_awaited():
    async def double(n: "int"):
        """Double it."""
        return n * 2

    @functools.wraps(double)
    def wrapper(*args, **kwargs):
        return double(*args, **kwargs)

    assert (tool(wrapper).name, tool(wrapper).description) == ("double", "Double it.")
    assert value(wrapper, {"n": 2}) == 4


def test_what_a_wrapper_supplies_leaves_the_schema():
    @functools.wraps(fetch)
    def keyed(path, retries=1):
        return fetch("k", path, retries)

    assert list(properties(keyed)) == ["path", "retries"]
    assert value(keyed, {"path": "/"}) == ("k", "/")


def test_a_method_of_a_generic_base_takes_the_subclasss_type():
    class Store(Generic[T]):
        def add(self, item: T, more: list[T]): ...

    class Middle(Store[list[T]]):
        pass

    class Numbers(Middle[int]):
        pass

    class Words(Store[str]):
        pass

    assert properties(Words().add) == {
        "item": {"type": "string"},
        "more": {"type": "array", "items": {"type": "string"}},
    }
    assert properties(Numbers().add)["item"] == {"type": "array", "items": {"type": "integer"}}


def test_the_return_hint_of_a_generic_base_takes_the_subclasss_type():
    class Public(BaseModel):
        name: str

    class Stored(Public):
        password: str

    class Store(Generic[T]):
        def first(self) -> "list[T]":
            return [Stored(name="a", password="hunter2")]

    class Users(Store[Public]):
        pass

    assert tool(Users().first).invoke_sync().text == '[{"name":"a"}]'


def test_a_cached_function():
    assert value(functools.cache(fetch), {"key": "k", "path": "/"}) == ("k", "/")


def test_a_callable_object():
    class Adder:
        """Add one.

        Args:
            n: The start.
        """

        async def __call__(self, n: int):
            return n + 1

    assert (tool(Adder()).name, texts(Adder()), value(Adder(), {"n": 1})) == ("Adder", {"n": "The start."}, 2)


def test_a_class_is_called_with_its_fields():
    @dataclasses.dataclass
    class Note:
        text: str
        tags: list[str] = dataclasses.field(default_factory=list)

    class Card(BaseModel):
        text: str
        tags: list[str] = Field(default_factory=list)

    for cls in (Note, Card):
        assert tool(cls).description == ""
        assert value(cls, {"text": "a"}) == cls(text="a")


def test_an_object_that_unwraps_for_ever_is_an_error():
    def loop():
        pass

    loop.__wrapped__ = loop
    assert "signature" in fault(loop)


def test_positional_only_and_variadic_parameters():
    def f(a: int, ctx: Context, /, b: int = 2, *nums: Annotated[int, "More."], c: int = 3):
        return a, b, nums, c

    assert list(properties(f)) == ["a", "b", "nums", "c"]
    assert properties(f)["nums"] == {"type": "array", "items": {"type": "integer"}, "description": "More."}
    assert value(f, {"a": 1}) == (1, 2, (), 3)
    assert value(f, {"a": 1, "nums": [7, 8], "c": 0}) == (1, 2, (7, 8), 0)


@pytest.mark.parametrize("postponed", [False, True])
@pytest.mark.parametrize("hint", ["*tuple[int, str]", "Unpack[tuple[int, str]]"])
def test_an_unpacked_tuple(load, hint, postponed):
    f = load(f"def f(*pair: {hint}): return pair", postponed).f
    assert value(f, {"pair": [1, "a"]}) == (1, "a")
    assert refusal(f, {"pair": ["a", 1]})


class Options(TypedDict, Generic[T], total=False):
    """Options.

    Attributes:
        size: How many.
    """

    query: Required[T]
    size: int
    page: Annotated[NotRequired[int], Field(ge=1)]
    user: Injected[str]


def test_the_keys_of_an_unpacked_typed_dict_are_the_properties():
    def f(**options: Unpack[Options[str]]):
        """Search.

        Args:
            **options: These.
                query: What to find.
        """
        return options

    assert tool(f).input_schema["required"] == ["query"]
    assert properties(f) == {
        "query": {"type": "string", "description": "What to find."},
        "size": {"type": "integer", "description": "How many."},
        "page": {"type": "integer", "minimum": 1},
    }
    assert value(f, {"query": "a"}, deps={"user": "ann"}) == {"query": "a", "user": "ann"}
    assert refusal(f, {"query": "a", "other": 1}, deps={"user": "ann"})


def test_typed_extra_keywords_are_allowed():
    def f(a: int, **extra: str):
        """Tag.

        Args:
            **extra: Labels.
        """
        return extra

    assert tool(f).input_schema["additionalProperties"] == {"type": "string", "description": "Labels."}
    assert value(f, {"a": 1, "x": "y", "extra": "z"}) == {"x": "y", "extra": "z"}
    assert refusal(f, {"a": 1, "x": [1]})


def test_untyped_and_forwarded_variadics_are_left_out():
    def bare(a: int, *args, **kwargs): ...
    def forwarded(a: int, *args: P.args, **kwargs: P.kwargs): ...

    for f in (bare, forwarded):
        assert list(properties(f)) == ["a"]
        assert refusal(f, {"a": 1, "b": 2})


NAMES = (
    "model_config schema title type args config runtime self cls default description properties _x größe fn"
)


@pytest.mark.parametrize("name", NAMES.split())
def test_any_parameter_name(load, name):
    f = load(f"def f({name}: int | None = 3):\n    'Args:\\n  {name}: Text.'\n    return {name}").f
    assert (texts(f), value(f, {name: 1}), value(f)) == ({name: "Text."}, 1, 3)
    assert tool(f)(**{name: 2}) == 2


def test_aliases_apply_on_the_wire_only():
    def f(
        from_: Annotated[str, Field(alias="from")], to: str = Field("b", validation_alias="To"), **rest: Any
    ):
        """Args:
        from_: The start.
        """
        return from_, to

    assert (list(properties(f)), texts(f)) == (["from", "To"], {"from": "The start."})
    assert value(f, {"from": "a"}) == ("a", "b")
    assert refusal(f, {"from": "a", "from_": "x"})


def test_an_overriding_method_inherits_its_docstring():
    class Base(abc.ABC):
        @abc.abstractmethod
        def find(self, query: str):
            """Find it.

            Args:
                query: What.
            """

    class Plain(Base):
        def find(self, query: str): ...

    class Marked(Plain):
        @tool
        def find(self, query: str): ...

    class Again(Marked):
        @tool(read_only=True)
        def find(self, query: str): ...

    for cls in (Plain, Marked, Again):
        assert (tool(cls().find).description, texts(cls().find)) == ("Find it.", {"query": "What."})


SCHEMA = {"properties": {"n": {"type": "integer"}}}


class Handler:
    def __call__(self, arguments, ctx: Context[str]):
        return arguments, ctx.deps


@pytest.mark.parametrize(
    "handler",
    [
        lambda arguments, ctx: (arguments, ctx.deps),
        lambda ctx, arguments: (arguments, ctx.deps),
        lambda arguments, ctx, /: (arguments, ctx.deps),
        functools.partial(lambda key, arguments, *, ctx: (arguments, ctx.deps), "k"),
        Handler(),
    ],
)
def test_a_schema_handler_takes_context_in_any_position(handler):
    made = Tool.from_schema(handler, name="f", input_schema=SCHEMA)
    assert value(made, {"n": 1}, deps="deps") == ({"n": 1}, "deps")


@pytest.mark.parametrize("handler", [lambda: 1, lambda a, b: 1, lambda **a: 1, "text"])
def test_a_schema_handler_that_cannot_take_one_dict_is_an_error(handler):
    with pytest.raises(DefinitionError, match="handler"):
        Tool.from_schema(handler, name="f", input_schema=SCHEMA)
