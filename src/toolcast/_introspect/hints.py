"""Resolves each type hint on its own, finding the names that a type checker would find."""

import contextlib
import functools
import sys
import typing
from collections.abc import Callable
from types import CodeType, FrameType, SimpleNamespace
from typing import Annotated, Any, ForwardRef, Literal, TypeVar, get_args, get_origin

from typing_inspection.typing_objects import is_typealiastype

from toolcast._introspect.typing_only import TypingOnly, placeholder

T = TypeVar("T")


class NotYetDefined(Exception):
    """A hint names something that the running module or function has still to define."""


class Scope:
    """The names that one function's hints can see. It holds frames, so drop it once they are read."""

    __slots__ = ("_frames", "_function", "_owner", "globals", "locals", "patient")

    def __init__(self, function: Any, owner: type | None = None) -> None:
        self._function = function
        self._owner = owner
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        self.globals: dict[str, Any] = getattr(function, "__globals__", None) or getattr(
            module, "__dict__", {}
        )
        self.locals: dict[str, Any] = {p.__name__: p for p in getattr(function, "__type_params__", ())}
        self.patient = True  # Whether a name that is defined further down is worth waiting for.
        self._frames = self._enclosing_frames()

    def _enclosing_frames(self) -> list[FrameType]:
        qualname = getattr(self._function, "__qualname__", "")
        frames = []
        frame: FrameType | None = sys._getframe(2)
        while frame is not None:
            if frame.f_globals is self.globals:
                scope = frame.f_code.co_qualname
                if scope == "<module>" or qualname.startswith(f"{scope}."):
                    frames.append(frame)
            frame = frame.f_back
        return frames

    def detached(self, hint: Any) -> "Scope":
        """This scope without its frames, after noting the local names that `hint` will need."""
        if _has_forward_ref(hint) and any(frame.f_code.co_name != "<module>" for frame in self._frames):
            with contextlib.suppress(Exception):
                self.sketch(hint)
        self._frames = []
        return self

    def resolve(self, hint: Any) -> Any:
        """The hint with every forward reference evaluated. Raises NameError for a name that is nowhere."""
        if type(hint) is type:
            return hint
        return self.retrying(lambda names: self._evaluate(hint, names))

    def sketch(self, hint: Any, *, trace: bool = False) -> tuple[Any, bool]:
        """The hint with placeholders for missing names, and whether it needed none.

        With `trace`, a placeholder knows the module that it would be imported from.
        """
        names, complete = dict(self.locals), True
        while True:
            try:
                return self._evaluate(hint, names), complete
            except NameError as error:
                name = _missing(error, names)
                if self._find_local(name):
                    names[name] = self.locals[name]
                    continue
                complete = False
                if not (trace and TypingOnly(self.globals).sketch(name, names)):
                    names[name] = placeholder(name)
            except Exception:
                if complete:
                    raise
                return placeholder("unknown"), False  # The hint does more with a name than a placeholder can.

    def retrying(self, attempt: Callable[[dict[str, Any]], T]) -> T:
        """Call `attempt(locals)` until it misses no name that can be found."""
        while True:
            try:
                return attempt(self.locals)
            except NameError as error:
                name = _missing(error, self.locals)
                if self._find_local(name):
                    continue
                try:
                    if TypingOnly(self.globals).load(name, self.locals):
                        continue
                except ImportError as failure:
                    if not (self.patient and self._frames):  # Else it may be an import cycle that will end.
                        raise NameError(f"importing {name!r} failed: {failure}", name=name) from failure
                    raise NotYetDefined(name) from failure
                if self.patient and any(_binds(frame.f_code, name) for frame in self._frames):
                    raise NotYetDefined(name) from None
                raise

    def _evaluate(self, hint: Any, names: dict[str, Any]) -> Any:
        if isinstance(hint, str):
            code = _compiled(hint)
            if self._owner or (self._frames and self._frames[0].f_code.co_name != "<module>"):
                # A local class hides a global one of the same name.
                names.update({n: self.locals[n] for n in code.co_names if self._find_local(n)})
            hint = eval(code, self.globals, names)
        if _has_forward_ref(hint):
            holder = SimpleNamespace(__annotations__={"hint": hint})
            return typing.get_type_hints(holder, self.globals, names, include_extras=True)["hint"]
        return hint

    def _find_local(self, name: str) -> bool:
        if name in self.locals:
            return True
        spaces: list[Any] = [frame.f_locals for frame in self._frames if frame.f_code.co_name != "<module>"]
        if self._owner is not None:
            spaces += [{self._owner.__name__: self._owner}, *map(vars, self._owner.__mro__)]
        for space in spaces:
            # A method or fixture called `date` or `list` must not hide the type.
            if name in space and _could_be_type(space[name], name in self.globals):
                self.locals[name] = space[name]
                return True
        code = getattr(self._function, "__code__", None)
        if code and name in code.co_freevars:
            try:
                self.locals[name] = self._function.__closure__[code.co_freevars.index(name)].cell_contents
            except ValueError:
                return False
        return name in self.locals


def _could_be_type(value: object, shadows: bool) -> bool:
    if isinstance(value, type) or get_origin(value) or is_typealiastype(value):
        return True
    return not shadows and not hasattr(type(value), "__get__")


def _missing(error: NameError, tried: dict[str, Any]) -> str:
    if not error.name or error.name in tried:
        raise error
    return error.name


def _binds(code: CodeType, name: str) -> bool:
    return name in code.co_names or name in code.co_varnames or name in code.co_cellvars


@functools.lru_cache(maxsize=2048)
def _compiled(source: str) -> CodeType:
    return compile(f"({source.strip().lstrip('*')})", "<hint>", "eval")


def _has_forward_ref(hint: Any) -> bool:
    if isinstance(hint, (str, ForwardRef)):
        return True
    origin = get_origin(hint)
    if origin is None or origin is Literal:
        return False
    return any(map(_has_forward_ref, get_args(hint)[:1] if origin is Annotated else get_args(hint)))
