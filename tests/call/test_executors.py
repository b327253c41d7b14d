"""`executor=`, and the pickling that it needs."""

import asyncio
import copy
import importlib
import multiprocessing
import os
import pickle
import sqlite3
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

from toolcast import Tool, Toolset, tool
from toolcast.dialects import OPENAI_STRICT


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "remote")
    return importlib.import_module("remote_tools")


def test_one_thread_serves_a_sqlite_connection():
    with ThreadPoolExecutor(1) as thread:
        connection = thread.submit(sqlite3.connect, ":memory:").result()

        @tool(executor=thread)
        def rows():
            yield from connection.execute("SELECT 1")

        assert [rows.invoke_sync().text for _ in range(3)] == ["[[1]]"] * 3
        thread.submit(connection.close)


def test_a_queued_call_that_times_out_never_runs():
    release, runs = threading.Event(), []
    with ThreadPoolExecutor(1) as thread:
        thread.submit(release.wait)
        result = tool(lambda: runs.append(1), name="f", executor=thread, timeout=0.05).invoke_sync()
        release.set()
    assert "did not run" in result.text
    assert runs == []


@pytest.fixture(params=["process pool", "dask"])
def elsewhere(request, remote):
    if request.param == "process pool":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool
        return
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, **settings) as cluster, distributed.Client(cluster) as client:
        yield client.get_executor()


def test_tools_run_in_another_process(remote, elsewhere):
    where = tool(remote.where, executor=elsewhere)

    async def equal_calls():
        return await asyncio.gather(*(where.invoke({"n": "1"}, deps="d") for _ in range(3)))

    values = [result.value for result in asyncio.run(equal_calls())]
    assert {(value["deps"], value["n"]) for value in values} == {("d", 1)}
    assert values[0]["pid"] != os.getpid()
    assert len({value["unique"] for value in values}) == 3  # Equal calls are not merged.
    assert tool(remote.count, executor=elsewhere).invoke_sync({"n": 3}).text == "[0,1,2]"
    awkward = tool(remote.unpicklable, executor=elsewhere)
    assert awkward.invoke_sync({"fail": True}).text == "Declined: no funds."
    assert awkward.invoke_sync({"fail": False}).value == [{"id": 1}]
    total = tool(remote.Till(5).total, executor=elsewhere)
    assert total.invoke_sync({"more": 1}, approve=lambda call: True).value == 6
    assert elsewhere.submit(remote.where.invoke_sync, {"n": 2}, deps="e").result().value["n"] == 2


def test_tools_pickle_with_their_options(remote):
    tools = Toolset(
        [
            remote.where,
            tool(remote.count, max_concurrency=1, executor=ThreadPoolExecutor(1)).in_dialect(OPENAI_STRICT),
            remote.Till(5).total,
            Tool.from_schema(len, name="size", input_schema={"type": "object"}),
        ],
        name="group",
    ).prefixed("p")
    back = pickle.loads(pickle.dumps(tools))
    assert (back.name, list(back)) == ("group", list(tools))
    assert [t.input_schema for t in back.values()] == [t.input_schema for t in tools.values()]
    assert back.invoke_sync("p_count", {"n": 2}).text == "[0,1]"
    assert back.invoke_sync("p_where", {"n": 11}, deps="d").is_error
    assert back.invoke_sync("p_total", {"more": 1}).is_error
    assert back.invoke_sync("p_total", {"more": 1}, approve=lambda call: True).value == 6
    assert back.invoke_sync("p_size", {"a": 1}).value == 1
    assert copy.deepcopy(tools)["p_count"] is tools["p_count"]
