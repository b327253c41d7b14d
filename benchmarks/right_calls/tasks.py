"""What a task is, and how a call is judged."""

import dataclasses
import enum
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel


class Task(NamedTuple):
    """A request, and the arguments that it should lead to. The expected arguments are model-labelled."""

    function: Callable[..., Any]
    prompt: str
    expected: dict[str, Any]

    def is_right(self, received: dict[str, Any]) -> bool:
        """Whether the function got these values, and its defaults for the rest. Text may differ in case."""
        return _comparable(self._with_defaults(received)) == _comparable(self._with_defaults(self.expected))

    def _with_defaults(self, values: dict[str, Any]) -> dict[str, Any]:
        bound = inspect.signature(self.function).bind(**values)
        bound.apply_defaults()
        return dict(bound.arguments)


def task(function: Callable[..., Any], prompt: str, /, **expected: Any) -> Task:
    return Task(function, prompt, expected)


def _comparable(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value
    if isinstance(value, str):
        return value.strip().casefold()
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        return type(value), _comparable(vars(value))
    if isinstance(value, dict):
        return {_comparable(key): _comparable(item) for key, item in value.items()}
    return [*map(_comparable, value)] if isinstance(value, (list, tuple)) else value
