"""Reads from the bytecode of a function or a module where its variables are assigned, and in what order."""

import bisect
import dis
import functools
import weakref
from collections import defaultdict
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
CodeName: TypeAlias = tuple[str, int]

_STORES = ("STORE_FAST", "STORE_DEREF", "STORE_NAME", "STORE_GLOBAL")
_GOES_ELSEWHERE = ("JUMP_FORWARD", "JUMP_BACKWARD", "RETURN_VALUE", "RETURN_CONST", "RAISE_", "RERAISE")


def code_name(code: CodeType) -> CodeName:
    """What identifies a function's code, also in another compilation of its file."""
    return code.co_qualname, code.co_firstlineno


def _once_for_each_code(read: Callable[[CodeType], T]) -> Callable[[CodeType], T]:
    # To hash a module's code takes as long as the module is. A weak reference remembers its hash.
    cached = functools.lru_cache(maxsize=64)(lambda reference: read(reference()))
    return lambda code: cached(weakref.ref(code))


@_once_for_each_code
def nesting(outer: CodeType) -> dict[CodeName, tuple[CodeType, ...]]:
    """For each function inside `outer`, the code of the classes and functions that lead down to it."""
    found: dict[CodeName, tuple[CodeType, ...]] = {}
    paths: list[tuple[CodeType, ...]] = [(outer,)]
    for path in paths:
        found[code_name(path[-1])] = path
        paths += [(*path, inner) for inner in path[-1].co_consts if type(inner) is CodeType]
    return found


class Assignments:
    """One body's instructions, each known by its offset.

    Attributes:
        stores: Where each name is assigned, other than by an import or as the variable of a comprehension.
        statements: Where the `def` or `class` of each inner body runs.
    """

    def __init__(self, body: CodeType) -> None:
        self.stores: dict[str, list[int]] = defaultdict(list)
        self.statements: dict[CodeName, int] = {}
        self._comes_after: dict[int, list[int]] = defaultdict(list)
        self._before: dict[int, set[int]] = {}
        bytecode = dis.Bytecode(body)
        steps = [*bytecode]
        self._offsets: list[int] = [step.offset for step in steps]
        self._read_stores(steps)
        for step, following in zip(steps, self._offsets[1:], strict=False):
            if not step.opname.startswith(_GOES_ELSEWHERE):
                self._comes_after[following].append(step.offset)
        for step in steps:
            if step.opcode in dis.hasjrel:
                self._comes_after[step.argval].append(step.offset)
            elif type(step.argval) is CodeType:
                self.statements.setdefault(code_name(step.argval), step.offset)
        for handler in bytecode.exception_entries:  # type: ignore[attr-defined]
            self._comes_after[handler.target] += range(handler.start, handler.end, 2)

    def _read_stores(self, steps: list[dis.Instruction]) -> None:
        previous = ""
        comprehensions: list[tuple[str, dis.Positions | None]] = []  # From Python 3.12, these are inlined.
        for step in steps:
            if step.opname == "LOAD_FAST_AND_CLEAR":
                comprehensions.append((step.argval, step.positions))
            elif step.opname.startswith(_STORES) and not previous.startswith("IMPORT"):
                names = step.argval if type(step.argval) is tuple else (step.argval,)  # From 3.13, two.
                for name in names[: step.opname.count("STORE")]:
                    if not any(own == name and _is_within(step.positions, at) for own, at in comprehensions):
                        self.stores[name].append(step.offset)
            if step.opname != "EXTENDED_ARG":
                previous = step.opname

    def instruction_at(self, offset: int) -> int:
        """A running frame may point into the middle of an instruction."""
        return self._offsets[bisect.bisect_right(self._offsets, offset) - 1]

    def can_reach(self, start: int, end: int, *, avoiding: int | None = None) -> bool:
        """Whether `end` can run after `start`. An instruction can reach itself only in a loop."""
        if avoiding is None and end in self._before:
            return start in self._before[end]
        before: set[int] = set()
        todo = [end]
        while todo:
            new = set(self._comes_after.get(todo.pop(), ())) - before - {avoiding}
            before |= new
            todo += new
        if avoiding is None:
            self._before[end] = before
        return start in before


assignments = _once_for_each_code(Assignments)


def _is_within(inner: Any, outer: Any) -> bool:
    """Compares two `dis.Positions`, in which any number may be missing."""
    start = (inner.lineno or 0, inner.col_offset or 0)
    return (
        (outer.lineno or 0, outer.col_offset or 0)
        <= start
        <= (outer.end_lineno or 0, outer.end_col_offset or 0)
    )
