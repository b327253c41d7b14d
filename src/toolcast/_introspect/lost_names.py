"""Finds the names whose values, from the time when a function was defined, can no longer be known.

A postponed hint, and from Python 3.14 any hint, is evaluated only when it is read. Once the factory that made the
function has returned, or its loop has moved on, `Depends(user)` would get a global `user`, or the last one, and the
tool would act for someone else.
"""

import inspect
import itertools
import linecache
import re
import sys
import warnings
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, TypeGuard

from toolcast._introspect.assignments import CodeName, assignments, code_name, nesting
from toolcast._introspect.shapes import is_generic

_SOURCES: dict[str, tuple[list[str], dict[CodeName, tuple[CodeType, ...]]]] = {}


class LostName(NameError):
    """A hint uses a local name of a function that has returned."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"its hint is evaluated only now, and the value that {name!r} had when the function was defined "
            "is gone. Put @tool on the function itself.",
            name=name,
        )


class ReassignedName(LostName):
    """A hint uses a variable that may have been given another value since the function was defined."""


def running_frames(qualname: str, module: dict[str, Any]) -> list[FrameType]:
    """The running bodies that a function was written in, the innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_globals is module:
            scope = frame.f_code.co_qualname
            if scope == "<module>" or qualname.startswith(f"{scope}."):
                frames.append(frame)
        frame = frame.f_back
    return frames


def comes_from_def(function: object) -> TypeGuard[FunctionType]:
    """Whether this comes from a `def` in the user's code, unlike the `__init__` of a dataclass."""
    return type(function) is FunctionType and not function.__code__.co_qualname.startswith("__create_fn__")


def is_local_or_replaced(function: FunctionType) -> bool:
    """Whether a function is anything but the one that its module holds, or is about to hold, under its name."""
    path = function.__code__.co_qualname
    if function.__globals__.get(path.partition(".")[0], function) is function:
        return "<locals>" in path
    return _look_up(function.__globals__, path) is not function


def may_be_reassigned(name: str, function: FunctionType) -> bool:
    """Whether a global is worth checking. Modules, types and imported functions are not assigned twice."""
    value = function.__globals__.get(name, sys)
    kind = type(value)
    if kind is FunctionType:
        if value.__name__ != name or value.__globals__ is not function.__globals__:
            return bool(value.__name__ != name)
        # A `def` further up that is not indented has run once, and before the function's own.
        line = value.__code__.co_firstlineno
        is_indented = linecache.getline(value.__code__.co_filename, line)[:1] in " \t"
        return is_indented or line > function.__code__.co_firstlineno
    if issubclass(kind, type):
        return bool(value.__name__ != name)
    return not (kind is ModuleType or kind.__module__ == "typing" or is_generic(value))


def why_lost(name: str, function: FunctionType, frames: list[FrameType]) -> type[LostName] | None:
    """The error for a name in a function's hints, or None if its value is still the right one."""
    code, module = function.__code__, function.__globals__
    if not comes_from_def(function):
        return LostName if name in module and _is_local_to_dataclass(name, function, frames) else None
    is_local = "<locals>" in code.co_qualname
    needs_module = may_be_reassigned(name, function) or (
        not is_local and name in module and is_local_or_replaced(function)
    )
    if not (is_local or needs_module):
        return None
    bodies = _bodies_around(function, frames, needs_module)
    if not bodies:  # With no source, nothing says that the factory had no such name of its own.
        return LostName if is_local and needs_module else None
    annotate = getattr(function, "__annotate__", None)  # From Python 3.14, hints have a closure of their own.
    is_kept = name in (*code.co_freevars, *getattr(annotate, "__code__", code).co_freevars)
    is_fresh = False  # Whether a factory that is still running made the function just now.
    for body, statement in reversed([*itertools.pairwise(bodies)]):
        frame = next((frame for frame in frames if code_name(frame.f_code) == code_name(body)), None)
        is_function = bool(body.co_flags & inspect.CO_OPTIMIZED)
        if body.co_name == "<module>" or (is_function and name in (*body.co_varnames, *body.co_cellvars)):
            if frame and (is_fresh or _is_running(statement, frame)):
                return None
            if frame and is_function and _is_another_run(frame, statement, function):
                frame = None
            if is_function and not (frame or is_kept):
                return LostName if _assigns(name, body) else None
            has_changed = not is_fresh and _may_have_changed(name, function, body, statement, frame)
            return ReassignedName if has_changed else None
        if frame and is_function:
            is_fresh, is_kept = True, is_kept or name in body.co_freevars
    return None


