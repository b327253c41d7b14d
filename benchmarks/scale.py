"""Whether time and memory grow linearly with size, and stay flat with use."""

import gc
import time
from functools import partial

from benchmarks import memory
from benchmarks.catalogue import catalogue
from benchmarks.contests import direct
from benchmarks.libraries import PEERS
from benchmarks.rows import FLOOR, OURS, Row, Target
from benchmarks.timing import Plan, turns, verify
from benchmarks.workloads import LARGE, with_everything_on, wrapped
from toolcast import tool
from toolcast_adapters import openai_chat

_TENFOLD = "10 × a tenth of the size"
_LINEAR = Target("within", None, _TENFOLD)
_FLAT = Target("adds", None)


def plan() -> Plan:
    yield "Time: define and export 10,000 tools", _many_tools
    for kind in LARGE:
        yield f"Time: 10 MB of {kind}", partial(_large_call, kind=kind)
    yield (
        "Time: 10 MB of valid arguments, with everything on",
        partial(_large_call, kind="valid arguments", wrap=True),
    )
    yield "Time: 10 MB of valid arguments, with the garbage collector on", _beside_the_floor
    if not memory.AVAILABLE:
        print("The memory rows need Linux with glibc 2.33 or later, and are left out.")
        return
    yield "Memory: 10,000 tools", partial(_growth, probe=("toolset",))
    for kind in LARGE:
        yield f"Peak memory: 10 MB of {kind}", partial(_growth, probe=("peak", kind))
    for kind in ("shared types", "own model"):
        yield f"Memory for each tool: {kind}", partial(_per_tool, kind=kind)
    yield "Memory after 1,000,000 calls", partial(_flat, probe="calls", earlier="after 200,000")
    yield (
        "Memory after 200,000 calls, with everything on",
        partial(_flat, probe="full_calls", earlier="after 40,000"),
    )
    yield (
        "Memory after 100,000 tools defined and dropped",
        partial(_flat, probe="churn", earlier="after 50,000"),
    )


async def _many_tools(name: str) -> Row:
    sizes = {OURS: 10_000, _TENFOLD: 1000}
    samples: dict[str, list[float]] = {side: [] for side in sizes}
    for _, side, size in turns(sizes, 3):
        with catalogue(size) as entries:
            start = time.process_time()
            definitions = openai_chat.export([entry.fn for entry in entries]).definitions
            samples[side].append((time.process_time() - start) * sizes[OURS] / size)
        verify(name, side, str(len(definitions)), str(size))
        del definitions
    return Row(name, samples, [_LINEAR])


async def _large_call(name: str, kind: str, wrap: bool = False) -> Row:
    sizes = {OURS: 10, _TENFOLD: 1}
    cases = {side: LARGE[kind](megabytes) for side, megabytes in sizes.items()}
    samples: dict[str, list[float]] = {side: [] for side in sizes}
    for _, side, (fn, arguments, expected) in turns(cases, 3):
        item = tool(fn)
        if wrap:
            item, arguments = with_everything_on(fn), wrapped(arguments)
        gc.disable()  # Its full passes begin only at the larger size, which would read as growth of ours.
        start = time.process_time()
        text = (await item.invoke(arguments)).text
        samples[side].append((time.process_time() - start) * sizes[OURS] / sizes[side])
        gc.enable()
        verify(name, side, text, expected)
    return Row(name, samples, [_LINEAR])


async def _beside_the_floor(name: str) -> Row:
    return await direct(name, LARGE["valid arguments"](10), Target("within", None, FLOOR), without=PEERS)


async def _growth(name: str, probe: tuple[str, ...]) -> Row:
    figures = memory.probe(*probe)
    return Row(name, {OURS: [figures[OURS]], _TENFOLD: [10 * figures["small"]]}, [_LINEAR], "B")


async def _per_tool(name: str, kind: str) -> Row:
    return Row(name, {side: [size] for side, size in memory.probe("per_tool", kind).items()}, unit="B")


async def _flat(name: str, probe: str, earlier: str) -> Row:
    figures = memory.probe(probe)
    return Row(name, {OURS: [figures[OURS]], earlier: [figures["small"]]}, [_FLAT], "B")
