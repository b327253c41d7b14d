"""Tells what a plain provider made for one call from what the application shares, by who refers to it."""

import functools
import gc
import sys
import traceback
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from types import FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from toolcast._call.provider_graph import Step
from toolcast._frameworks import transaction_owner
from toolcast._frameworks.handles import Handle
from toolcast._introspect.type_checking import is_placeholder

_MOST_OBJECTS = 50_000
_SINGLE_USE = ("_GeneratorContextManager", "_AsyncGeneratorContextManager")  # From `@contextmanager`.

# What has once been found to be shared, by its id. To find that out takes ten times as long as a call.
SHARED: WeakValueDictionary[int, Any] = WeakValueDictionary()
# Those that cannot have a weak reference, such as asyncpg's pool.
_LATELY_SHARED: deque[Any] = deque(maxlen=16)


class Leftover(NamedTuple):
    """A connection, session, file or client that a plain provider made, and that nobody has undertaken to close."""

    value: Any
    handle: Handle
    is_from_loop: bool  # sqlite3 closes a connection only in the thread that made it.


def is_wanted_as_it_is(made: Any, step: Step) -> bool:
    """Whether a context manager or a generator is itself the value that the hints ask for."""
    if type(made).__module__ == "unittest.mock" or getattr(made, "__name__", None) == "<genexpr>":
        return True
    return any(_fits(made, hinted) for hinted in step.not_entered)


def _fits(made: Any, hinted: type) -> bool:
    if hinted in (AbstractContextManager, AbstractAsyncContextManager):
        return False
    if getattr(hinted, "_is_protocol", False) or hinted.__module__ == "typing":  # Such as `TextIO`.
        return type(made).__module__ not in ("contextlib", "builtins")
    return isinstance(made, hinted)


@functools.lru_cache(maxsize=256)
def is_only_for_entering(cls: type, hinted: tuple[type, ...]) -> bool:
    """Whether a context manager has none of the methods of the classes that the hints name.

    It cannot be that value or a stand-in for it, so it is entered whoever else refers to it.
    """
    if not hinted or any(map(is_placeholder, hinted)) or hasattr(cls, "__getattr__"):
        return False
    offered = {name for name in dir(cls) if not name.startswith("_")}
    return all(offered.isdisjoint(dir(each)) for each in hinted)


def is_new(box: list[Any], handle: Handle | None) -> bool:
    """Whether nothing but this list refers to the object in it, or to the parts that would be closed with it."""
    if type(box[0]).__name__ in _SINGLE_USE:
        return True
    if id(box[0]) in map(id, tuple(_LATELY_SHARED)):
        return False
    begun_on = transaction_owner(type(box[0]))  # A session refers to the transaction that it has just begun.
    holders = [box, begun_on(box[0])] if begun_on else [box]
    if _are_held_only_by([box[0], *(handle.parts(box[0]) if handle else ())], holders):
        return True
    if handle is None and _is_held_only_by_its_own_parts(box):
        return True
    try:
        SHARED[id(box[0])] = box[0]
    except TypeError:
        if handle is None:  # To keep a connection would keep it open.
            _LATELY_SHARED.append(box[0])
    return False


def is_left_over(leftover: Leftover, call_state: list[Any], error: BaseException | None) -> bool:
    """Whether only an ending call still refers to it: the call's own state, and the frames of its exception."""

    def check() -> bool:
        objects = [leftover.value, *leftover.handle.parts(leftover.value)]
        return _are_held_only_by(objects, [*call_state, leftover, *_errors_and_frames(error)])

    # An error that the tool caught may have left a cycle behind. The younger generations are quick to collect.
    return check() or (gc.collect(1) > 0 and check())


def _errors_and_frames(error: BaseException | None) -> Iterator[Any]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        yield from (frame for frame, _ in traceback.walk_tb(error.__traceback__))
        error = error.__cause__ or error.__context__


def _are_held_only_by(objects: list[Any], holders: list[Any]) -> bool:
    """Whether each reference to the objects comes from the holders, or from something that only they hold.

    The references that are found are compared with each object's reference count, as the garbage collector does.
    In doubt, the answer is no: past a limit, or through a cycle that passes none of those given.
    """
    known, missing = {id(each): each for each in (*objects, *holders)}, set(map(id, objects))
    del objects[:], holders[:]  # These lists would count too.
    to_read, given = list(known), set(known)
    found: dict[int, int] = {}
    for holder in to_read:
        parts = _note_parts(known, holder)
        if len(known) > _MOST_OBJECTS:
            return False
        for part in parts:
            found[part] = found.get(part, 0) + 1
            if found[part] == sys.getrefcount(known[part]) - 2:  # Less those of `known` and of the argument.
                missing.discard(part)
                if part not in given:
                    to_read.append(part)
        if not missing:
            return True
    return False


def _is_held_only_by_its_own_parts(box: list[Any]) -> bool:
    """The slower test, for an object whose parts refer to each other: can anything outside them reach it?"""
    known: dict[int, Any] = {id(box): box}
    parts_of: dict[int, list[int]] = {}
    to_read = [id(box)]
    for holder in to_read:
        is_shared_anyway = issubclass(type(known[holder]), (type, ModuleType))
        if holder not in parts_of and not is_shared_anyway and len(known) < _MOST_OBJECTS:
            parts_of[holder] = _note_parts(known, holder)
            if type(known[holder]) is FunctionType:  # Its globals lead to the whole program.
                parts_of.setdefault(id(known[holder].__globals__), [])
                parts_of.setdefault(id(known[holder].__builtins__), [])
            to_read += parts_of[holder]
    found = Counter(to_read[1:])
    reached = {part for part, count in found.items() if count < sys.getrefcount(known[part]) - 2}
    todo = [*reached]
    while todo:
        new = set(parts_of.get(todo.pop(), ())) - reached
        reached |= new
        todo += new
    return id(box[0]) not in reached


def _note_parts(known: dict[int, Any], holder: int) -> list[int]:
    """The id for each reference from a known object. Only ids leave, since a variable would be a reference too."""
    parts = [part for part in gc.get_referents(known[holder]) if type(part) not in (str, int, float, bytes)]
    known.update(zip(map(id, parts), parts, strict=True))
    return [*map(id, parts)]
