"""Times several sides in short, interleaved rounds, and checks what each of them answered."""

import gc
import random
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeVar

from benchmarks.rows import BESIDE_PEERS, Row, Target

T = TypeVar("T")
Work = Callable[[], Awaitable[Any]]
Check = Callable[[Any], bool]
Plan = Iterator[tuple[str, Callable[[str], Awaitable[Row]]]]
"""What each section yields: the name of a row, and a function that measures it under that name."""

_SAMPLE_SECONDS = 0.004
_ROW_SECONDS = 1.0
_ROUNDS = range(5, 26)


class WrongAnswer(Exception):
    """A side did not do the work that it was timed for."""


def verify(name: str, side: str, answer: Any, expected: Check | str) -> None:
    if not (expected(answer) if callable(expected) else answer == expected):
        raise WrongAnswer(f"{name}: {side} answered {answer!r:.400}")


def turns(sides: Mapping[str, T], rounds: int) -> Iterator[tuple[int, str, T]]:
    """Every side once in each round, in an order that changes, and with no garbage left by the one before."""
    order, shuffler = list(sides), random.Random(0)
    gc.collect(1)
    gc.freeze()  # Otherwise a full collection walks seven imported frameworks, at one unlucky side's cost.
    for number in range(rounds):
        shuffler.shuffle(order)
        for side in order:
            gc.collect()
            yield number, side, sides[side]


async def race(
    name: str,
    sides: Mapping[str, Work],
    expected: Check | str,
    *targets: Target,
    clock: Callable[[], float] = time.process_time,
) -> Row:
    """The time of one call on each side. Work that waits for another thread needs a wall `clock`."""

    async def sample(side: str, count: int) -> float:
        work = sides[side]
        start = clock()
        for _ in range(count):
            answer = await work()
        elapsed = clock() - start
        verify(name, side, answer, expected)
        return elapsed / count

    counts, round_seconds = {}, 0.0
    for side in sides:
        await sample(side, 1)  # The first call may import and compile, which says nothing about the next.
        if (each := await sample(side, 1)) < _SAMPLE_SECONDS / 20:
            each = await sample(side, 20)
        counts[side] = max(1, round(_SAMPLE_SECONDS / each))
        round_seconds += counts[side] * each
    rounds = min(max(int(_ROW_SECONDS / round_seconds), _ROUNDS[0]), _ROUNDS[-1])
    samples: dict[str, list[float]] = {side: [] for side in sides}
    for _, side, count in turns(counts, rounds):
        samples[side].append(await sample(side, count))
    return Row(name, samples, targets or (BESIDE_PEERS,))
