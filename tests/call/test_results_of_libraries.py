"""What people return has a form: frames, rows, ORM objects, other libraries' classes, and images."""

import abc
import collections
import dataclasses
import io
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from datetime import date
from typing import Annotated, Any, Protocol

import pytest
from pydantic import BaseModel, ConfigDict, PlainSerializer

from toolcast import DefinitionError, Image, tool


def define(hint, value=None):
    def f():
        return value

    f.__annotations__ = {"return": hint}
    return tool(f)


def sent(value, hint=Any):
    result = define(hint, value).invoke_sync()
    assert not result.is_error, result.exception
    assert result.value is value
    return json.loads(result.text)


def test_a_pandas_frame_gives_its_records():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {
            "id": [2**60, 2],
            "day": pd.to_datetime(["2027-01-02", None]),
            "count": pd.array([None, 3], dtype="Int64"),
            "price": [1.5, None],
        }
    )
    records = [
        {"id": 2**60, "day": "2027-01-02T00:00:00", "count": None, "price": 1.5},
        {"id": 2, "day": None, "count": 3, "price": None},
    ]

    class Report(BaseModel):
        model_config = ConfigDict(arbitrary_types_allowed=True)
        table: pd.DataFrame

    assert sent(frame, pd.DataFrame) == records
    assert sent([Report(table=frame)], list[Report]) == [{"table": records}]
    assert sent(frame[frame.id == 2]) == records[1:]
    assert sent({"day": pd.NaT, "count": pd.NA, "sum": frame.id.sum()}) == {
        "day": None,
        "count": None,
        "sum": 2**60 + 2,
    }


def test_a_pandas_index_that_carries_data_is_kept():
    pd = pytest.importorskip("pandas")
    sales = pd.DataFrame({"city": ["Oslo", "Oslo", "Rome"], "year": [1, 2, 1], "n": [1, 2, 4]})
    assert sent(sales.groupby("city").n.sum()) == {"Oslo": 3, "Rome": 4}
    assert sent(sales.groupby(["city", "year"]).sum())[2] == {"city": "Rome", "year": 1, "n": 4}
    assert sent(sales.groupby("year").agg({"n": ["min", "max"]}))[0] == {"year": 1, "n.min": 1, "n.max": 4}
    assert sent(sales.describe())[0] == {"index": "count", "year": 3, "n": 3}
    assert sent(pd.DataFrame([[1, 2]], columns=["a", "a"])) == [{"a": 1, "a_2": 2}]
    assert sent(sales.n) == [1, 2, 4]
    # The labels of a count are the values that were counted.
    assert sent(pd.Series([7, 7, 9]).value_counts()) == {"7": 2, "9": 1}
    assert sent(pd.DataFrame({"n": [5, 6]}, index=[2026, 2027]))[0] == {"index": 2026, "n": 5}


def test_a_polars_frame_gives_its_records():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"day": [date(2027, 1, 2), None]})
    assert (
        sent({"rows": frame})
        == {"rows": sent(frame.lazy())}
        == {"rows": [{"day": "2027-01-02"}, {"day": None}]}
    )


def test_numpy_values():
    np = pytest.importorskip("numpy")
    values = [
        np.eye(1),
        np.int8(1),
        np.float32(0.1),
        np.datetime64("2027-01-02T03:04", "ns"),
        np.datetime64("2027-01-02"),
    ]
    assert sent(values) == [[[1.0]], 1, 0.1, "2027-01-02T03:04:00", "2027-01-02"]
    assert sent(np.array([(1, "a")], dtype=[("n", "i4"), ("s", "U1")])) == [{"n": 1, "s": "a"}]


JOIN = "SELECT 1 AS id, 'ann' AS name, 2 AS id, 3 AS id_2"
JOINED = {"id": 1, "name": "ann", "id_3": 2, "id_2": 3}


