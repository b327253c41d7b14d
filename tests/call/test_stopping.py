"""Cancellations, forks and hung threads lose no work and stop no other caller."""

import asyncio
import multiprocessing
import sys
import threading
from typing import Annotated

import anyio
import pytest
from pydantic import AfterValidator

from toolcast import Depends, Toolset, tool
from toolcast._call import slots


async def passing(call, proceed):
    return await proceed()


@pytest.mark.parametrize("backend", ["asyncio", "trio", "task.cancel"])
@pytest.mark.parametrize("settings", [{}, {"middleware": [passing]}])
def test_a_cancellation_is_kept_when_the_clean_up_raises(backend, settings, caplog):
    went_on = []

    async def fetch():
        try:
            await anyio.sleep_forever()
        finally:
            raise ConnectionError("close failed")

    async def agent():
        went_on.append(await Toolset([fetch], **settings).invoke("fetch"))

    async def in_scope():
        with anyio.move_on_after(0.01):
            await agent()

    if backend == "task.cancel":
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(agent(), 0.05))
    else:
        anyio.run(in_scope, backend=backend)
    assert went_on == []
    assert "close failed" in caplog.text


def test_a_tool_may_fail_in_the_clean_up_of_a_cancelled_caller():
    results = []

    async def broken():
        raise KeyError

    async def agent():
        try:
            await asyncio.sleep(20)
        finally:
            results.append(await tool(broken).invoke())

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(agent(), 0.05))
    assert "internal error" in results[0].text


def test_an_async_tool_may_await_as_it_cleans_up_after_its_timeout():
    cleaned = threading.Event()

    async def f():
        try:
            await asyncio.sleep(20)
        finally:
            await asyncio.sleep(0.001)
            cleaned.set()

    async def main():
        await tool(f, timeout=0.01).invoke()
        await asyncio.to_thread(cleaned.wait, 20)

    asyncio.run(main())
    assert cleaned.is_set()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_has_free_slots():
    entered, release = threading.Event(), threading.Event()

    @tool(max_concurrency=1)
    def work(hold: bool = False):
        return hold and (entered.set() or release.wait(20))

    threading.Thread(target=work.invoke_sync, args=[{"hold": True}]).start()
    entered.wait(20)
    child = multiprocessing.get_context("fork").Process(target=work.invoke_sync)
    child.start()
    child.join(15)
    child.kill()
    release.set()
    assert child.exitcode == 0


def test_invoke_sync_under_a_loop_whose_calls_hold_and_await_the_slot():
    release = threading.Event()

    @tool(max_concurrency=1)
    def work():
        return release.wait(20)

    @tool(max_concurrency=1)
    async def on_loop():
        await asyncio.sleep(0.01)

    async def notebook():
        tasks = [asyncio.create_task(each.invoke()) for each in (work, work, on_loop)]
        await asyncio.sleep(0)
        assert "did not run" in on_loop.invoke_sync().text  # Only this loop could end the holder.
        threading.Timer(0.05, release.set).start()
        assert work.invoke_sync().text == "true"
        assert not any(result.is_error for result in await asyncio.gather(*tasks))

    asyncio.run(notebook())


def test_calls_that_timed_out_hold_a_bounded_number_of_threads(monkeypatch):
    monkeypatch.setattr(slots, "MAX_THREADS_PER_TOOL", 5)
    release, started = threading.Event(), []
    hung = tool(lambda: started.append(1) or release.wait(20), name="hung", timeout=0.3)

    async def main():
        return await asyncio.gather(*(tool(hung, name=f"copy_{n}").invoke() for n in range(40)))

    results = asyncio.run(main())
    release.set()
    assert len(started) <= 5
    assert sum("did not run" in result.text for result in results) >= 35


def test_an_exit_in_a_validator_is_an_error_result():
    def f(n: Annotated[int, AfterValidator(sys.exit)]): ...

    assert "did not run" in tool(f).invoke_sync({"n": 1}).text


def test_large_arguments_are_read_off_the_event_loop():
    async def f(text: Annotated[str, AfterValidator(lambda text: str(threading.get_ident()))]):
        return text == str(threading.get_ident())

    assert [asyncio.run(tool(f).invoke({"text": "x" * size})).value for size in (10, 1 << 20)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_cancellation_is_kept_when_a_task_groups_clean_up_raises(backend):
    seen = []

    async def child():
        try:
            await anyio.sleep_forever()
        finally:
            raise ConnectionError("close failed")

    async def fetch():
        async with anyio.create_task_group() as group:
            group.start_soon(child)

    async def main():
        with anyio.move_on_after(0.02):
            seen.append(
                await Toolset([fetch], observe=lambda outcome: seen.append(outcome.status)).invoke("fetch")
            )

    anyio.run(main, backend=backend)
    assert seen == ["cancelled"]


def test_invoke_sync_lets_a_timed_out_tool_finish_its_clean_up():
    cleaned = threading.Event()

    async def f():
        try:
            await asyncio.sleep(20)
        finally:
            await asyncio.sleep(0.2)
            cleaned.set()

    assert tool(f, timeout=0.01).invoke_sync().is_error
    assert cleaned.wait(20)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_can_call_while_another_thread_prepares_a_first_call():
    entered, release = threading.Event(), threading.Event()

    class Slow:
        def __call__(self): ...

        def __eq__(self, other):  # A provider is compared with the overrides at the first call.
            return entered.set() or not release.wait(20)

        __hash__ = object.__hash__

    def first(value=Depends(dict)): ...

    def second(): ...

    tools = Toolset([first, second], overrides={Slow(): dict})
    threading.Thread(target=tools.invoke_sync, args=["first"]).start()
    assert entered.wait(20)
    child = multiprocessing.get_context("fork").Process(target=tools.invoke_sync, args=["second"])
    child.start()
    child.join(15)
    child.kill()
    release.set()
    assert child.exitcode == 0
