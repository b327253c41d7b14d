"""Chooses among the members of a recursive union that look alike, without taking exponential time.

Such members can only be told apart by trying each. A trial does that with a second validator, in which each of
these unions remembers its outcome for each value, so that no value is tried twice. The real validator then
takes the member that won, and no other.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator, ValidationError, from_json, to_json
from pydantic_core import core_schema as cs

# Limits for one validation, in bytes of JSON. A value counts again at each level above it.
_MAX_REMEMBERED = 16 << 20
_FIRST_KILOBYTE_ALLOWS = 200_000  # Of what is looked up, which takes some 20 ms.
_EACH_FURTHER_BYTE_ALLOWS = 1000
_COST_OF_A_LOOKUP = 50
_MAX_LOOKUPS = 50_000  # A third of a second, which a refused call spends up to three times.


class TooManyTrials(Exception):
    """The arguments are too large or too deep for members that look alike. No ValueError, which a union catches."""


class _Outcome(NamedTuple):
    winner: int | None
    value: Any
    error_depths: dict[Any, list[int]]  # If none won, how deep each error of each member was.


_UNFINISHED = _Outcome(None, None, {})


class _Memory:
    def __init__(self, sent_bytes: int) -> None:
        self.outcomes: dict[tuple[str, bytes], _Outcome] = {}
        self.room = _MAX_REMEMBERED
        self.lookups = 0
        self.allowance = _FIRST_KILOBYTE_ALLOWS + _EACH_FURTHER_BYTE_ALLOWS * max(0, sent_bytes - 1024)


_memory: ContextVar[_Memory] = ContextVar("toolcast_union_trials")


def validate_json(validator: SchemaValidator, text: str | bytes) -> Any:
    """Validate with a schema that may hold trials. What they remember lasts for this one validation."""
    token = _memory.set(_Memory(len(text)))
    try:
        return validator.validate_json(text)
    finally:
        _memory.reset(token)


def reporting_the_winner(union: Any) -> Any:
    """A union that gives the position of the member that won, and its value."""

    def numbered(position: int, choice: Any) -> tuple[Any, str]:
        return cs.no_info_after_validator_function(lambda value: (position, value), choice), str(position)

    return {**union, "choices": [numbered(at, choice) for at, (choice, _) in enumerate(union["choices"])]}


class Trial:
    """The trials of one union.

    Args:
        name: The same for unions that validate alike, so that they share their outcomes.
        validator_for: Gives the validator of `reporting_the_winner(union)` for that name.
    """

    def __init__(self, name: str, validator_for: Callable[[str], SchemaValidator]) -> None:
        self.name, self._validator_for = name, validator_for

    def choose(self, value: Any, candidates: list[int]) -> int:
        """For the real validator: the member that wins, or else the candidate with the fewest and deepest errors."""
        outcome = self._outcome(value)
        if outcome.winner is not None:
            return outcome.winner
        depths = {position: outcome.error_depths.get(str(position), [0]) for position in candidates}
        return min(candidates, key=lambda position: (len(depths[position]), -max(depths[position])))

    def validate(self, value: Any) -> Any:
        """Stands in for the union in the trials of the values above."""
        outcome = self._outcome(value)
        if outcome.winner is None:
            raise ValueError("it fits no member")
        return outcome.value

    def _outcome(self, value: Any) -> _Outcome:
        memory = _memory.get()
        key = self.name, (text := to_json(value, serialize_unknown=True))
        memory.allowance -= len(text) + _COST_OF_A_LOOKUP
        memory.lookups += 1
        if memory.allowance < 0 or memory.room < len(text) or memory.lookups > _MAX_LOOKUPS:
            raise TooManyTrials
        if key in memory.outcomes:
            return memory.outcomes[key]
        memory.room -= len(text)
        memory.outcomes[key] = _UNFINISHED  # A before-validator may lead back here with the same value.
        validator = self._validator_for(self.name)
        is_json = from_json(text) == value  # A before-validator may have made it any Python object.
        try:
            winner, result = validator.validate_json(text) if is_json else validator.validate_python(value)
            outcome = _Outcome(winner, result, {})
        except ValidationError as error:
            outcome = _Outcome(None, None, {})
            for fault in error.errors(include_url=False, include_context=False, include_input=False):
                outcome.error_depths.setdefault(next(iter(fault["loc"]), None), []).append(len(fault["loc"]))
        memory.outcomes[key] = outcome
        return outcome
