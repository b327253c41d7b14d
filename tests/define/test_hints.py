"""Any hint that a type checker resolves, resolves."""

import sys
import warnings
from datetime import date
from decimal import Decimal
from typing import Annotated, LiteralString, Optional

import pytest
from annotated_types import Gt
from pydantic import BaseModel, Field, SecretStr
from typing_extensions import Doc

from define.checks import fault, properties, refusal, texts, value
from toolcast import DefinitionError, tool

pep_695 = pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the `type` statement")
# From 3.14, a hint can name what is not there yet without any import from __future__.
lazily = pytest.mark.parametrize("postponed", [True, False] if sys.version_info >= (3, 14) else [True])
MODELS = "from pydantic import BaseModel\nclass Item(BaseModel):\n    n: int"


@lazily
@pytest.mark.parametrize(
    ("statement", "hint"),
    [
        ("from models import Item", "Item"),
        ("from models import Item as Thing", "Thing | None"),
        ("import models", "models.Item"),
        ("import models as m", "Annotated[m.Item, 'Text.']"),
        ("from models import *", "Item"),
        ("from models import Item; Maybe = Optional[Item]", "Maybe"),
        ("from models import Item; Maybe: TypeAlias = 'Item | None'", "Maybe"),
        (
            "try:\n        from absent import Item\n    except ImportError:\n        from models import Item",
            "Item",
        ),
        ("from absent import Other\n    from models import Item", "Item"),
    ],
)
def test_a_name_imported_only_for_type_checkers(load, statement, hint, postponed):
    source = f"if TYPE_CHECKING:\n    {statement}\n@tool\ndef f(item: {hint}): return item.n"
    module = load(source, postponed, models=MODELS)
    assert value(module.f, {"item": {"n": 1}}) == 1
    assert not {"Item", "models", "Thing"} & vars(module).keys()


@lazily
def test_a_return_type_that_cannot_be_imported_does_not_matter(load, postponed):
    source = "if TYPE_CHECKING:\n    from absent import Row\n@tool\ndef f(n: int) -> list[Row]: return [n]"
    f = load(source, postponed).f
    assert (value(f, {"n": 1}), f.output_schema) == ([1], None)


@lazily
def test_an_argument_type_that_cannot_be_imported_fails_at_once(load, postponed):
    with pytest.raises(DefinitionError, match=r"(?s)'f'.*'row'.*absent"):
        load("if TYPE_CHECKING:\n    from absent import Row\n@tool\ndef f(row: Row): ...", postponed)


@pytest.mark.parametrize("statement", ["from cycle import Item", "import cycle; Item = cycle.Item"])
def test_an_import_cycle_is_waited_out(load, statement):
    tools = f"""
        from typing import TYPE_CHECKING
        from toolcast import tool
        if TYPE_CHECKING:
            {statement}
        @tool
        def f(item: "Item"): return item.n
    """
    module = load("from cycle import f", cycle=f"from inner import f\n{MODELS}", inner=tools)
    assert value(module.f, {"item": {"n": 1}}) == 1


@pytest.mark.parametrize(
    "kind", ["@dataclass\nclass Line:", "class Line(BaseModel):", "class Line(TypedDict):"]
)
def test_a_class_whose_own_module_imports_for_type_checkers(load, kind):
    lines = (
        "from __future__ import annotations\nfrom dataclasses import dataclass\nfrom pydantic import BaseModel\n"
        "from typing import TYPE_CHECKING, TypedDict\nif TYPE_CHECKING:\n    from datetime import date\n"
        f"{kind}\n    day: date"
    )
    f = load("from lines import Line\n@tool\ndef f(lines: list[Line]): return len(lines)", lines=lines).f
    assert value(f, {"lines": [{"day": "2027-01-02"}]}) == 1
    assert refusal(f, {"lines": [{"day": "soon"}]})


@lazily
def test_local_names(load, postponed):
    source = """
        from pydantic import AfterValidator, BaseModel, Field
        class Item(BaseModel):
            wrong: str
        MOST = 100

        def make(kind, MOST):
            class Item(BaseModel):
                n: kind
            def double(n): return n * 2
            @tool
            def f(items: list[Item], k: Annotated[int, Field(le=MOST), AfterValidator(double)]) -> Item:
                return items[0].n, k
            return f
    """
    make = load(source, postponed).make
    numbers, words = make(int, 5), make(str, 9)
    assert value(numbers, {"items": [{"n": 1}], "k": 5}) == (1, 10)
    assert value(words, {"items": [{"n": "a"}], "k": 9}) == ("a", 18)
    assert refusal(numbers, {"items": [{"n": 1}], "k": 6})
    assert words.output_schema["properties"] == {"n": {"type": "string"}}