def test_a_row_keeps_every_column_and_its_name():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    assert sent(connection.execute(JOIN).fetchall(), list[sqlite3.Row]) == [JOINED]
    connection.close()
    assert sent(collections.namedtuple("Row", "id name")(1, "ann")) == {"id": 1, "name": "ann"}


@pytest.fixture
def engine():
    sqlalchemy = pytest.importorskip("sqlalchemy")
    engine = sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.StaticPool)
    yield engine
    engine.dispose()


def test_sqlalchemy_rows(engine):
    with engine.connect() as connection:
        assert sent(connection.exec_driver_sql(JOIN).all()) == [JOINED]
        assert sent(connection.exec_driver_sql(JOIN).mappings().all()) == [JOINED]
        assert json.loads(define(Any, connection.exec_driver_sql(JOIN)).invoke_sync().text) == [JOINED]


def test_a_sqlalchemy_url_keeps_its_password():
    url = pytest.importorskip("sqlalchemy").make_url("postgresql://app:hunter2@db/shop")
    assert sent({"url": url}) == {"url": "postgresql://app:***@db/shop"}


def test_an_orm_object_gives_the_declared_fields_or_else_its_columns(engine):
    from sqlalchemy import ForeignKey, orm

    class Base(orm.DeclarativeBase):
        pass

    class Owner(Base):
        __tablename__ = "owner"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        password: orm.Mapped[str]

    class Ticket(orm.MappedAsDataclass, Base):
        __tablename__ = "ticket"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        title: orm.Mapped[str | None]
        owner: orm.Mapped[Owner] = orm.relationship()
        owner_id: orm.Mapped[int] = orm.mapped_column(ForeignKey("owner.id"), init=False)

    class OwnerOut(BaseModel):
        model_config = ConfigDict(from_attributes=True)
        id: int

    class TicketOut(BaseModel):
        model_config = ConfigDict(from_attributes=True)
        title: str
        owner: OwnerOut
        urgent: bool = False

    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add(ticket := Ticket(id=1, title="Leak", owner=Owner(id=2, password="hunter2")))
        session.commit()
        assert sent([ticket], list[TicketOut]) == [{"title": "Leak", "owner": {"id": 2}, "urgent": False}]
        assert sent(ticket, Ticket) == sent(ticket) == {"id": 1, "title": "Leak", "owner_id": 2}
        ticket.title = None  # It is no longer valid, which must not show more of it.
        assert sent(ticket, TicketOut | str) == {"title": None, "owner": {"id": 2}, "urgent": False}


def test_a_committed_sqlmodel_row_is_read_again_or_is_an_error(engine):
    sqlmodel = pytest.importorskip("sqlmodel")

    class Public(sqlmodel.SQLModel, registry=pytest.importorskip("sqlalchemy.orm").registry()):
        name: str

    class Hero(Public, table=True):
        id: int | None = sqlmodel.Field(None, primary_key=True)

    Hero.metadata.create_all(engine)
    with sqlmodel.Session(engine) as session:
        session.add(hero := Hero(name="ann"))
        for hint, expected in [
            (Any, {"id": 1, "name": "ann"}),
            (Hero, {"id": 1, "name": "ann"}),
            (Public, {"name": "ann"}),
        ]:
            session.commit()
            assert sent([hero], list[hint]) == [expected]
        session.commit()
    result = define(Hero, hero).invoke_sync()
    assert result.is_error
    assert "did run" in result.text


def test_attrs_and_msgspec_objects():
    attrs, msgspec = pytest.importorskip("attrs"), pytest.importorskip("msgspec")

    class Line(msgspec.Struct, rename="camel"):
        due_date: date
        note: Any = msgspec.UNSET

    @attrs.define
    class Order:
        lines: list[Line]
        _token: str = "hunter2"

    assert sent(Order([Line(date(2027, 1, 2))]), Order) == {"lines": [{"dueDate": "2027-01-02"}]}


