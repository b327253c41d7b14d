"""Reads a provider's response, whether it is the SDK's object or a plain dict."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic_core import from_json

Json = dict[str, Any]


class Request(NamedTuple):
    """One call in a model's response."""

    id: str | None
    name: str
    arguments: Any
    finished: bool  # Whether the model got to the end of it.
    namespace: str | None = (
        None  # Set if the call is for somebody else's tool, which may share a name with ours.
    )
    echo: Mapping[str, Any] = {}  # Fields of the call that its result must repeat.


class NotAResponse(Exception):
    """Raised by a provider module for an object that is not one of its API's responses."""


class StopReasons(NamedTuple):
    """The reasons for which a response may end and still have calls that run. After any other, none runs.

    Attributes:
        complete: The model said all that it wanted to.
        interrupted: It was stopped, so the last thing that it wrote may lack its end.
    """

    complete: tuple[object, ...]
    interrupted: tuple[object, ...]

    def allow(self, reason: object, *, is_whole: bool) -> bool:
        """Whether a call may run. `is_whole` says that the call itself is known to have its end."""
        return reason in self.complete or (is_whole and reason in self.interrupted)

    def allow_text(self, reason: object, arguments: Any) -> bool:
        """`allow`, for a call whose arguments are JSON text, which shows by itself whether it has its end."""
        return reason in self.complete or self.allow(reason, is_whole=_is_whole_object(arguments))


def get(source: Any, *names: str) -> Any:
    """The first of these fields that has a value."""
    fields = _fields(source)
    for name in names:
        if (value := getattr(source, name, None) if fields is None else fields.get(name)) is not None:
            return value
    return None


def has(source: Any, *names: str) -> bool:
    """Whether one of these fields is there, even if it is None."""
    fields = _fields(source)
    return any(hasattr(source, name) if fields is None else name in fields for name in names)


def _fields(source: Any) -> Mapping[str, Any] | None:
    if type(source) is dict:
        return source
    if hasattr(source, "__pydantic_extra__"):  # To ask a model for an attribute that it lacks is slow.
        return {**vars(source), **extra} if (extra := source.__pydantic_extra__) else vars(source)
    return source if isinstance(source, Mapping) else None


def listed(value: Any) -> list[Any]:
    """The value of a field that holds a list in every response of this API."""
    if not isinstance(value, (list, tuple)):
        raise NotAResponse
    return list(value)


def echo(call: Any, *names: str) -> Json:
    """Those of these fields that a call has, as plain data."""
    found = {name: value for name in names if (value := get(call, name)) is not None}
    return {
        name: value.model_dump() if hasattr(value, "model_dump") else value for name, value in found.items()
    }


def _is_whole_object(arguments: Any) -> bool:
    """Whether JSON text has its closing brace. Cut off before it began, it would ask for every default."""
    try:
        return isinstance(from_json(arguments), dict)
    except (ValueError, TypeError):
        return False