@lazily
@pytest.mark.parametrize("indent", ["", "    "])
def test_names_defined_further_down(load, indent, postponed):
    body = [
        "@tool",
        "def f(item: Item | None, k: Annotated[int, Field(le=MOST)] = 0) -> Item: return item.n",
        "tools = Toolset([f])",
        "class Item(BaseModel):",
        "    n: int",
        "MOST = 3",
    ]
    body = ["def make():", *body, "return f"] if indent else ["", *body, "def make(): return f"]
    f = load("from pydantic import BaseModel, Field\n" + f"\n{indent}".join(body), postponed).make()
    assert value(f, {"item": {"n": 1}}) == 1
    assert properties(f)["k"]["maximum"] == 3
    assert f.output_schema["required"] == ["n"]


@lazily
def test_a_model_that_names_a_later_one(load, postponed):
    source = """
        from pydantic import BaseModel
        class Order(BaseModel):
            lines: list[Line]
        @tool
        def f(order: Order): return order.lines[0].n
        class Line(BaseModel):
            n: int
    """
    assert value(load(source, postponed).f, {"order": {"lines": [{"n": 1}]}}) == 1


@lazily
def test_names_in_a_class_body(load, postponed):
    source = """
        from datetime import date
        from pydantic import BaseModel
        class Shop:
            class Early(BaseModel):
                n: int
            @tool
            def f(self, a: Early, b: Late, c: Shop.Early): return a.n + b.n + c.n
            class Late(BaseModel):
                n: int
    """
    one = {"n": 1}
    assert value(load(source, postponed).Shop().f, {"a": one, "b": one, "c": one}) == 3


def test_a_member_does_not_hide_the_type_it_is_named_after(load):
    source = """
        from datetime import date
        class Diary:
            dict = "a field"
            def date(self): ...
            def list(self, days: list[date], more: dict[str, int]): return days
    """
    assert value(load(source).Diary().list, {"days": ["2027-01-02"], "more": {}}) == [date(2027, 1, 2)]


def test_quoted_names_inside_a_hint(load):
    source = (
        f"""{MODELS}\ndef f(a: list["Item"], b: Optional["Item"], c: Literal["Item"]): return a[0].n + b.n"""
    )
    assert value(load(source, False).f, {"a": [{"n": 1}], "b": {"n": 2}, "c": "Item"}) == 3


def test_reading_a_hint_leaves_it_as_it_was(load):
    source = """
        @tool
        def f(item: Optional["Later"]): ...
        class Later(TypedDict):
            n: int
    """
    module = load(source, False)
    assert module.get_type_hints(module.f.fn)["item"] == Optional[module.Later]


@pytest.mark.parametrize("postponed", [False, True])
def test_an_alias_that_names_itself(load, postponed):
    f = load('Tree = Union[int, list["Tree"]]\ndef f(tree: Tree): return tree', postponed).f
    assert value(f, {"tree": [1, [2, [3]]]}) == [1, [2, [3]]]
    assert refusal(f, {"tree": [1, [2, ["x"]]]})


@pep_695
@pytest.mark.parametrize("postponed", [False, True])
def test_type_statements_and_type_parameters(load, postponed):
    source = """
        from pydantic import Field
        if TYPE_CHECKING:
            from models import Item
        type Ids = list[int]
        type Many[T] = list[T]
        type Size = Annotated[int, Field(ge=1, description="Page size")]
        type Items = list[Item]
        type Laters = list[Later]
        type Tree = int | list[Tree]

        @tool
        def f[T: int](ids: Ids, many: Many[str], size: Size, x: T): return x
        @tool
        def g(items: Items | None, laters: Laters, tree: Tree): return items[0].n, laters, tree

        class Box[T: str]:
            @tool
            def put(self, x: T): return x
            def plain(self, x: list[T]): return x
        class Later(TypedDict):
            n: int
    """
    module = load(source, postponed, models=MODELS)
    assert properties(module.f) == {
        "ids": {"type": "array", "items": {"type": "integer"}},
        "many": {"type": "array", "items": {"type": "string"}},
        "size": {"type": "integer", "minimum": 1, "description": "Page size"},
        "x": {"type": "integer"},
    }
    assert value(module.g, {"items": [{"n": 1}], "laters": [{"n": 2}], "tree": [[3]]}) == (
        1,
        [{"n": 2}],
        [[3]],
    )
    assert properties(module.Box().put) == {"x": {"type": "string"}}
    assert properties(module.Box().plain)["x"]["items"] == {"type": "string"}


