"""Counts the outcomes, and says how far they can be trusted."""

import random
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.right_calls.model import Trial
from benchmarks.right_calls.tasks import Task

_RESAMPLES = 10_000


class Score(NamedTuple):
    """One contender's outcome in one task."""

    tool: str
    right: bool  # A call ran, and no wrong one did.
    wrong_ran: bool
    retried: bool
    prompt_tokens: int
    output_tokens: int


def score(task: Task, trial: Trial) -> Score:
    wrong_ran = not all(map(task.is_right, trial.ran))
    usages = [reply["usage"] for reply in trial.replies if "usage" in reply]
    return Score(
        tool=task.function.__name__,
        right=bool(trial.ran) and not wrong_ran,
        wrong_ran=wrong_ran,
        retried=len(trial.replies) > 1,
        prompt_tokens=sum(usage["prompt_tokens"] for usage in usages),
        output_tokens=sum(usage["completion_tokens"] for usage in usages),
    )


def report(scores: dict[str, list[Score]]) -> Iterator[str]:
    """The lines of a Markdown table, and how the first contender differs from each of the others."""
    yield "| | Right | Right without a retry | A wrong call ran | Nothing ran | Prompt tokens | Output tokens |"
    yield "|---|---|---|---|---|---|---|"
    for name, rows in scores.items():
        right, wrong = sum(row.right for row in rows), sum(row.wrong_ran for row in rows)
        at_once = sum(row.right and not row.retried for row in rows)
        tokens = f"{sum(row.prompt_tokens for row in rows):,} | {sum(row.output_tokens for row in rows):,}"
        yield f"| {name} | {right} of {len(rows)} | {at_once} | {wrong} | {len(rows) - right - wrong} | {tokens} |"
    (first, ours), *others = scores.items()
    for name, theirs in others:
        right, wrong = (_difference(ours, theirs, outcome) for outcome in ("right", "wrong_ran"))
        yield f"\n{first} minus {name}, with 95% intervals: right {right}; a wrong call ran {wrong}"


def _difference(ours: list[Score], theirs: list[Score], outcome: str) -> str:
    """A bootstrap interval over tools, since the tasks of one tool tend to succeed or fail together."""
    by_tool: dict[str, int] = defaultdict(int)
    for one, other in zip(ours, theirs, strict=True):
        by_tool[one.tool] += getattr(one, outcome) - getattr(other, outcome)
    rng, differences = random.Random(0), list(by_tool.values())
    totals = [sum(rng.choices(differences, k=len(differences))) for _ in range(_RESAMPLES)]
    low, *_, high = statistics.quantiles(totals, n=40)
    return f"{sum(differences):+} ({low:+.0f} to {high:+.0f})"
