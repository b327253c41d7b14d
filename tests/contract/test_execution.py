"""Timeouts, concurrency limits, progress and middleware."""

import asyncio
import threading
import time

import pytest

from contract.support import failed, supports, texts
from toolcast import Context, Result, Toolset, tool
from toolcast_adapters.testing import aplay, play


def test_repeated_timeouts_do_not_end_the_run(target):
    release, cancelled = threading.Event(), []

    @tool(timeout=0.05)
    def stuck() -> None:
        release.wait(120)

    @tool(timeout=0.05)
    async def slow() -> None:
        try:
            await asyncio.sleep(120)
        except asyncio.CancelledError:
            cancelled.append(True)
            raise

    def quick() -> str:
        release.set()  # Or an MCP server would wait for the stuck calls when it stops.
        return "done"

    try:
        run = play(target, [stuck, slow, quick], [[("stuck", {}), ("slow", {})]] * 4 + [("quick", {})])
    finally:
        release.set()
    assert all(failed(target, shown) and "timed out" in shown.text for shown in run.results[:-1])
    assert any("outcome is unknown" in text for text in texts(run)[0:8:2])
    assert cancelled
    assert texts(run)[-1] == "done"


@pytest.mark.anyio
async def test_cancelling_the_run_reaches_an_async_tool(target):
    if target.endswith("_sync") or target == "smolagents":
        pytest.skip("a sync run cannot be cancelled")
    started, cancelled = asyncio.Event(), asyncio.Event()

    async def slow() -> None:
        started.set()
        try:
            await asyncio.sleep(120)
        except asyncio.CancelledError:
            cancelled.set()
            raise

    run = asyncio.create_task(aplay(target, [slow], [("slow", {})]))
    async with asyncio.timeout(30):
        await started.wait()
        run.cancel()
        await cancelled.wait()
        await asyncio.wait([run])
    assert run.cancelled()


def test_max_concurrency_is_reached_and_not_passed(target):
    pair, inside, seen = threading.Barrier(2, timeout=60), set(), []

    @tool(max_concurrency=2, read_only=True)  # Claude runs only reads side by side.
    def work(job: int) -> int:
        inside.add(job)
        pair.wait()
        time.sleep(0.02)
        seen.append(len(inside))
        inside.remove(job)
        return job

    run = play(target, [work], [[("work", {"job": job}) for job in range(6)]])
    assert texts(run) == [str(job) for job in range(6)]
    assert max(seen) == 2


def test_progress_arrives_in_order_from_sync_and_async_tools(target):
    def export(ctx: Context) -> str:
        ctx.progress(1, 2, "half")
        ctx.progress(2, 2)
        return "exported"

    async def scan(ctx: Context) -> str:
        ctx.progress(7)
        return "scanned"

    heard = []
    run = play(
        target,
        [export, scan],
        [("export", {}), ("scan", {})],
        on_progress=lambda *report: heard.append(report),
    )
    assert texts(run) == ["exported", "scanned"]
    assert heard == [(1, 2, "half"), (2, 2, None), (7, None, None)]
    assert run.progress == (heard if supports(target, "Own progress channel") else [])


def test_middleware_wraps_valid_calls_and_stays_with_its_tools(target):
    log = []

    async def audit(call, proceed):
        result = await proceed()
        log.append((call.tool.name, dict(call.arguments), call.context.deps, result.text))
        return result

    async def limit(call, proceed):
        return Result("Too much.", is_error=True) if call.arguments["n"] > 9 else await proceed()

    def double(n: int) -> int:
        return 2 * n

    inner = Toolset([double], middleware=[limit]).prefixed("math")
    steps = [("math_double", {"n": n}) for n in ("2", 10, "x")]
    run = play(target, Toolset([inner], name="desk", middleware=[audit]), steps, deps={"user": "ann"})

    assert texts(run)[:2] == ["4", "Too much."]
    assert failed(target, run.results[1])
    assert log == [
        ("math_double", {"n": 2}, {"user": "ann"}, "4"),
        ("math_double", {"n": 10}, {"user": "ann"}, "Too much."),
    ]
