"""A function that someone else wrote gives the model the part of its signature that JSON can carry."""

import dataclasses
import enum
import functools
import io
import sqlite3
import subprocess
import sys
import warnings
from collections.abc import Callable
from types import EllipsisType
from typing import Annotated, BinaryIO, Literal, NotRequired, Protocol, TypeVar, Unpack

import pytest
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypeAliasType, TypedDict

from define.checks import fault, properties, refusal, value
from toolcast import Injected, dialects, tool


class NotSetType:
    __hash__ = None  # pydantic copies a default that it cannot hash.


class Readable(Protocol):
    def read(self) -> bytes: ...


class Default(enum.Enum):
    DEFAULT = 0


NOT_SET = NotSetType()
Key = TypeAliasType("Key", str | memoryview)


def taking(hint):
    def f(x):
        return x

    f.__annotations__["x"] = hint
    return f


@pytest.mark.parametrize(
    ("hint", "part", "sent"),
    [
        (str | memoryview, str, "a"),
        (int | NotSetType | None, int | None, None),
        (str | Readable | type[int] | BaseModel | Callable[[], int], str, "a"),
        (list[str | BinaryIO], list[str], ["a"]),
        (dict[Key, list[int | memoryview] | set[io.BytesIO]], dict[str, list[int]], {"a": [1]}),
        (tuple[Key, ...] | NotSetType, tuple[str, ...], ("a",)),
        (Annotated[int | NotSetType, Field(gt=0)], Annotated[int, Field(gt=0)], 1),
        (TypeVar("T", str, memoryview), str, "a"),
    ],
)
def test_union_members_with_no_json_form_are_left_out(hint, part, sent):
    assert properties(taking(hint)) == properties(taking(part))
    assert value(taking(hint), {"x": sent}) == sent


def test_a_sentinel_default_arrives_as_the_same_object():
    def f(
        body: str | NotSetType = NOT_SET,
        wait: Default | float = Default.DEFAULT,
        size: int | EllipsisType = ...,
    ):
        return [body is NOT_SET, wait is Default.DEFAULT, size is ...]

    assert properties(f) == {
        "body": {"type": "string"},
        "wait": {"type": "number"},
        "size": {"type": "integer"},
    }
    assert value(f, {}) == [True] * 3
    assert value(f, {"body": "a", "wait": 0, "size": 1}) == [False] * 3


def test_an_optional_parameter_with_no_json_form_keeps_its_default():
    def f(retry: NotSetType = NOT_SET, n: int = 1, /, *hooks: Callable, done: Callable | None = None):
        return [retry is NOT_SET, n, hooks, done]

    assert list(properties(f)) == ["n"]
    assert value(f, {"n": 2}) == [True, 2, (), None]
    assert "done" in refusal(f, {"done": None})
    assert [note.partition(":")[0] for note in tool(f).notes] == ["retry", "hooks", "done"]
    assert set(tool(f).notes) <= set(tool(f).in_dialect(dialects.OPENAI_STRICT).notes)
    assert tool(f).context_parameters == ()


def test_a_parameter_that_is_left_out_cannot_come_through_extra():
    def f(out: io.StringIO = Field(default_factory=io.StringIO), **extra: str):
        return type(out).__name__

    assert value(f, {"a": "b"}) == "StringIO"
    assert "out" in refusal(f, {"out": "b"})


def test_optional_keys_of_unpack_are_left_out():
    class Options(TypedDict):
        size: int
        done: NotRequired[Callable[[], None]]

    def f(**options: Unpack[Options]):
        return options

    assert list(properties(f)) == ["size"]
    assert value(f, {"size": 1}) == {"size": 1}


@pytest.mark.parametrize("hint", [sqlite3.Connection, sqlite3.Connection | None, list[BinaryIO | Readable]])
def test_a_required_parameter_with_no_json_form_names_the_ways_out(hint):
    assert all(word in fault(taking(hint)) for word in ("'x'", "no JSON form", "Depends", "bind"))


@dataclasses.dataclass
class Source:
    name: str | memoryview
    key: NotSetType | None = None
    parent: "Source | None" = None


