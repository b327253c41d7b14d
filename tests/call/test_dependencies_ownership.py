"""What a plain provider made for one call is closed after it. What anyone else holds is left alone."""

import asyncio
import contextvars
import functools
import gc
import queue
import sqlite3
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TextIO

import anyio
import pytest

from toolcast import Depends, Tool, ToolError, tool
from toolcast.adapting import Host

ENDINGS = ["returns", "raises", "wraps", "times out", "is cancelled"]


@pytest.fixture(autouse=True)
def no_garbage_collector():
    """It would close what a call leaves open."""
    gc.disable()
    yield
    gc.enable()


def call(provider, hint, use, ending="returns", is_async=False, **options):
    """Runs a tool that uses the dependency and ends as told. The result is returned, to keep its traceback alive."""
    started, release = threading.Event(), threading.Event()
    waits = ending in ("times out", "is cancelled")

    def end(dependency):
        started.set()
        try:
            if ending in ("raises", "wraps"):
                raise KeyError("x")
        except KeyError as error:
            if ending == "raises":
                raise
            raise ToolError("No.") from error

    def f(dependency: hint = Depends(provider)):
        use(dependency)
        end(dependency)
        if waits:
            release.wait(20)

    async def g(dependency: hint = Depends(provider)):
        if asyncio.iscoroutine(used := use(dependency)):
            await used
        end(dependency)
        if waits:
            await anyio.sleep_forever()

    async def main():
        host = Host(
            [tool(g if is_async else f, name="f", timeout=0.05 if ending == "times out" else None, **options)]
        )
        task = asyncio.create_task(host.call("f", {}))
        while ending == "is cancelled" and not task.done() and not (started.is_set() and task.cancel()):
            await asyncio.sleep(0.002)
        await asyncio.wait([task])
        release.set()
        assert await host.drain(20)
        assert ending != "returns" or not task.result().is_error, task.result().exception
        return task

    return asyncio.run(main())


@pytest.fixture
def engine(tmp_path):
    engine = pytest.importorskip("sqlalchemy").create_engine(f"sqlite:///{tmp_path}/db")
    yield engine
    engine.dispose()


class Connection(sqlite3.Connection):
    """Can be watched without being held."""

    def close(self):
        self.log.append("closed")
        super().close()


def connect(log, path=":memory:", **options):
    connection = sqlite3.connect(path, factory=Connection, **options)
    connection.log = log
    return connection


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("is_async", [False, True])
def test_a_connection_or_a_session_goes_back_to_its_pool(engine, ending, is_async):
    from sqlalchemy import Connection, orm, text

    for provider, hint in [(engine.connect, Connection), (lambda: orm.Session(engine), orm.Session)]:
        kept = call(provider, hint, lambda db: db.execute(text("SELECT 1")), ending, is_async)
        assert engine.pool.checkedout() == 0, kept


def test_also_after_a_failed_query_through_other_providers_and_in_fastapi(engine):
    from sqlalchemy import orm, text

    fastapi = pytest.importorskip("fastapi")

    def session() -> orm.Session:
        return orm.Session(engine)

    class Repository:
        def __init__(self, db: orm.Session = fastapi.Depends(session)):
            self.db = db

    def run(sql: str, repository: Repository = fastapi.Depends()):
        return repository.db.execute(text(sql))

    def bound(sql: str, db: orm.Session):
        return db.execute(text(sql)).all()

    for made in (tool(run), Tool.bind(bound, db=Depends(session))):
        results = [made.invoke_sync({"sql": sql}) for sql in ("SELECT 1 AS n", "SELECT nothing")]
        assert [results[0].text, results[1].is_error, engine.pool.checkedout()] == ['[{"n":1}]', True, 0]


def test_also_after_an_error_that_the_tool_caught(engine):
    from sqlalchemy import Connection, exc, text

    def use(db):
        with pytest.raises(exc.OperationalError):
            db.execute(text("SELECT nothing"))

    call(engine.connect, Connection, use)
    assert engine.pool.checkedout() == 0


@pytest.mark.parametrize("ending", ["returns", "raises", "is cancelled"])
def test_async_connections_and_sessions(tmp_path, ending):
    pytest.importorskip("aiosqlite")
    pytest.importorskip("greenlet")
    aio = pytest.importorskip("sqlalchemy.ext.asyncio")
    from sqlalchemy import NullPool, event, text

    engine, log = aio.create_async_engine(f"sqlite+aiosqlite:///{tmp_path}/db", poolclass=NullPool), []
    event.listen(engine.sync_engine, "close", lambda *details: log.append("closed"))

    async def started():
        return await engine.connect()

    for provider, hint in [
        (engine.connect, aio.AsyncConnection),
        (started, aio.AsyncConnection),
        (lambda: aio.AsyncSession(engine), aio.AsyncSession),
    ]:
        kept = call(provider, hint, lambda db: db.execute(text("SELECT 1")), ending, True)
        assert log.pop() == "closed", kept


@pytest.mark.parametrize("ending", ["returns", "raises", "is cancelled"])
@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)])
def test_sqlite_is_closed_and_not_committed(tmp_path, ending, executor):
    path, log = tmp_path / "db", []
    other = sqlite3.connect(path, timeout=0)
    other.execute("CREATE TABLE t (n)")

    def insert(db):
        db.execute("INSERT INTO t VALUES (1)")

    kept = call(lambda: connect(log, path), sqlite3.Connection, insert, ending, executor=executor)
    insert(other)  # The database is no longer locked.
    assert (log, other.execute("SELECT count(*) FROM t").fetchone()) == (["closed"], (1,)), kept
    other.close()


