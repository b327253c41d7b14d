"""What toolsets and the caller add to a call."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from toolcast._call.approval import OpenQuestions
    from toolcast._call.call import Approve, Middleware
    from toolcast._call.outcome import Observer

Passthrough: TypeAlias = tuple[type[BaseException], ...]

Preprocess: TypeAlias = Callable[[str, dict[str, Any]], Mapping[str, Any]]
"""`preprocess(name, arguments) -> arguments`, on the parsed JSON before validation."""


class Layers(NamedTuple):
    """What the toolsets around a tool have added to it, the outermost first."""

    middleware: tuple[Middleware, ...] = ()
    observers: tuple[Observer, ...] = ()
    preprocess: tuple[Preprocess, ...] = ()
    overrides: tuple[tuple[Any, Any], ...] = ()  # Pairs of a provider and its replacement.
    max_result_chars: int | None = None

    def around(self, inner: Layers) -> Layers:
        """Both together. An observer or a `preprocess` that is given twice is still called once."""
        return Layers(
            self.middleware + inner.middleware,
            self.observers + tuple(each for each in inner.observers if each not in self.observers),
            self.preprocess + tuple(each for each in inner.preprocess if each not in self.preprocess),
            self.overrides + inner.overrides,
            inner.max_result_chars or self.max_result_chars,
        )


NO_LAYERS = Layers()


class Answer(enum.Enum):
    """What a person said about a call before the framework resumed it."""

    NOT_ASKED = "not asked"
    APPROVED = "approved"
    REFUSED = "refused"

    def __bool__(self) -> bool:
        raise TypeError("An Answer is neither true nor false. Compare it: `answer is Answer.APPROVED`.")


@dataclass(slots=True, eq=False, repr=False)
class Caller:
    """What the caller adds to a call. It is shared between calls, and never changed."""

    ask: Approve | None = None
    answer: Answer = Answer.NOT_ASKED
    fingerprint: str | None = None  # Of the call that the answer is about.
    questions: OpenQuestions | None = None
    passthrough: Passthrough = ()
    rounds_numbers: bool = False
    max_result_chars: int | None = None
    running: set[object] | None = None  # Holds each call until it ends, and work that outlives its call.
    inline: bool = False  # Whether sync code may block this thread.
    is_plain: bool = field(init=False)  # There is no answer to check, and no result limit to apply.

    def __post_init__(self) -> None:
        self.is_plain = self.answer is Answer.NOT_ASKED and self.max_result_chars is None


NOBODY = Caller()
INLINE = Caller(inline=True)
