"""`Depends`: when providers open and close, where they run, and what their failures mean."""

import asyncio
import contextlib
import contextvars
import functools
import importlib
import multiprocessing
import os
import sqlite3
import subprocess
import sys
import threading
import types
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Protocol

import anyio
import pytest

from toolcast import Context, DefinitionError, Depends, Injected, ToolError, Toolset, tool
from toolcast.adapting import Host

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


@pytest.fixture
def log():
    return []


async def until(condition):
    with anyio.fail_after(20):
        while not condition():
            await anyio.sleep(0.002)


def transaction(kind, log, name="db", *, fails=None, swallows=False):
    """A provider that logs `open`, then `commit` or `rollback`."""

    @contextlib.contextmanager
    def manager():
        if fails == "open":
            raise ConnectionError("no route to the database")
        log.append(f"open {name}")
        try:
            yield name
        except BaseException as error:
            log.append(f"rollback {name} {type(error).__name__}")
            if not swallows:
                raise
        else:
            if fails == "close":
                raise ConnectionError("the commit was lost")
            log.append(f"commit {name}")

    def generator():
        with manager() as value:
            yield value

    async def async_generator():
        with manager() as value:
            try:
                yield value
            finally:
                await anyio.sleep(0.001)

    return {
        "generator": generator,
        "manager": manager,
        "factory": lambda: manager(),
        "async generator": async_generator,
        "async manager": contextlib.asynccontextmanager(async_generator),
        "async factory": lambda: contextlib.asynccontextmanager(async_generator)(),
    }[kind]


KINDS = ["generator", "manager", "factory", "async generator", "async manager", "async factory"]
every_kind = pytest.mark.parametrize("kind", KINDS)
sync_and_async = pytest.mark.parametrize("is_async", [False, True])
two_kinds = pytest.mark.parametrize("kind", ["generator", "async generator"])


def using(outer, inner, body, is_async, **options):
    def f(n: int = 0, a: str = Depends(outer), b: str = Depends(inner)):
        return body(a, b)

    async def g(n: int = 0, a: str = Depends(outer), b: str = Depends(inner)):
        return body(a, b)

    return tool(g if is_async else f, name="f", **options)


@every_kind
@sync_and_async
async def test_providers_open_in_order_and_close_in_reverse(kind, is_async, log):
    first, second = transaction("generator", log, "a"), transaction(kind, log, "b")
    t = using(first, second, lambda a, b: log.append("run") or a + b, is_async)
    assert list(t.input_schema["properties"]) == ["n"]
    assert (await t.invoke()).text == t.invoke_sync().text == "ab"
    assert log == ["open a", "open b", "run", "commit b", "commit a"] * 2


@every_kind
@sync_and_async
@pytest.mark.parametrize("error", [ToolError("Too little money."), KeyError("x")])
async def test_the_tools_exception_reaches_each_provider_and_none_can_swallow_it(kind, is_async, error, log):
    def body(a, b):
        raise error

    result = await using(
        transaction(kind, log, "a"), transaction(kind, log, "b", swallows=True), body, is_async
    ).invoke()
    assert (result.is_error, result.exception) == (True, error)
    assert log[2:] == [f"rollback b {type(error).__name__}", f"rollback a {type(error).__name__}"]


@two_kinds
@sync_and_async
async def test_a_failure_to_open_or_to_close_is_an_error_and_rolls_the_others_back(kind, is_async, log):
    outer = transaction(kind, log, "a")
    result = await using(
        outer, transaction(kind, log, fails="open"), lambda a, b: log.append("run"), is_async
    ).invoke()
    assert "did not run" in result.text
    assert log == ["open a", "rollback a ConnectionError"]
    result = await using(
        outer, transaction(kind, log, fails="close"), lambda a, b: "Paid.", is_async
    ).invoke()
    assert (result.is_error, "Paid" in result.text, "did not run" in result.text) == (True, False, False)
    assert log[-1] == "rollback a ConnectionError"


async def test_a_providers_tool_error_reaches_the_model():
    def sign_in():
        raise ToolError("Sign in first.")

    def translate():
        try:
            yield
        except KeyError:
            raise ToolError("No such account.") from None

    assert (await using(sign_in, dict, lambda a, b: 1, False).invoke()).text == "Sign in first."
    assert (await using(translate, dict, lambda a, b: b["x"], False).invoke()).text == "No such account."