class Job(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    name: str | io.BytesIO
    key: Callable[[], int] | None = None


class Upload(TypedDict):
    name: str | BinaryIO
    key: NotRequired[NotSetType]


@pytest.mark.parametrize("cls", [Source, Job, Upload])
@pytest.mark.parametrize("dialect", [dialects.PORTABLE, dialects.OPENAI_STRICT])
def test_the_fields_of_a_class_are_narrowed_too(cls, dialect):
    received = []

    def f(one: cls, many: list[cls]):
        received.extend([one, *many])

    made = tool(f).in_dialect(dialect)
    assert "'key'" not in str(made.input_schema)
    result = made.invoke_sync(made.encode(one=cls(name="a"), many=[cls(name="b")]))
    assert received == [cls(name="a"), cls(name="b")], result.text
    assert made.invoke_sync({"one": {"name": "a", "key": "k"}, "many": []}).is_error


def test_narrowing_does_not_excuse_a_hidden_field():
    @dataclasses.dataclass
    class Order:
        kind: type[int] | None = None
        user: Injected[str] = ""
        key: NotSetType | None = None

    assert "'x'" in fault(taking(Order))


def test_a_decorator_is_not_handed_arguments_that_were_not_sent():
    def deprecating(fn):
        @functools.wraps(fn)
        def wrapper(*args, **kwargs):
            if "old" in kwargs:
                warnings.warn("old is deprecated", DeprecationWarning, stacklevel=2)
            return [list(kwargs), fn(*args, **kwargs)]

        return wrapper

    @deprecating
    def f(new: int, old: int | None = None, done: Callable | None = None):
        return new

    assert value(f, {"new": 1}) == [["new"], 1]


def test_an_alias_is_resolved_where_it_was_written(load):
    module = load(
        """
        from kinds import Ref
        import kinds
        if TYPE_CHECKING:
            from kinds import Level

        def f(ref: Ref, url: kinds.Url, level: Level): ...
        """,
        kinds="""
        from typing import TYPE_CHECKING, Literal, Union
        Ref = Union["Decimal", "Size"]
        Size = list[int]
        if TYPE_CHECKING:
            from decimal import Decimal
            Url = Union[str, memoryview]
            Level = Literal["low", "high"]
        """,
    )
    ref, url, level = properties(module.f).values()
    assert [member["type"] for member in ref["anyOf"]] == ["string", "array"]
    assert (url, level["enum"]) == ({"type": "string"}, ["low", "high"])


def test_a_class_of_a_package_that_is_not_installed_is_left_out_of_a_union(load):
    module = load("""
        if TYPE_CHECKING:
            import absent_frames as af
            from _typeshed import SupportsRead

        def f(data: str | af.Frame | SupportsRead[bytes], index: af.Index | None = None): ...
        def g(data: af.Frame): ...
    """)
    assert properties(module.f) == {"data": {"type": "string"}}
    assert "absent_frames" in fault(module.g)


def test_traceable_adds_no_property(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    traceable = pytest.importorskip("langsmith").traceable

    @traceable
    def f(city: str, **extra: str):
        return city

    @traceable
    def g(config=None): ...

    assert (list(properties(f)), list(properties(g))) == (["city"], ["config"])
    assert value(f, {"city": "Oslo"}) == "Oslo"
    assert "langsmith_extra" in refusal(f, {"city": "Oslo", "langsmith_extra": "x"})


def test_fastapi_parameters_give_their_constraints_and_text():
    fastapi = pytest.importorskip("fastapi")

    def f(
        book: Annotated[int, fastapi.Path(ge=1, description="Its number.")],
        note: str = fastapi.Body(max_length=3, embed=True),
        sort: Literal["a", "b"] = fastapi.Query("a", alias="sort-by"),
        debug: bool = fastapi.Query(False, include_in_schema=False),
    ):
        return [book, note, sort, debug]

    assert properties(f) == {
        "book": {"type": "integer", "minimum": 1, "description": "Its number."},
        "note": {"type": "string", "maxLength": 3},
        "sort-by": {"type": "string", "enum": ["a", "b"], "default": "a"},
    }
    assert value(f, {"book": 1, "note": "x"}) == [1, "x", "a", False]
    assert "book" in refusal(f, {"book": 0, "note": "x"})


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="pydantic 1 ends with Python 3.13")
def test_a_field_of_pydantic_1_is_read_like_one_of_pydantic_2():
    from pydantic import v1

    def f(
        code: Annotated[str, v1.Field(regex="^a$")],
        name: str = v1.Field(...),
        size: int = v1.Field(5, ge=1, description="Page size."),
        user: Injected[str] = v1.Field("guest"),
    ):
        return [size, user]

    assert tool(f).input_schema["required"] == ["code", "name"]
    assert properties(f)["size"] == {
        "type": "integer",
        "minimum": 1,
        "description": "Page size.",
        "default": 5,
    }
    assert value(f, {"code": "a", "name": "n"}) == [5, "guest"]
    assert "code" in refusal(f, {"code": "b", "name": "n"})


def test_a_dataclass_field_is_no_value():
    def f(
        tags: list[str] = dataclasses.field(default_factory=list), size: int = dataclasses.field(default=5)
    ):
        return [tags, size]

    assert value(f, {}) == [[], 5]


def test_a_typer_option_is_no_value():
    typer = pytest.importorskip("typer")

    def f(name: Annotated[str, typer.Option("--name", help="Who.")], count: int = typer.Option(2, min=1)):
        return name * count

    assert properties(f) == {
        "name": {"type": "string", "description": "Who."},
        "count": {"type": "integer", "minimum": 1, "default": 2},
    }
    assert value(f, {"name": "a"}) == "aa"


def test_running_without_docstrings_warns_once():
    program = "import toolcast\ndef f():\n 'Doc.'\ndef g():\n 'Doc.'\ntoolcast.Toolset([f, g])"
    done = subprocess.run([sys.executable, "-OO", "-c", program], capture_output=True, text=True, check=True)
    assert done.stderr.count("tools have lost their descriptions") == 1


def test_a_default_url_with_a_password_is_not_shown():
    def f(url: str = "postgres://ann:hunter2@db/shop"):
        return url

    assert properties(f) == {"url": {"type": "string"}}
    assert "hunter2" in value(f, {})
