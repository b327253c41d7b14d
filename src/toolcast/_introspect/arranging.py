"""Turns a call's values, which are all by name, into the arguments that the function takes."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple

from toolcast._introspect.callables import Source
from toolcast._introspect.parameters import LeftOut, Parameters


class Arranger(NamedTuple):
    """Splits values into positional and keyword arguments. It is pickled when a tool runs in another process."""

    positional: tuple[str, ...]
    variadic: str | None
    make_defaults: dict[str, Callable[[], Any]]  # For parameters that the model is not offered.
    # A decorator can tell an argument that was passed from one that was not, and may warn about it or refuse it.
    defaults_not_passed: dict[str, Any]

    def __call__(self, values: dict[str, Any], hidden: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        keywords = {name: make() for name, make in self.make_defaults.items()} | values | hidden
        args = [keywords.pop(name) for name in self.positional]
        if self.variadic:
            args += keywords.pop(self.variadic, ())
        for name, default in self.defaults_not_passed.items():
            if name in keywords and type(keywords[name]) is type(default) and keywords[name] == default:
                del keywords[name]
        return args, keywords


def arranger(found: Parameters, left_out: Sequence[LeftOut], source: Source) -> Arranger | None:
    """How to pass a function its values. None if they can all go by keyword, as they are."""
    if not (found.positional or found.variadic or left_out or source.forwarded):
        return None
    passed = [item for item in left_out if item.name in found.positional or not item.is_own_default]
    make_defaults = {item.name: item.make_default for item in passed if item.make_default}
    not_passed = {
        argument.name: argument.default
        for argument in found.arguments
        if source.forwarded and isinstance(argument.default, (type(None), str, int, float, Enum))
    }
    return Arranger(found.positional, found.variadic, make_defaults, not_passed)
