"""Lets a decorated function be pickled, although its own name now belongs to the tool."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

TWIN = "_picklable_fn"  # The attribute under which `FunctionLike` offers a copy of the function.


def published(thing: Any) -> Any:
    """What pickle would find under this function's or tool's module and name."""
    found: Any = sys.modules.get(getattr(thing, "__module__", None) or "")
    for part in getattr(thing, "__qualname__", "").split("."):
        found = getattr(found, part, None)
    return found


def portable(fn: Callable[..., Any]) -> Callable[..., Any]:
    """`fn`, or an equivalent that pickle can find by name."""
    if inspect.ismethod(fn):
        function = portable(fn.__func__)
        return fn if function is fn.__func__ else functools.partial(function, fn.__self__)
    if type(fn) is functools.partial and (function := portable(fn.func)) is not fn.func:
        return functools.partial(function, *fn.args, **fn.keywords)
    holder = published(fn)
    if isinstance(fn, FunctionType) and getattr(holder, "fn", None) is fn:
        twin: Callable[..., Any] = getattr(holder, TWIN, fn)
        return twin
    return fn


def make_twin(fn: Any) -> FunctionType:
    twin = FunctionType(fn.__code__, fn.__globals__, fn.__name__, fn.__defaults__, fn.__closure__)
    twin.__kwdefaults__ = fn.__kwdefaults__
    for name in (
        "__module__",
        "__doc__",
        "__annotate__" if sys.version_info >= (3, 14) else "__annotations__",
    ):
        setattr(twin, name, getattr(fn, name))
    twin.__qualname__ = f"{fn.__qualname__}.{TWIN}"
    return twin