async def test_nothing_opens_for_an_invalid_or_refused_call_and_the_model_cannot_fill_it(log):
    provider = transaction("generator", log)
    t = using(provider, provider, lambda a, b: a, False, approval=True)
    for arguments, approve in (({"n": "x"}, True), ({"a": "admin"}, True), ({}, False)):
        assert (await t.invoke(arguments, approve=lambda call, approve=approve: approve)).is_error
    assert log == []
    await t.invoke(approve=lambda call: log.append("asked") is None)
    assert log == ["asked", "open db", "commit db"]


@two_kinds
@pytest.mark.parametrize("how", ["timeout", "cancel"])
@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)])
async def test_providers_stay_open_until_an_abandoned_thread_has_ended(kind, how, executor, log):
    release, provider = threading.Event(), transaction(kind, log)

    def body(a, b):
        log.append("run")
        release.wait(20)
        log.append("ended")

    host = Host(
        [using(provider, provider, body, False, timeout=0.3 if how == "timeout" else None, executor=executor)]
    )
    if how == "timeout":
        assert "unknown" in (await host.call("f", {})).text
    else:
        async with anyio.create_task_group() as group:
            group.start_soon(host.call, "f", {})
            await until(lambda: "run" in log)
            group.cancel_scope.cancel()
    assert not await host.drain(0.03)
    assert log == ["open db", "run"]
    release.set()
    assert await host.drain(20)
    assert log == ["open db", "run", "ended", "commit db"]


@two_kinds
@pytest.mark.parametrize("options", [{}, {"timeout": 20}])
async def test_a_cancelled_async_tool_rolls_back_though_the_rollback_must_wait(kind, options, log):
    @tool(**options)
    async def f(db=Depends(transaction(kind, log))):
        log.append("run")
        await anyio.sleep_forever()

    async with anyio.create_task_group() as group:
        group.start_soon(f.invoke)
        await until(lambda: "run" in log)
        group.cancel_scope.cancel()
    await until(lambda: len(log) == 3)
    assert log[2].startswith("rollback db Cancelled")


def test_a_commit_outlasts_task_cancel_and_the_cancellation_still_arrives(log):
    async def session():
        yield
        log.append("committing")
        await asyncio.sleep(0.05)
        log.append("committed")

    async def f(db=Depends(session)): ...

    async def main():
        task = asyncio.create_task(tool(f).invoke())
        await until(lambda: log)
        for _ in range(3):
            task.cancel()
            await asyncio.sleep(0)
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(main())
    assert log == ["committing", "committed"]


async def test_a_provider_may_hold_a_task_group_and_use_deadlines_as_it_closes():
    async def heartbeat():
        async with anyio.create_task_group() as group:
            group.start_soon(anyio.sleep_forever)
            yield "beating"
            with anyio.move_on_after(0.01):
                await anyio.sleep_forever()
            group.cancel_scope.cancel()

    async def f(state=Depends(heartbeat)):
        return state

    with anyio.fail_after(5):
        assert (await tool(f).invoke()).text == "beating"


async def test_a_call_that_timed_out_while_opening_never_runs(log):
    release = threading.Event()

    def slow():
        release.wait(20)
        yield from transaction("generator", log)()

    host = Host([using(slow, slow, lambda a, b: log.append("run"), False, timeout=0.2)])
    assert "timed out" in (await host.call("f", {})).text
    release.set()
    await host.drain(20)
    assert "run" not in log
    assert "commit db" not in log


async def test_a_generator_that_is_given_up_half_way_is_not_committed(log):
    @tool(timeout=0.2)
    def f(db=Depends(transaction("generator", log))):
        while True:
            yield threading.Event().wait(0.01)

    assert "timed out" in (await f.invoke()).text
    await until(lambda: len(log) == 2)
    assert log[1].startswith("rollback")


