"""Whether a context manager that a plain provider returned is this call's to enter and close, or is shared."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any

from toolcast._call.provider_graph import Step


def is_for_this_call(made: Any, step: Step, held: Iterable[Any]) -> bool:
    """False if it is what the hints ask for as it stands, or if the application is seen to hold it.

    Args:
        made: What the provider returned: a context manager or a generator.
        step: The provider.
        held: The call's deps, and the values of its other providers.
    """
    if any(_fits(made, hinted) for hinted in step.keeps):
        return False
    if type(made).__module__ == "unittest.mock" or getattr(made, "__name__", None) == "<genexpr>":
        return False
    holders = [*held, *_named_by(step.fn)]
    for _ in range(2):  # As far as `ctx.services.client`.
        holders += [part for holder in holders for part in _parts(holder)]
    return not any(made is each for each in holders)


def _fits(made: Any, hinted: type) -> bool:
    if hinted in (AbstractContextManager, AbstractAsyncContextManager):
        return False
    if getattr(hinted, "_is_protocol", False) or hinted.__module__ == "typing":  # Such as `TextIO`.
        return type(made).__module__ not in ("contextlib", "builtins")
    return isinstance(made, hinted)


def _named_by(fn: Any) -> Iterator[Any]:
    """What a function can return without making it: its globals, the variables around it, its object."""
    if inspect.ismethod(fn):
        yield fn.__self__
    if code := getattr(fn, "__code__", None):
        yield from (fn.__globals__.get(name) for name in code.co_names)
        for cell in fn.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # Not assigned yet.
                continue


def _parts(holder: Any) -> Iterable[Any]:
    if inspect.ismodule(holder) or isinstance(holder, type):
        return ()
    parts = holder if isinstance(holder, dict) else getattr(holder, "__dict__", None)
    return list(parts.values()) if isinstance(parts, Mapping) and len(parts) <= 1000 else ()