def _is_local_to_dataclass(name: str, init: FunctionType, frames: list[FrameType]) -> bool:
    """Whether the name belongs to a function that made the dataclass of this `__init__`, and has returned."""
    factory, module = init.__qualname__.rpartition(".<locals>")[0], init.__globals__
    if not factory or any(frame.f_code.co_qualname == factory for frame in frames):
        return False
    bodies = (path[-1] for path in _from_source(module.get("__file__") or "", module).values())
    return any(_assigns(name, body) for body in bodies if body.co_qualname == factory)


def _assigns(name: str, body: CodeType) -> bool:
    """An import does not count: it may well be repeated at the top of the module, or under `TYPE_CHECKING`."""
    return _is_parameter(name, body) or name in assignments(body).stores


def _may_have_changed(
    name: str, function: FunctionType, body: CodeType, statement: CodeType, frame: FrameType | None
) -> bool:
    """Whether `body` may have assigned the name since it ran `statement`, the `def` or `class` around the function."""
    flow = assignments(body)
    defined, stores = flow.statements.get(code_name(statement), -1), flow.stores.get(name, [])
    later = [store for store in stores if flow.can_reach(defined, store)]
    path = _path_within(body, function)
    # A name that had no value yet is only defined further down. A factory may have been called at any time.
    if later and (
        "<locals>" in path
        or not (_is_parameter(name, body) or any(flow.can_reach(store, defined) for store in stores))
    ):
        later = [store for store in later if flow.can_reach(store, store)]
    if not later or frame is None:
        return bool(later)
    now, latest = flow.instruction_at(frame.f_lasti), _look_up(frame.f_locals, path)
    if latest is function:  # So the statement has not run again.
        return any(flow.can_reach(store, now, avoiding=defined) for store in later)
    # A loop may still be in the iteration that defined the function, so assignments that lie ahead do not count.
    if latest is None or latest.__code__ is not function.__code__:
        later = [store for store in later if not flow.can_reach(now, store)]
    return any(flow.can_reach(store, now) for store in later)


def _is_running(statement: CodeType, frame: FrameType) -> bool:
    """Whether the frame is still at this `def` or `class`, as it is for a decorator."""
    return statement.co_firstlineno <= frame.f_lineno <= max(line or 0 for _, _, line in statement.co_lines())


def _is_another_run(frame: FrameType, statement: CodeType, function: FunctionType) -> bool:
    """Whether the function comes from another call of the factory that is running in this frame."""
    flow = assignments(frame.f_code)
    defined = flow.statements.get(code_name(statement), -1)
    if not flow.can_reach(defined, flow.instruction_at(frame.f_lasti)):
        return True
    latest = _look_up(frame.f_locals, _path_within(frame.f_code, function)) or function
    return (
        latest is not function
        and latest.__code__ is function.__code__
        and not flow.can_reach(defined, defined)
    )


def _is_parameter(name: str, body: CodeType) -> bool:
    named, *starred = inspect.getargs(body)
    return name in named or name in starred


def _path_within(body: CodeType, function: FunctionType) -> str:
    return function.__code__.co_qualname.removeprefix(f"{body.co_qualname}.<locals>.")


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


def _bodies_around(
    function: FunctionType, frames: list[FrameType], needs_module: bool
) -> tuple[CodeType, ...]:
    """The code from the outermost function, or from the module, down to the function's own. Empty if it is nowhere."""
    code = function.__code__
    outermost = code.co_qualname.partition(".<locals>")[0]
    at_hand = [frame.f_code for frame in reversed(frames)]
    if factory := _look_up(function.__globals__, outermost):
        at_hand.append(factory.__code__)
    found: tuple[CodeType, ...] = ()
    for outer in at_hand:
        if outer is not code and outer.co_qualname in ("<module>", outermost):
            found = found or nesting(outer).get(code_name(code), ())
    if found and (found[0].co_name == "<module>" or not needs_module):
        return found
    return _from_source(code.co_filename, function.__globals__).get(code_name(code), found)


def _from_source(filename: str, module: dict[str, Any]) -> dict[CodeName, tuple[CodeType, ...]]:
    """The nesting of a module that has finished running, whose code Python has dropped."""
    lines = linecache.getlines(filename, module)
    if (known := _SOURCES.get(filename)) is None or known[0] is not lines:
        source = "".join(lines)
        if module.get("__name__") != "__main__":  # What only a script does has not run.
            source = re.sub(r"(?m)^if __name__ == .__main__.:", "if False:", source)
        try:
            with warnings.catch_warnings(action="ignore"):
                known = lines, nesting(compile(source, filename, "exec", dont_inherit=True))
        except SyntaxError:  # The file has been edited, or is a notebook's cell.
            known = lines, {}
        _SOURCES[filename] = known
    return known[1]
