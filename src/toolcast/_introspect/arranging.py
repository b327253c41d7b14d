"""Turns a call's values, which are all by name, into the arguments that the function takes."""

from collections.abc import Callable, Sequence
from typing import Any

from toolcast._introspect.callables import Source
from toolcast._introspect.injection import EMPTY
from toolcast._introspect.parameters import LeftOut, Parameters

Arrange = Callable[[dict[str, Any]], tuple[list[Any], dict[str, Any]]]


def arranger(found: Parameters, left_out: Sequence[LeftOut], source: Source) -> Arrange | None:
    """What splits values into positional and keyword arguments. None if they can be passed as they are."""
    positional, variadic = found.positional, found.variadic
    if not (positional or variadic or left_out or source.forwarded):
        return None
    make_defaults = {item.name: item.make_default for item in left_out if item.make_default}
    # A decorator can tell an argument that was passed from one that was not, and may warn about it or refuse it.
    unsent = [
        (argument.name, argument.default)
        for argument in found.arguments
        if source.forwarded and argument.default is not EMPTY
    ]

    def arrange(values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        keywords = {**values, **{name: make() for name, make in make_defaults.items()}}
        args = [keywords.pop(name) for name in positional]
        if variadic:
            args += keywords.pop(variadic, ())
        for name, default in unsent:
            if keywords.get(name, EMPTY) is default:
                del keywords[name]
        return args, keywords

    return arrange
