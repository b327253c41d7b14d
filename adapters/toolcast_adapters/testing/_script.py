"""What a scripted model is to send, and the record of what it was shown."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import to_json

from toolcast import Media, Toolset
from toolcast.dialects import Dialect


class Values(dict[str, Any]):
    """`Values(amount=Decimal("5"))`: arguments as Python values, which are encoded in each target's dialect."""


Step: TypeAlias = tuple[str, Any] | list[tuple[str, Any]]


@dataclass(frozen=True)
class Offered:
    """A tool as the model saw it."""

    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Shown:
    """A result as the model saw it. `is_error` is None where the target has no such flag."""

    text: str
    is_error: bool | None
    media: list[Media] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """What happened in one scripted run.

    Attributes:
        tools: The tools in the model's first request, by name.
        results: One for each scripted call, in order.
        progress: The `(done, total, message)` reports that came through the framework's own channel.
    """

    tools: dict[str, Offered]
    results: list[Shown]
    progress: list[tuple[float, float | None, str | None]]


class Send(NamedTuple):
    """One call that the model makes."""

    id: str
    name: str
    text: str

    @property
    def parsed(self) -> Any:
        """The arguments for a target that parses them itself. Broken JSON stays a string."""
        try:
            return json.loads(self.text)
        except ValueError:
            return self.text


def _calls(step: Any) -> list[tuple[str, Any]]:
    calls = step if isinstance(step, list) else [step]
    if not calls or not all(isinstance(c, tuple) and len(c) == 2 and isinstance(c[0], str) for c in calls):
        raise TypeError(f"A step is a (name, arguments) tuple, or a list of such tuples, not {step!r}.")
    return calls


class Script:
    """A driver reads `turns`, and records with `offer`, `show` and `progress`."""

    def __init__(
        self,
        toolset: Toolset,
        steps: Sequence[Step],
        dialect: Dialect | None,
        deps: Any,
        user: Callable[[str], bool] | None,
        settings: dict[str, Any],
    ) -> None:
        self.toolset, self.deps, self.user, self.settings = toolset, deps, user, settings
        self._dialect = dialect
        self.turns = [
            [
                Send(f"call_{turn}_{at}", name, self._text(name, arguments))
                for at, (name, arguments) in enumerate(_calls(step))
            ]
            for turn, step in enumerate(steps)
        ]
        self.progress: list[tuple[float, float | None, str | None]] = []
        self._tools: dict[str, Offered] | None = None
        self._shown: dict[str, Shown] = {}

    def _text(self, name: str, arguments: Any) -> str:
        if isinstance(arguments, Values):
            if name not in self.toolset:
                raise ValueError(f"Values cannot be encoded for {name!r}, which is not in the toolset.")
            tools = self.toolset.in_dialect(self._dialect) if self._dialect else self.toolset
            arguments = tools[name].encode(**arguments)
        return arguments if isinstance(arguments, str) else to_json(arguments).decode()

    def require_objects(self, target: str) -> None:
        for send in (send for turn in self.turns for send in turn):
            if not isinstance(send.parsed, dict):
                raise ValueError(f"{target} can carry only a JSON object as arguments, not {send.text!r}.")

    def next_turn(self) -> list[Send]:
        """The first turn that has a call with no result yet. Empty when the script is over."""
        return next((turn for turn in self.turns if any(send.id not in self._shown for send in turn)), [])

    def offer(self, tools: Iterable[tuple[str, str | None, dict[str, Any]]]) -> None:
        if self._tools is None:
            self._tools = {name: Offered(description or "", schema) for name, description, schema in tools}

    def show(self, call_id: str, blocks: Sequence[str | Media], is_error: bool | None) -> None:
        text = "\n".join(block for block in blocks if isinstance(block, str))
        self._shown.setdefault(call_id, Shown(text, is_error, [b for b in blocks if isinstance(b, Media)]))

    def finish(self) -> Run:
        if left := self.next_turn():
            raise AssertionError(f"The run ended before the model saw the result of {left[0].name}.")
        return Run(
            self._tools or {}, [self._shown[send.id] for turn in self.turns for send in turn], self.progress
        )
