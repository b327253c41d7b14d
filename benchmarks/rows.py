"""One measured piece of work, and how it stands against its targets."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

OURS = "toolcast"
FLOOR = "pydantic alone"
IDLE = "an SDK server that does nothing"


class Target(NamedTuple):
    """What toolcast should reach against one side, or against the best peer if none is named.

    `lead` is theirs / ours, and must reach the bound. `within` is ours / theirs and `adds` is ours - theirs;
    those must stay under it. With no bound, the figure is only reported.
    """

    kind: Literal["lead", "within", "adds"]
    bound: float | None
    against: str | None = None

    def figure(self, ours: float, theirs: float) -> float:
        if self.kind == "adds":
            return ours - theirs
        return theirs / ours if self.kind == "lead" else ours / theirs

    def holds(self, figure: float) -> bool:
        return self.bound is None or (figure >= self.bound if self.kind == "lead" else figure <= self.bound)


BESIDE_PEERS = Target("lead", None)


class Verdict(NamedTuple):
    target: Target
    against: str
    figure: float
    low: float
    high: float

    @property
    def outcome(self) -> str:
        if self.target.bound is None:
            return ""
        if self.target.holds(self.figure):
            return "met"
        return "level" if self.target.holds(self.low) or self.target.holds(self.high) else "MISSED"


@dataclass
class Row:
    """Each side's samples, one for each round.

    Attributes:
        summed: Whether the rounds are parts of one job. Then they all count, the cold first one too.
    """

    name: str
    samples: dict[str, list[float]]
    targets: Sequence[Target] = field(default=(BESIDE_PEERS,))
    unit: Literal["s", "B", "tokens"] = "s"
    summed: bool = False

    def value(self, side: str) -> float:
        summary: Callable[[list[float]], float] = statistics.fmean if self.summed else statistics.median
        return summary(self.samples[side])

    def verdicts(self) -> list[Verdict]:
        return [self._verdict(target) for target in self.targets]

    def _verdict(self, target: Target) -> Verdict:
        against = target.against or min(self.samples.keys() - {OURS, FLOOR}, key=self.value)
        # Pairing each round's samples cancels whatever slowed the whole machine during that round.
        pairs = list(map(target.figure, self.samples[OURS], self.samples[against]))
        low, middle, high = statistics.quantiles(pairs, method="inclusive") if pairs[1:] else pairs * 3
        figure = target.figure(self.value(OURS), self.value(against)) if self.summed else middle
        return Verdict(target, against, figure, low, high)
