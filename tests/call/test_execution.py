"""Threads, timeouts, cancellation, concurrency limits and progress, on asyncio and trio."""

import asyncio
import contextvars
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from toolcast import Context, tool

pytestmark = pytest.mark.anyio
REQUEST = contextvars.ContextVar("request")


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


@pytest.fixture
def release():
    yield (event := threading.Event())
    event.set()


async def until(condition):
    with anyio.fail_after(20):
        while not condition():
            await anyio.sleep(0.002)


@pytest.mark.parametrize("options", [{}, {"timeout": 20}, {"executor": ThreadPoolExecutor(1)}])
async def test_a_sync_tool_runs_in_a_thread_with_the_callers_variables(options):
    REQUEST.set("r1")
    result = await tool(lambda: (REQUEST.get(), threading.get_ident()), name="f", **options).invoke()
    assert result.value[0] == "r1"
    assert result.value[1] != threading.get_ident()


async def test_invoke_sync_works_inside_a_running_loop():
    async def f():
        await asyncio.sleep(0)
        return REQUEST.get()

    REQUEST.set("r2")
    assert tool(f).invoke_sync().text == "r2"


async def test_a_blocked_thread_times_out_with_an_unknown_outcome(release):
    t = tool(lambda: release.wait(), name="f", timeout=0.05)
    for result in (await t.invoke(), await t.invoke(), t.invoke_sync()):
        assert result.is_error
        assert "timed out" in result.text
        assert "unknown" in result.text


async def test_an_async_tool_is_cancelled_at_its_deadline():
    cleaned = []

    @tool(timeout=0.05)
    async def f():
        try:
            await anyio.sleep_forever()
        finally:
            cleaned.append(True)

    assert "timed out after 0.05 s and was cancelled" in (await f.invoke()).text
    assert cleaned == [True]


async def test_an_async_tool_that_resists_cannot_hold_the_answer_back(release):
    ended = []

    @tool(timeout=0.05)
    async def f():
        with anyio.CancelScope(shield=True):
            while not release.is_set():
                try:
                    await anyio.sleep(0.01)
                except asyncio.CancelledError:
                    continue
        ended.append(True)

    assert "unknown" in (await f.invoke()).text
    assert "unknown" in f.invoke_sync().text
    release.set()
    await until(lambda: len(ended) == 2)


async def test_a_timed_out_generator_is_not_drained_for_ever():
    closed = []

    @tool(timeout=0.05)
    def f():
        try:
            while True:
                yield time.sleep(0.005)
        finally:
            closed.append(True)

    assert "timed out" in (await f.invoke()).text
    await until(lambda: closed)


@pytest.mark.parametrize("options", [{}, {"timeout": 20}, {"max_concurrency": 1}])
async def test_cancellation_reaches_an_async_tool_and_passes_through(options):
    events = []

    @tool(**options)
    async def f():
        events.append("started")
        try:
            await anyio.sleep_forever()
        finally:
            events.append("cancelled")

    async def call():
        events.append(await f.invoke())

    for count in (1, 2):  # The second round needs the slot back.
        async with anyio.create_task_group() as group:
            group.start_soon(call)
            await until(lambda count=count: events.count("started") == count)
            group.cancel_scope.cancel()
        await until(lambda count=count: events.count("cancelled") == count)
    assert events == ["started", "cancelled"] * 2


async def test_max_concurrency_holds_across_threads_loops_and_copies():
    lock, now, peaks = threading.Lock(), [], []

    @tool(max_concurrency=2)
    def f():
        with lock:
            now.append(1)
            peaks.append(len(now))
        time.sleep(0.02)
        now.pop()

    renamed = tool(f, name="g")
    async with anyio.create_task_group() as group:
        for _ in range(6):
            group.start_soon(f.invoke)
            group.start_soon(anyio.to_thread.run_sync, renamed.invoke_sync)
    assert (len(peaks), max(peaks)) == (12, 2)


async def test_a_timed_out_thread_keeps_its_slot_until_it_ends(release):
    runs = []

    @tool(max_concurrency=1, timeout=0.3)
    def f():
        runs.append(1)
        return release.wait()

    assert "unknown" in (await f.invoke()).text
    assert "did not run" in (await f.invoke()).text
    release.set()
    assert (await f.invoke()).text == "true"
    assert len(runs) == 2


async def test_blocked_calls_do_not_starve_other_tools(release):
    waiting = []
    blocked = tool(lambda: waiting.append(1) or release.wait(), name="blocked")
    async with anyio.create_task_group() as group:
        for _ in range(200):
            group.start_soon(blocked.invoke)
        await until(lambda: len(waiting) == 200)
        with anyio.fail_after(20):
            assert (await tool(lambda: "ok", name="quick").invoke()).text == "ok"
        release.set()


def test_a_hung_tool_does_not_keep_the_process_alive():
    code = (
        "import time, toolcast; toolcast.tool(lambda: time.sleep(999), name='f', timeout=0.01).invoke_sync()"
    )
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0


def count_sync(ctx: Context):
    for done in range(50):
        ctx.progress(done, 50, "step")


async def count_async(ctx: Context):
    count_sync(ctx)


@pytest.mark.parametrize("function", [count_sync, count_async])
@pytest.mark.parametrize("options", [{}, {"timeout": 20}])
async def test_progress_arrives_in_order_before_the_result(function, options):
    heard = []

    async def slow(*report):
        await anyio.sleep(0)
        heard.append(report)

    t = tool(function, **options)
    for listener in (slow, lambda *report: heard.append(report)):
        await t.invoke(on_progress=listener)
        t.invoke_sync(on_progress=listener)
    assert heard == [(done, 50, "step") for done in range(50)] * 4


async def test_progress_arrives_while_a_sync_tool_still_runs(release):
    @tool
    def f(ctx: Context):
        ctx.progress(1)
        return release.wait(20)

    async def listener(done, total, message):
        release.set()

    assert (await f.invoke(on_progress=listener)).value is True


async def test_a_failing_listener_does_not_fail_the_tool(caplog):
    assert not (await tool(count_sync).invoke(on_progress=lambda *report: 1 / 0)).is_error
    assert "ZeroDivisionError" in caplog.text


def test_invoke_sync_does_not_wait_for_a_thread_that_an_async_tool_left_behind(release):
    async def f():
        await asyncio.to_thread(release.wait)

    assert "may still take effect" in tool(f, timeout=0.05).invoke_sync().text
