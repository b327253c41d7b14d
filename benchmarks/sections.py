"""Runs one section: a module of this package whose `plan()` yields its rows."""

import asyncio
import importlib
import logging
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

from benchmarks import report
from benchmarks.rows import Row

SECTIONS = (
    "headline",
    "calls",
    "features",
    "listing",
    "adapters",
    "providers",
    "adopted",
    "commands",
    "scale",
)


def measure(section: str, only: str) -> list[Row]:
    """The rows whose name holds `only`, from a fresh process, so that no section inherits another's heap."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, section, only).result()


def _measure(section: str, only: str) -> list[Row]:
    rows, start = [], time.monotonic()

    async def run_all() -> None:
        for name, run in importlib.import_module(f"benchmarks.{section}").plan():
            if only.lower() in name.lower():
                rows.append(await run(name))
                print(report.lines(rows[-1]), flush=True)

    logging.disable()  # Some sides log each bad call, and the terminal's speed is not theirs.
    print(f"\n== {section} ==", flush=True)
    asyncio.run(run_all())
    print(f"({time.monotonic() - start:.0f} s)", flush=True)
    return rows
