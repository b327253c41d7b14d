"""Memory probes. Each runs in a fresh interpreter whose every allocation goes through glibc's malloc.

tracemalloc would miss the validators, which pydantic-core allocates in Rust.
"""

import asyncio
import ctypes
import gc
import json
import logging
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from pydantic import create_model

from benchmarks.catalogue import catalogue
from benchmarks.rows import FLOOR, OURS
from benchmarks.workloads import LARGE, SMALL, with_everything_on, wrapped
from toolcast import Toolset, tool
from toolcast.dialects import OPENAI_STRICT

AVAILABLE = sys.platform == "linux" and hasattr(ctypes.CDLL(None), "mallinfo2")
Figures = dict[str, float]


def probe(*arguments: str) -> Figures:
    """Run one of this module's probes, by name."""
    command = [sys.executable, "-m", __name__, *arguments]
    environment = {**os.environ, "PYTHONMALLOC": "malloc"}
    figures: Figures = json.loads(subprocess.check_output(command, env=environment))
    return figures


class _Heap(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t)
        for name in (
            "arena",
            "ordblks",
            "smblks",
            "hblks",
            "hblkhd",
            "usmblks",
            "fsmblks",
            "uordblks",
            "fordblks",
            "keepcost",
        )
    ]


def _live_bytes() -> int:
    gc.collect()
    read = ctypes.CDLL(None).mallinfo2
    read.restype = _Heap
    heap = read()
    return int(heap.uordblks + heap.hblkhd)


def _status_bytes(key: str) -> int:
    [kilobytes] = re.findall(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024


async def per_tool(kind: Any) -> Figures:
    """What each library holds for a tool that has been called, beyond the user's function and classes."""
    from benchmarks.libraries import LIBRARIES

    figures: Figures = {}
    for side in LIBRARIES.keys() - {FLOOR}:
        for size in (5, 300):  # The first pass pays for imports.
            with catalogue(size, kind) as entries:
                before, held = _live_bytes(), []
                for fn, arguments in entries:
                    held.append(call := (await LIBRARIES[side](fn)).call)
                    assert await call(arguments) == fn.__name__
                figures[side] = (_live_bytes() - before) / size
    return figures


async def toolset() -> Figures:
    figures: Figures = {}
    for side, size in (("warm", 100), ("small", 1000), (OURS, 10_000)):
        with catalogue(size) as entries:
            before = _live_bytes()
            tools = Toolset(entry.fn for entry in entries).in_dialect(OPENAI_STRICT)
            figures[side] = _live_bytes() - before
            assert len(tools) == size
            del tools
    return figures


async def peak(name: str) -> Figures:
    """How far one call raises the process's resident size."""
    figures: Figures = {}
    for side, megabytes in (("warm", 0.01), ("small", 1), (OURS, 10)):
        fn, arguments, expected = LARGE[name](megabytes)
        item = tool(fn)
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets this process's high-water mark.
        before = _status_bytes("VmRSS")
        text = (await item.invoke(arguments)).text
        figures[side] = _status_bytes("VmHWM") - before
        assert expected(text) if callable(expected) else text == expected
    return figures


async def calls() -> Figures:
    """Distinct calls, of which one in a hundred is repaired and one is refused."""
    item, marks, errors = tool(SMALL.fn), [], 0
    for number in range(1_000_000):
        limit = {0: '"5"', 1: '"five"'}.get(number % 100, number)
        errors += (await item.invoke(f'{{"query": "q{number}", "limit": {limit}}}')).is_error
        if number + 1 in (200_000, 1_000_000):
            marks.append(_live_bytes())
    assert errors == 10_000
    return {"small": marks[0], OURS: marks[1]}


async def full_calls() -> Figures:
    item, marks = with_everything_on(SMALL.fn), []
    for number in range(200_000):
        assert not (await item.invoke(wrapped(f'{{"query": "q{number}"}}'))).is_error
        if number + 1 in (40_000, 200_000):
            marks.append(_live_bytes())
    return {"small": marks[0], OURS: marks[1]}


async def churn() -> Figures:
    """Fresh functions, of which one in twenty has a fresh class."""
    marks = []
    for number in range(100_000):

        async def fresh(value: Any) -> str:
            return "done"

        own = number % 20 == 0
        fresh.__doc__ = f"Tool number {number}."
        fresh.__annotations__["value"] = create_model(f"Model{number}", size=(int, ...)) if own else int
        result = await tool(fresh, name=f"tool_{number}").invoke({"value": {"size": 1} if own else 1})
        assert result.text == "done"
        if number + 1 in (50_000, 100_000):
            marks.append(_live_bytes())
    return {"small": marks[0], OURS: marks[1]}


if __name__ == "__main__":
    logging.disable()
    print(json.dumps(asyncio.run(globals()[sys.argv[1]](*sys.argv[2:]))))