@pytest.mark.parametrize("postponed", [False, True])
def test_the_standard_typed_dict_at_any_depth(load, postponed):
    source = """
        from dataclasses import dataclass
        class Base(TypedDict):
            n: int
        class Node(Base):
            kids: NotRequired[list["Node"]]
        @dataclass
        class Holder:
            node: Node
        def f(holder: Holder, base: Base | None = None): return holder.node
    """
    f = load(source, postponed).f
    node = {"n": 1, "kids": [{"n": 2}]}
    assert value(f, {"holder": {"node": node}}) == node
    assert refusal(f, {"holder": {"node": {"n": 1, "kids": [{}]}}})


def test_field_and_annotated():
    def f(
        a: Annotated[int, "Page size"],
        b: Annotated[int, Gt(0)],
        c: Annotated[int, Doc("Doc.")],
        d: Annotated[int, Field(ge=1, description="Maybe.")] | None = None,
        e: int = Field(5, ge=1, description="Page size"),
        g: Annotated[list[int], Field(default_factory=list)] = [1],
        h: date = Field("2027-01-02", validate_default=True),
    ):
        """Args:
        a: Loses.
        b: Stays.
        d: Loses.
        e: Loses.
        """
        return d, e, g, h

    assert texts(f) == {"a": "Page size", "b": "Stays.", "c": "Doc.", "d": "Maybe.", "e": "Page size"}
    assert properties(f)["e"] == {"type": "integer", "minimum": 1, "description": "Page size", "default": 5}
    assert properties(f)["d"]["anyOf"] == [{"type": "integer", "minimum": 1}, {"type": "null"}]
    good = {"a": 1, "b": 1, "c": 1}
    assert value(f, good) == (None, 5, [1], date(2027, 1, 2))
    for name in "bde":
        assert name in refusal(f, {**good, name: 0})


@pytest.mark.filterwarnings("error")
def test_what_else_a_parameter_can_say():
    def f(sql: LiteralString, old: int = Field(0, deprecated=True), price: Decimal = 5): ...

    assert properties(f)["sql"] == {"type": "string"}
    assert properties(f)["old"]["deprecated"] is True
    assert properties(f)["price"]["default"] == "5"


def test_required_fields():
    def f(a: int = Field(description="A."), b: int = Field(...), c: int = ..., d=1): ...

    assert tool(f).input_schema["required"] == ["a", "b", "c"]


def test_a_mutable_default_is_fresh_each_time():
    def f(acc: list[int] = [], deep: dict[str, list[int]] = {"a": []}, field: list[int] = Field([])):
        for held in (acc, deep["a"], field):
            held.append(1)
        return len(acc), len(deep["a"]), len(field)

    made = tool(f)
    assert value(made) == value(made) == (1, 1, 1)


def test_a_plain_default_of_a_secret_goes_unsaid_at_any_depth():
    class Login(BaseModel):
        user: str = "ada"
        password: SecretStr = "hunter2"
        pin: int = Field(4711, json_schema_extra={"writeOnly": True})

    def f(
        key: SecretStr = "hunter2",
        optional: SecretStr | None = "hunter2",
        several: dict[str, list[SecretStr]] = {"a": ["hunter2"]},
        declared: Annotated[str, Field(json_schema_extra={"format": "password"})] = "hunter2",
        login: Login = Login.model_construct(),
        other: Login | None = None,
    ) -> Login: ...

    with warnings.catch_warnings(action="ignore"):  # pydantic's serializer expects a `SecretStr`.
        item = tool(f)
    for schema in (str(item.input_schema), str(item.output_schema)):
        assert ["ada" in schema, "hunter2" in schema, "4711" in schema] == [True, False, False]


def test_a_default_that_is_secret_or_not_json_goes_unsaid():
    unset = object()

    def f(key: SecretStr = SecretStr("hunter2"), n: int = unset, most: float = float("inf")):
        return n is unset

    assert not any("default" in schema for schema in properties(f).values())
    assert value(f) is True


class Node(BaseModel):
    n: int
    kids: list["Node"] = []


def test_a_recursive_model_is_validated_at_every_level():
    def f(a: Node, b: Node | None = None): ...

    assert list(tool(f).input_schema["$defs"]) == ["Node"]
    assert "a.kids[0].kids[0].n" in refusal(f, {"a": {"n": 1, "kids": [{"n": 2, "kids": [{"n": "x"}]}]}})


@lazily
def test_a_hint_that_fails_does_not_spoil_the_others(load, postponed):
    message = fault(load("def f(a: int, b: Nowhere, c: list[int], d: int.nothing): ...", postponed).f)
    assert [name for name in "abcd" if f"parameter '{name}'" in message] == ["b", "d"]