def test_a_process_that_exits_lets_an_open_transaction_end():
    code = """
import time, toolcast
def session():
    yield
    print("committed")
def f(db=toolcast.Depends(session)): time.sleep(1)
toolcast.tool(f, timeout=0.5).invoke_sync()
"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60).stdout
        == "committed\n"
    )


VARIABLE = contextvars.ContextVar("variable")


@pytest.mark.parametrize("beside", ["generator", "async generator", "factory"])
async def test_a_sync_tool_shares_a_thread_with_its_providers_and_is_read_while_they_are_open(beside, log):
    def connection() -> Iterator[sqlite3.Connection]:
        VARIABLE.set("set by a provider")
        with contextlib.closing(sqlite3.connect(":memory:")) as db:
            yield db

    def rows(db: Annotated[sqlite3.Connection, Depends(connection)], other=Depends(transaction(beside, log))):
        yield from db.execute("SELECT ?", [VARIABLE.get()])

    assert (await tool(rows).invoke()).text == tool(rows).invoke_sync().text == '[["set by a provider"]]'


async def test_a_sync_provider_of_an_async_tool_does_not_block_the_loop():
    async def f(thread=Depends(threading.get_ident)):
        return thread != threading.get_ident()

    assert (await tool(f).invoke()).value is True


def test_sync_providers_open_in_the_executors_process(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "remote")
    remote = importlib.import_module("remote_tools")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        value = tool(remote.provided, executor=pool).invoke_sync({"n": 1}, deps="d").value
    assert value["tool"] == value["provider"] != os.getpid() == value["async provider"]
    assert value["deps"] == "d"


def test_a_provider_takes_context_and_other_providers_and_runs_once(log):
    def user(ctx: Context, tenant: Injected[str], greeting: str = "hello"):
        log.append("user")
        return f"{greeting} {ctx.deps['user']} of {tenant}"

    def account(name: Annotated[str, Depends(user)], /):
        return name.upper()

    t = using(user, account, lambda a, b: [a, b], False)
    assert t.invoke_sync(deps={"user": "ann", "tenant": "t"}).value == ["hello ann of t", "HELLO ANN OF T"]
    assert log == ["user"]
    assert "did not run" in t.invoke_sync(deps={"user": "ann"}).text


def test_a_shared_context_manager_is_handed_over_and_a_new_one_is_entered(log):
    class Client:
        def __enter__(self):
            return self

        def __exit__(self, *details):
            log.append("closed")

    shared = Client()

    def hinted() -> Client:
        return shared

    def f(
        a=Depends(hinted), b: Client = Depends(lambda: shared), c=Depends(lambda ctx: ctx.deps["other"])
    ): ...

    assert not tool(f).invoke_sync(deps={"other": Client()}).is_error
    assert log == []
    assert not using(Client, dict, lambda a, b: 1, False).invoke_sync().is_error
    assert log == ["closed"]


def test_overrides_reach_any_depth_and_the_outer_toolset_wins():
    def token(request): ...

    def user(token: str = Depends(token)):
        return token

    def shouting(name: str = Depends(user)):
        return name.upper()

    def whoami(name: str = Depends(user)):
        return name

    for use in (lambda: Host([whoami]), lambda: tool(whoami).invoke_sync()):
        with pytest.raises(DefinitionError, match=r"'request'.*overrides=\{token"):
            use()
    inner = Toolset([whoami], overrides={token: lambda: "ann"})
    assert inner.prefixed("p").invoke_sync("p_whoami").text == "ann"
    assert Toolset([inner], overrides={token: lambda: "bob"}).invoke_sync("whoami").text == "bob"
    assert Toolset([inner], overrides={user: shouting}).invoke_sync("whoami").text == "ANN"


def test_a_direct_call_passes_the_dependency_and_never_gets_the_marker():
    @tool
    def f(n: int, db: str = Depends(str)):
        return f"{n} {db}"

    assert f(1, "fake") == f(1, db="fake") == "1 fake"
    with pytest.raises(TypeError, match="Pass db="):
        f(1)
    with pytest.raises(DefinitionError, match="Depends takes a provider"):
        Depends("session")


def test_a_fastapi_route_is_a_tool():
    fastapi = pytest.importorskip("fastapi")
    from fastapi.security import SecurityScopes

    class Paging:
        def __init__(self, size: int = fastapi.Query(20), skip: int = 0):
            self.size = size

    def user(scopes: SecurityScopes, agent: Annotated[str | None, fastapi.Header()] = None):
        return f"ann {scopes.scope_str} {agent}"

    counter = iter(range(9)).__next__

    def route(
        title: str,
        who: Annotated[str, fastapi.Security(user, scopes=["read"])],
        paging: Annotated[Paging, fastapi.Depends()],
        first: int = fastapi.Depends(counter),
        same: int = fastapi.Depends(counter),
        fresh: int = fastapi.Depends(counter, use_cache=False),
    ):
        return [who, paging.size, first, same, fresh]

    assert list(tool(route).input_schema["properties"]) == ["title"]
    assert tool(route).invoke_sync({"title": "x"}).value == ["ann read None", 20, 0, 0, 1]
    assert tool(route).invoke_sync({"title": "x", "who": "admin"}).is_error

    def token(authorization: str = fastapi.Header()): ...

    def needs_request(request: fastapi.Request): ...

    for provider in (token, needs_request):
        with pytest.raises(DefinitionError, match="overrides="):
            using(provider, dict, print, False).invoke_sync()
    with pytest.raises(DefinitionError, match="'authorization'"):
        tool(token)


def test_fastmcp_dependencies_are_filled_or_refused(log):
    dependencies = pytest.importorskip("fastmcp.dependencies")

    def greeting(name: str, db: str):
        return f"{name} {db}"

    db = dependencies.Depends(transaction("async manager", log))

    def f(text: str = dependencies.Depends(greeting, name="ann", db=db)):
        return text

    assert tool(f).invoke_sync().text == "ann db"
    assert log == ["open db", "commit db"]

    def g(headers: dict[str, str] = dependencies.CurrentHeaders()): ...

    with pytest.raises(DefinitionError, match="CurrentHeaders"):
        tool(g)


class Closing:
    closed = False

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.closed = True


class Closable(Protocol):
    closed: bool


SHARED = Closing()


def test_nothing_that_the_application_holds_is_closed_however_it_is_hinted():
    local, deps = Closing(), types.SimpleNamespace(services={"client": Closing()})

    def f(
        a: Closable = Depends(lambda: iter([SHARED]).__next__()),
        b=Depends(lambda: local),
        c: int = 0,
        d: int = 0,
    ): ...

    bound = tool(f).bind(c=Depends(lambda: SHARED), d=Depends(lambda ctx: ctx.deps.services["client"]))
    assert not bound.invoke_sync(deps=deps).is_error
    assert [SHARED.closed, local.closed, deps.services["client"].closed] == [False] * 3


def test_a_partial_of_a_class_and_a_lambda_around_a_generator_are_opened_and_closed(log):
    seen = []

    def f(
        a: Closing = Depends(functools.partial(Closing)),
        b: str = Depends(lambda: transaction("generator", log)()),
    ):
        seen.append(a)
        return b

    assert (tool(f).invoke_sync().text, seen[0].closed, log) == ("db", True, ["open db", "commit db"])


def test_a_manager_is_entered_when_the_parameter_wants_what_entering_it_gives():
    class Named(Closing):
        def __enter__(self):
            return "name"

    def factory() -> Named:
        return Named()

    assert using(factory, str, lambda a, b: a, False).invoke_sync().text == "name"


def test_a_marker_in_the_wrong_place_is_a_definition_error():
    def uncalled(user: Annotated[str, Depends]): ...

    def f(user: str): ...

    for function in (uncalled, functools.partial(f, user=Depends(str))):
        with pytest.raises(DefinitionError, match="Depends"):
            tool(function)


async def test_an_async_tool_that_is_cancelled_while_a_sync_provider_opens_never_runs(log):
    entered, release = threading.Event(), threading.Event()

    def slow():
        entered.set()
        release.wait(20)
        yield from transaction("generator", log)()

    host = Host([using(slow, slow, lambda a, b: log.append("run"), True)])
    async with anyio.create_task_group() as group:
        group.start_soon(host.call, "f", {})
        await until(entered.is_set)
        group.cancel_scope.cancel()
    release.set()
    assert await host.drain(20)
    assert [entry.split()[0] for entry in log] == ["open", "rollback"]
