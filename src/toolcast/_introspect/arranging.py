"""Turns a call's values, which are all by name, into the arguments that the function takes."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from toolcast._introspect.callables import Source
from toolcast._introspect.parameters import LeftOut, Parameters


class Arranger:
    """Splits values into positional and keyword arguments. It is pickled when a tool runs in another process.

    Args:
        found: The function's parameters.
        make_defaults: For the parameters that the model is not offered.
        defaults_not_passed: A decorator can tell whether an argument was passed, and may warn or refuse.
    """

    def __init__(
        self,
        found: Parameters,
        make_defaults: dict[str, Callable[[], Any]],
        defaults_not_passed: dict[str, Any],
    ) -> None:
        self.positional, self.variadic = found.positional, found.variadic
        self.make_defaults, self.defaults_not_passed = make_defaults, defaults_not_passed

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
    return Arranger(found, make_defaults, not_passed)