def test_sqlite_is_closed_in_the_thread_that_opened_it():
    log = []

    async def provider():
        return connect(log)

    async def f(db: sqlite3.Connection = Depends(provider), in_a_thread=Depends(dict)): ...

    assert (tool(f).invoke_sync().is_error, log) == (False, ["closed"])


def test_a_file_is_written_out_though_a_traceback_holds_it(tmp_path):
    kept = call(lambda: open(tmp_path / "log", "w"), TextIO, lambda file: file.write("a"), "raises")  # noqa: SIM115
    assert (tmp_path / "log").read_text() == "a", kept


@pytest.mark.parametrize("is_async", [False, True])
def test_an_http_client_is_closed_unless_its_transport_is_shared(is_async):
    httpx = pytest.importorskip("httpx")
    log = []

    class Client(httpx.AsyncClient if is_async else httpx.Client):
        def close(self):
            log.append("closed")

        async def aclose(self):
            log.append("closed")

    call(lambda: Client(verify=False, trust_env=False), Client, id, is_async=True)
    assert log.pop() == "closed"
    shared = httpx.MockTransport(print)
    for options in ({"transport": shared}, {"mounts": {"http://": shared}, "verify": False}):
        for hint in (Client, Any):
            call(
                lambda options=options: Client(trust_env=False, **options),
                hint,
                lambda c: log.append(c._state.name),
            )
    assert log == ["UNOPENED"] * 4


class Manager:
    uses = 0

    def __enter__(self):
        self.uses += 1
        return self

    def __exit__(self, *details): ...

    def close(self): ...  # With this, it may stand in for a connection.


def ways_to_share(value):
    """Providers of one object, none of which names it."""
    variable, pool = contextvars.ContextVar("variable", default=value), [[value]]

    class Holder:
        def __call__(self):
            return pool[0][0]

    class Singleton:
        def __new__(cls):
            return pool[0][0]

    async def awaited():
        return pool[0][0]

    return [functools.cache(lambda: pool[0][0]), lambda: variable.get(), Holder(), Singleton, awaited]


@pytest.mark.parametrize("hint", [Any, Any | None, object | None, Manager, sqlite3.Connection])
def test_a_shared_object_is_neither_entered_nor_closed(hint):
    manager, connection = Manager(), sqlite3.connect(":memory:", check_same_thread=False)
    connection.execute("BEGIN")
    for provider in (*ways_to_share(manager), *ways_to_share(connection)):
        call(provider, hint, id)
    assert (manager.uses, connection.in_transaction) == (0, True)
    connection.close()


def test_a_manager_that_cannot_be_what_the_hint_asks_for_is_entered_although_its_maker_keeps_it():
    made, got = [], []

    class Login(Manager):
        def __enter__(self):
            return "a token"

    def login():
        made.append(Login())
        return made[-1]

    call(login, str, got.append)
    assert got == ["a token"]


@pytest.mark.parametrize("ending", ["returns", "raises"])
def test_what_the_tool_puts_back_in_a_pool_stays_open(ending):
    pool = queue.SimpleQueue()
    pool.put(sqlite3.connect(":memory:", check_same_thread=False))
    call(lambda: pool.get(), sqlite3.Connection, pool.put, ending)
    connection = pool.get_nowait()
    assert connection.execute("SELECT 1").fetchone() == (1,)
    connection.close()


def test_a_new_object_of_an_unknown_class_is_entered_only_if_the_hint_asks_for_something_else():
    """Closing it might close what it shares with another, as for a copy of an API client."""

    class WithCallback(Manager):
        def __init__(self):
            self.callback, self.itself = self.__exit__, weakref.ref(self)

    uses = []
    for hint in (Manager, Any):
        call(lambda: WithCallback(), hint, lambda manager: uses.append(manager.uses))
    assert uses == [0, 1]


@pytest.mark.parametrize("rows", [0, 2000])
def test_a_unit_of_work_whose_parts_refer_to_each_other_is_entered_unless_one_is_shared(rows):
    class UnitOfWork(Manager):
        def __init__(self, pool=None):
            self.rows = [[row] for row in range(rows)]
            self.users, self.orders = {"work": self}, {"work": self, "notify": lambda: self}
            self.users["orders"], self.orders["users"] = self.orders, self.users
            self.pool = pool

    pool, uses = [], []
    pool.append(UnitOfWork(pool))
    part = UnitOfWork().users
    for provider in (lambda: UnitOfWork(pool), lambda: pool[0], lambda: part["work"]):
        call(provider, Any, lambda work: uses.append(work.uses))
    assert uses == [1, 0, 0]


@pytest.mark.parametrize("kind", ["session", "connection"])
def test_a_transaction_that_a_provider_begins_is_committed_and_the_applications_is_not(engine, kind):
    from sqlalchemy import event, orm, text

    commits = []
    event.listen(engine, "commit", lambda connection: commits.append("commit"))
    with orm.Session(engine) if kind == "session" else engine.connect() as db:
        call(lambda: db.begin(), Any, lambda transaction: db.execute(text("SELECT 1")))
        assert commits == ["commit"]
        own = db.begin()
        call(lambda: own, Any, id)
        assert own.is_active


def test_a_connection_is_closed_though_a_thread_holds_it_a_moment_longer(monkeypatch):
    monkeypatch.setattr("toolcast._call.dependencies._PAUSES", (0.01,) * 1000)  # For a busy machine.
    log, timers = [], []

    def use(db):
        timers.append(threading.Timer(0.02, [db].clear))
        timers[0].start()

    for is_async in (False, True):
        timers.clear()
        call(lambda: connect(log), sqlite3.Connection, use, is_async=is_async)
        assert log.pop() == "closed"
