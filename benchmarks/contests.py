"""The three shapes of comparison: defining tools, calling one directly, and calling one inside a framework."""

import json
import time
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from typing import Any

from benchmarks.catalogue import Kind, catalogue
from benchmarks.libraries import LIBRARIES
from benchmarks.rows import BESIDE_PEERS, Row, Target
from benchmarks.timing import race, turns, verify
from benchmarks.workloads import Case


async def define(name: str, kind: Kind, lead: float | None, size: int = 1000, postponed: bool = False) -> Row:
    """Define a tool, read its schema and make its first call, so that no side gains by putting work off."""
    rounds = 20
    step = size // rounds
    samples: dict[str, list[float]] = {side: [] for side in LIBRARIES}
    with catalogue(1, "own model") as [entry]:  # Imports on first use belong to the start-up row.
        for library in LIBRARIES.values():
            await (await library(entry.fn)).call(entry.arguments)
    with ExitStack() as stack:
        own = {side: stack.enter_context(catalogue(size, kind, postponed=postponed)) for side in LIBRARIES}
        for number, side, library in turns(LIBRARIES, rounds):
            entries, made = own[side][number * step :][:step], []
            start = time.process_time()
            for fn, arguments in entries:
                defined = await library(fn)
                made.append((defined, await defined.call(arguments)))
            samples[side].append((time.process_time() - start) / step)
            for (fn, arguments), (defined, answer) in zip(entries, made, strict=True):
                verify(name, side, answer, fn.__name__)
                verify(name, side, set(defined.schema["properties"]), set(json.loads(arguments)).__eq__)
    return Row(name, samples, [Target("lead", lead)], summed=True)


async def direct(name: str, case: Case, target: Target = BESIDE_PEERS, without: Collection[str] = ()) -> Row:
    """One call in each library, but for those that cannot do this work."""
    sides = {
        side: partial((await library(case.fn)).call, case.arguments)
        for side, library in LIBRARIES.items()
        if side not in without
    }
    return await race(name, sides, case.expected, target, clock=case.clock)


async def hosted(name: str, case: Case, host: Any, natives: Mapping[str, Any], *targets: Target) -> Row:
    """One call through a function of `hosts`, to each side's native object."""
    async with AsyncExitStack() as stack:
        sides = {
            side: partial(await stack.enter_async_context(host(native, case.fn.__name__)), case.arguments)
            for side, native in natives.items()
        }
        return await race(name, sides, case.expected, *targets, clock=case.clock)