@pytest.mark.filterwarnings("ignore:Core Pydantic V1")
def test_a_pydantic_v1_model():
    v1 = pytest.importorskip("pydantic.v1")
    fields = {"user_name": (str, v1.Field(alias="userName")), "key": (v1.SecretStr, ...)}
    model = v1.create_model("Old", **fields, token=(str, v1.Field("hunter2", exclude=True)))
    assert sent([model(userName="ann", key="hunter2")], list[model]) == [
        {"userName": "ann", "key": "**********"}
    ]


@pytest.mark.parametrize("mode", ["RGB", "P", "CMYK", "F", "RGBA"])
def test_a_pil_image_is_an_image(mode):
    pil = pytest.importorskip("PIL.Image")
    caption, image = define(list[str | pil.Image], ["A chart.", pil.new(mode, (3, 2))]).invoke_sync().content
    assert (caption, type(image), image.media_type) == ("A chart.", Image, "image/png")
    assert pil.open(io.BytesIO(image.data)).size == (3, 2)


class Opaque:
    pass


class Exports:
    def to_dict(self):
        return {"on": date(2027, 1, 2)}


class Pages:
    def __iter__(self):
        yield Exports()


class Shape:
    pass


@dataclasses.dataclass
class Circle(Shape):
    radius: int


class Abstract(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Speaks(Protocol):
    def speak(self): ...


def test_a_client_that_can_be_indexed_is_not_read_as_a_mapping():
    class Store:
        def keys(self):
            return ["password"]

        def __getitem__(self, key):
            return "hunter2"

    assert "no JSON form" in define(Any, Store()).invoke_sync().text


def test_an_http_response_gives_its_status_and_body():
    response = pytest.importorskip("httpx").Response(404, json={"a": 1}, headers={"set-cookie": "hunter2"})
    assert sent(response, type(response)) == {"status_code": 404, "body": {"a": 1}}


def test_an_object_may_say_what_its_data_is():
    assert sent(Pages(), Pages) == [{"on": "2027-01-02"}]


@pytest.mark.parametrize(
    "hint",
    [
        Opaque,
        "Opaque",
        Opaque | None,
        list[Opaque],
        dict[str, list[Opaque]],
        Iterator[Opaque],
        Annotated[Opaque, "a handle"],
        sqlite3.Connection,
        threading.Thread,
        Callable[[], int],
    ],
)
def test_a_hint_that_can_never_be_sent_is_a_definition_error(hint):
    with pytest.raises(
        DefinitionError, match=r"it returns (Opaque|Connection|Thread|Callable), which has no JSON form"
    ):
        define(hint)


@pytest.mark.parametrize(
    "hint",
    [
        Shape,
        Abstract,
        Speaks,
        object,
        Any,
        "Missing",
        Opaque | str,
        Annotated[Opaque, PlainSerializer(repr)],
        Image,
    ],
)
def test_a_hint_that_may_be_sendable_is_taken(hint):
    assert sent(Circle(1), hint) in ({"radius": 1}, "Circle(radius=1)")


@pytest.mark.parametrize("library", ["sqlalchemy", "sqlmodel"])
def test_a_column_that_the_query_left_out_is_not_loaded(engine, library):
    from sqlalchemy import orm, select

    if library == "sqlmodel":
        sqlmodel = pytest.importorskip("sqlmodel")

        class Base(sqlmodel.SQLModel, registry=orm.registry()): ...

        class User(Base, table=True):
            id: int = sqlmodel.Field(primary_key=True)
            name: str | None = None
            password: str
    else:

        class Base(orm.DeclarativeBase): ...

        class User(Base):
            __tablename__ = "user"
            id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
            name: orm.Mapped[str | None]
            password: orm.Mapped[str]

    Base.metadata.create_all(engine)
    with orm.Session(engine) as session, session.begin():
        session.add(User(id=1, password="hunter2"))
    for option in (
        orm.load_only(User.name),
        orm.defer(User.password),
        orm.defer(User.password, raiseload=True),
    ):
        with orm.Session(engine) as session:
            user = session.scalars(select(User).options(option)).one()
            assert sent(user) == sent(user, User) == {"id": 1, "name": None}
