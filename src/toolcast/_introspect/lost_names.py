"""Finds the names whose values, from the time when a function was defined, can no longer be known.

A postponed hint is only text. Once the factory that made the function has returned, or its loop has moved on,
`Depends(user)` would get a global `user`, or the last one, and the tool would act for someone else.
"""

import dis
import functools
import inspect
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

_STORES = ("STORE_FAST", "STORE_DEREF", "STORE_NAME")


class LostName(NameError):
    """A hint uses one of `lost_names`."""


def lost_names(function: Any, frames: list[FrameType]) -> set[str]:
    """`frames` are the running bodies that the function was written in."""
    lost: set[str] = set()
    if not isinstance(function, FunctionType):
        return lost
    code = function.__code__
    annotate = getattr(function, "__annotate__", None)  # From Python 3.14, hints have a closure of their own.
    kept = {*code.co_freevars, *getattr(annotate, "__code__", code).co_freevars}
    running = {frame.f_code.co_qualname for frame in frames}
    outermost = _look_up(function.__globals__, code.co_qualname.partition(".<locals>")[0])
    for body in _bodies_around(code, outermost.__code__) if outermost else ():
        if body.co_flags & inspect.CO_OPTIMIZED and body.co_qualname not in running:
            lost |= {*body.co_varnames, *body.co_cellvars} - _imported(body) - kept
    for frame in frames:
        if _has_moved_on(frame, function):
            lost |= _assigned_in_loops(frame.f_code)
    return lost


def was_defined_again(function: Any, names: Any, path: str) -> bool:
    """Whether the `def` that made a function has since run again, and put another at this dotted path."""
    other = _look_up(names, path)
    return other is not None and other is not function and other.__code__ is getattr(function, "__code__", 0)


def _has_moved_on(frame: FrameType, function: FunctionType) -> bool:
    code = function.__code__
    bodies = [*_bodies_around(code, frame.f_code), code]
    if len(bodies) < 2:
        return False
    statement = bodies[
        1
    ]  # The `def` or `class` in this frame. While it runs, its name is still the last round's.
    last_line = max(line or 0 for _, _, line in statement.co_lines())
    if statement.co_firstlineno <= frame.f_lineno <= last_line:
        return False
    path = code.co_qualname.removeprefix(statement.co_qualname.removesuffix(statement.co_name))
    return was_defined_again(function, frame.f_locals, path)


def _look_up(names: Any, path: str) -> FunctionType | None:
    """The function at a dotted path, below any decorators."""
    first, *rest = path.split(".")
    found = names.get(first)
    for name in rest:
        found = inspect.getattr_static(found, name, None)
    try:
        found = inspect.unwrap(found)
    except Exception:  # A proxy may answer to any attribute, or fail on any.
        return None
    return found if type(found) is FunctionType else None


def _bodies_around(code: CodeType, outer: CodeType) -> list[CodeType]:
    """The functions and classes from `outer` down to the one that holds `code`. Empty if it is not in there."""
    for inner in outer.co_consts:
        if inner is code:
            return [outer]
        if type(inner) is CodeType and (below := _bodies_around(code, inner)):
            return [outer, *below]
    return []


def _assignments(body: CodeType) -> Iterator[tuple[str, int, bool]]:
    """Each name that is assigned, where, and whether by an import."""
    previous = ""
    for step in dis.get_instructions(body):
        if step.opname.startswith(_STORES):  # From Python 3.13, one step may handle two names.
            names = step.argval if type(step.argval) is tuple else (step.argval,)
            for name in names[: step.opname.count("STORE")]:
                yield name, step.offset, previous.startswith("IMPORT")
        if step.opname != "EXTENDED_ARG":
            previous = step.opname


@functools.lru_cache(maxsize=64)
def _imported(body: CodeType) -> frozenset[str]:
    """A local import may well be repeated at the top of the module, or under `TYPE_CHECKING`."""
    return frozenset(name for name, _, is_import in _assignments(body) if is_import)


@functools.lru_cache(maxsize=64)
def _assigned_in_loops(body: CodeType) -> frozenset[str]:
    loops = [(step.argval, step.offset) for step in dis.get_instructions(body) if "BACKWARD" in step.opname]
    return frozenset(
        name
        for name, offset, is_import in _assignments(body)
        if not is_import and any(start <= offset <= end for start, end in loops)
    )
