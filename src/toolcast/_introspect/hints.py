"""Resolves each type hint on its own, finding the names that a type checker would find."""

import ast
import builtins
import contextlib
import inspect
import re
import sys
from collections.abc import Callable, Collection
from types import CodeType, FrameType, FunctionType, GenericAlias, ModuleType
from typing import Any, ForwardRef, LiteralString, TypeVar

from typing_extensions import TypeAliasType

from toolcast._errors import definition_error
from toolcast._introspect.hint_text import compiled, names_in, names_in_lambdas
from toolcast._introspect.lost_names import (
    LostName,
    comes_from_def,
    is_local_or_replaced,
    may_be_reassigned,
    running_frames,
    why_lost,
)
from toolcast._introspect.shapes import (
    ALIASES,
    fill_alias,
    is_generic,
    map_hint,
    origin_of,
    references,
    source_of,
)
from toolcast._introspect.type_checking import TypingOnly, TypingView, placeholder

T = TypeVar("T")
_WITHOUT_FIELDS = ("builtins", "typing", "typing_extensions", "pydantic")


class NotYetDefined(Exception):
    """A hint names something that the running module or function has still to define."""


class FailedImport(ImportError):
    """An import under `TYPE_CHECKING` cannot be run. `name` is what it would bind."""


class Scope:
    """The names that one function's hints can see. It holds frames, so drop it once they are read."""

    __slots__ = (
        "_frames",
        "_function",
        "_is_local_or_replaced",
        "_kept",
        "_lost",
        "_modules",
        "_owner",
        "_qualname",
        "globals",
        "locals",
        "may_wait",
    )

    def __init__(self, function: Any, owner: type | None = None) -> None:
        self._function = function
        self._owner = owner
        # Its name as it was written: a factory may rename what it makes.
        self._qualname = (
            function.__code__.co_qualname
            if comes_from_def(function)
            else getattr(function, "__qualname__", "")
        )
        self.globals: dict[str, Any] = getattr(function, "__globals__", None) or _namespace(function)
        self.locals: dict[str, Any] = {p.__name__: p for p in getattr(function, "__type_params__", ())}
        self.may_wait = True  # Whether a name that is defined further down is worth waiting for.
        self._modules: tuple[dict[str, Any], ...] = (self.globals,)
        self._frames: list[FrameType] | None = None
        self._is_local_or_replaced: bool | None = None
        self._lost: dict[str, type[LostName] | None] = {}
        self._kept: dict[str, Any] = {}  # Globals as they were at first, for a hint that is evaluated again.

    @property
    def function(self) -> Any:
        """The function whose hints these are."""
        return self._function

    @property
    def frames(self) -> list[FrameType]:
        """The running bodies that the function was written in, the innermost first."""
        if self._frames is None:
            self._frames = running_frames(self._qualname, self.globals)
        return self._frames

    def keep_values(self, hint: Any) -> None:
        """Note what the names in a hint mean now. By the time it is evaluated, a loop may have moved on."""
        for source in references(hint):
            try:
                names = compiled(source).co_names
                if self._needs_care(source):
                    for name in names_in(source):
                        self._find_local(name)
            except SyntaxError:  # Reported when the hint is read.
                continue
            for name in names:
                if name in self.globals:
                    self._kept.setdefault(name, self.globals[name])

    def detached(self, hint: Any) -> "Scope":
        """This scope without its frames, for a return hint that is evaluated later."""
        if not isinstance(hint, type):
            if self._is_nested():  # Also for the names inside a local alias.
                with contextlib.suppress(Exception):
                    self.resolve_partly(hint)
            self.keep_values(hint)
            for name, error in self._lost.items():
                if error and any(name in names_in(source) for source in references(hint)):
                    fault = f"the result: {error(name)}"  # With no hint, hidden fields would be sent.
                    raise definition_error(self._function.__name__, [fault])
        self.drop_frames()
        return self

    def drop_frames(self) -> None:
        self._frames = []

    def consult(self, definition: Any) -> None:
        """Also look for missing names in the module of this class or alias, and in those of its bases."""
        if not any(_namespace(definition) is known for known in self._modules):
            self._modules += (_namespace(definition),)
        # A TypedDict has its real bases only in `__orig_bases__`.
        for base in (*getattr(definition, "__bases__", ()), *getattr(definition, "__orig_bases__", ())):
            if isinstance(base, type) and base.__module__.partition(".")[0] not in _WITHOUT_FIELDS:
                self.consult(base)

    def resolve(self, hint: Any) -> Any:
        """The hint with every forward reference evaluated. Raises NameError for a name that is nowhere."""
        if type(hint) is type:
            return hint
        return self.retrying(lambda names: self._evaluate(hint, names))

    def resolve_partly(self, hint: Any, *, trace: bool = False) -> tuple[Any, bool]:
        """The hint with placeholders for missing names, and whether it needed none.

        With `trace`, a placeholder knows the module that it would be imported from.
        """
        if isinstance(hint, type):
            return hint, True
        names, complete = self.locals, True
        while True:
            try:
                return self._evaluate(hint, names), complete
            except NameError as error:
                name = _missing(error, names)
                if self._find_local(name):
                    names[name] = self.locals[name]
                    continue
                names, complete = dict(names), False
                if not (
                    trace and any(module.load_placeholder(name, names) for module in self._typing_only())
                ):
                    names[name] = placeholder(name)
            except Exception:
                if complete and not self._in_cycle(sys.exception()):
                    raise
                return placeholder("unknown"), False  # The hint does more with a name than a placeholder can.

    def resolve_calls(self, hint: Any) -> None:
        """Find the names that are used in the calls of a hint's text, as `provider` is in `Depends(provider)`."""
        if (source := source_of(hint)) is None:
            return
        tree = ast.parse(f"({source.strip()}\n)", mode="eval")
        if isinstance(tree.body, ast.Constant):  # Quoted, and postponed too.
            self.resolve_calls(tree.body.value)
        for call in ast.walk(tree):
            if isinstance(call, ast.Call):
                self.resolve(ast.unparse(call))

    def retrying(self, attempt: Callable[[dict[str, Any]], T]) -> T:
        """Call `attempt(locals)` until it misses no name that can be found."""
        while True:
            try:
                return attempt(self.locals)
            except NameError as error:
                name = _missing(error, self.locals)
                if self._find_local(name):
                    continue
                if isinstance(error, LostName):
                    raise
                try:
                    if any(module.load(name, self.locals) for module in self._typing_only()):
                        continue
                except Exception as failure:
                    if self._in_cycle(failure):
                        raise NotYetDefined(name) from failure
                    raise FailedImport(f"importing {name!r} failed: {failure}", name=name) from failure
                if self.may_wait and any(_binds(frame.f_code, name) for frame in self.frames):
                    raise NotYetDefined(name) from None
                if not self._find_elsewhere(name):
                    raise
            except AttributeError as error:
                if self._in_cycle(error):
                    raise NotYetDefined(error.name) from error
                raise

    def _find_elsewhere(self, name: str) -> bool:
        """Look where an alias such as `Ref = Union["Commit", str]` was written: its users need not import `Commit`."""
        for space in self._modules[1:]:
            if name in space:
                self.locals[name] = space[name]
                return True
        package = self.globals.get("__name__", "").partition(".")[0]
        imported = {id(value) for value in (*self.globals.values(), *self.locals.values())}
        word = re.compile(rf"\b{name}\b")
        for module_name, module in list(sys.modules.items()):
            space = vars(module) if type(module) is ModuleType else {}
            is_ours = module_name.partition(".")[0] == package
            aliases = [v for v in list(space.values()) if is_generic(v) and (is_ours or id(v) in imported)]
            if any(word.search(source) for alias in aliases for source in references(alias)):
                if name in space:
                    self.locals[name] = space[name]
                if name in space or TypingOnly(space).load(name, self.locals):
                    return True
        return False

    def _eval(self, code: CodeType, names: dict[str, Any]) -> Any:
        # A lambda in a hint sees only the globals that it is given.
        seen_by_lambdas = {name: names[name] for name in names_in_lambdas(code) if name in names}
        names = self._kept | names if self._kept else names
        try:
            return eval(code, self.globals | seen_by_lambdas if seen_by_lambdas else self.globals, names)
        except AttributeError as error:
            if not isinstance(error.obj, ModuleType) or self._in_cycle(error):
                raise
            self._modules += (vars(error.obj),)
        used = {name: names.get(name, self.globals.get(name)) for name in code.co_names}
        views = {name: TypingView(value) for name, value in used.items() if isinstance(value, ModuleType)}
        return eval(code, self.globals, {**names, **views})

    def _typing_only(self) -> list[TypingOnly]:
        code = getattr(self._function, "__code__", None)
        return [TypingOnly(module, code and code.co_filename) for module in self._modules]

    def _in_cycle(self, error: BaseException | None) -> bool:
        """Whether an error came from a module that is still being imported, and is worth waiting for."""
        module = (
            sys.modules.get(error.name or "")
            if isinstance(error, ImportError)
            else getattr(error, "obj", None)
        )
        if not (self.may_wait and inspect.ismodule(module)):
            return False
        frame: FrameType | None = sys._getframe(1)
        while frame and not (frame.f_globals is vars(module) and frame.f_code.co_name == "<module>"):
            frame = frame.f_back
        return frame is not None and bool(self.frames)

    def _comes_later(self, name: str) -> bool:
        return any(
            name in frame.f_code.co_varnames or name in frame.f_code.co_cellvars for frame in self.frames
        )

    def _is_nested(self) -> bool:
        return "." in self._qualname

    def _evaluate(self, hint: Any, names: dict[str, Any], open_: dict[Any, bool] | None = None) -> Any:
        """Replace each forward reference. typing's own evaluation would store placeholders in shared hints.

        `open_` has the references and aliases that are being evaluated, and whether each has met itself.
        """
        if origin := origin_of(hint):
            hint = map_hint(hint, lambda argument: self._evaluate(argument, names, open_))
            if origin is Collection:  # pydantic does not know it, and a list is one.
                return GenericAlias(list, getattr(hint, "__args__", Any))
        elif (source := source_of(hint)) is not None:
            return self._evaluate_source(source, names, {} if open_ is None else open_)
        elif hint is LiteralString:  # To pydantic it means nothing.
            return str
        if isinstance(alias := origin or hint, ALIASES):
            return self._evaluate_alias(hint, alias, names, {} if open_ is None else open_)
        return hint

    def _evaluate_source(self, source: str, names: dict[str, Any], open_: dict[Any, bool]) -> Any:
        if source in open_:
            open_[source] = True
            return ForwardRef(source)
        if self._needs_care(source):
            self._add_locals(source, names)
        hint = self._eval(compiled(source), names)
        if type(hint) is type:
            return hint
        open_[source] = False
        hint = self._evaluate(hint, names, open_)
        # `Json = int | list["Json"]`: pydantic follows such a cycle only through a named alias.
        return TypeAliasType(source, hint) if open_.pop(source) else hint

    def _add_locals(self, source: str, names: dict[str, Any]) -> None:
        """A local name hides a global one, also if its value is still to come or is gone."""
        for name in names_in(source):
            if self._find_local(name):
                names[name] = self.locals[name]
            elif "<locals>" not in self._qualname and name not in compiled(source).co_names:
                continue  # A lambda reads its globals when it is called.
            elif name not in names and (error := self._why_lost(name)):
                raise error(name)
            elif name not in names and self.may_wait and name in self.globals and self._comes_later(name):
                raise NotYetDefined(name)

    def _needs_care(self, source: str) -> bool:
        """Whether a name in this hint may mean something other than the global of that name does now."""
        if self._is_local_or_replaced is None:
            self._is_local_or_replaced = self._is_nested() or (
                comes_from_def(self._function) and is_local_or_replaced(self._function)
            )
        if self._is_local_or_replaced or "(" not in source or not comes_from_def(self._function):
            return self._is_local_or_replaced
        return any(may_be_reassigned(name, self._function) for name in compiled(source).co_names)

    def _why_lost(self, name: str) -> type[LostName] | None:
        if name not in self._lost and name not in self._kept and type(self._function) is FunctionType:
            self._lost[name] = why_lost(name, self._function, self.frames)
        return self._lost.get(name)

    def _evaluate_alias(self, hint: Any, alias: Any, names: dict[str, Any], open_: dict[Any, bool]) -> Any:
        """A `type` statement is lazy, and may name what exists only under `TYPE_CHECKING`."""
        try:
            alias.__value__  # noqa: B018
        except NameError:
            home = _namespace(alias)
            if (source := TypingOnly(home).alias_source(alias.__name__)) is None:
                raise
        else:
            return hint
        if alias in open_:
            open_[alias] = True
            return ForwardRef(alias.__name__)
        self.consult(alias)
        open_[alias] = False
        visible = {**names, **{parameter.__name__: parameter for parameter in alias.__type_params__}}
        value = fill_alias(hint, self._evaluate(eval(compiled(source), home, visible), names, open_))
        return TypeAliasType(alias.__name__, value) if open_.pop(alias) else value

    def _find_local(self, name: str) -> bool:
        if name in self.locals:
            return True
        classes: list[Any] = []
        functions: list[Any] = []
        for frame in self.frames if self._is_nested() else ():
            if frame.f_code.co_name != "<module>":
                (functions if frame.f_code.co_flags & inspect.CO_OPTIMIZED else classes).append(
                    frame.f_locals
                )
        lineage = self._owner.__mro__[:-1] if self._owner else ()
        # A subclass's attributes do not reach into its base's hints.
        home = self._qualname.rpartition(".")[0]
        for cls in sorted(lineage, key=lambda cls: cls.__qualname__ != home):
            classes += [vars(cls), {cls.__name__: cls}]
        shadows = name in self.globals or name in vars(builtins)
        for space in classes:
            space = {p.__name__: p for p in space.get("__type_params__", ())} if name not in space else space
            # A method or field called `date` or `list` must not hide the type.
            if name in space and _could_be_type(space[name], shadows):
                self.locals[name] = space[name]
                return True
        if self._why_lost(name):
            return False
        for function in (self._function, getattr(self._function, "__annotate__", None)):
            code = getattr(function, "__code__", None)
            if code and name in code.co_freevars:
                with contextlib.suppress(ValueError):  # The cell is still empty.
                    self.locals[name] = function.__closure__[code.co_freevars.index(name)].cell_contents  # type: ignore[union-attr]
        for space in functions:
            if name in space:
                self.locals.setdefault(name, space[name])
        return name in self.locals


def _namespace(definition: Any) -> dict[str, Any]:
    return getattr(sys.modules.get(getattr(definition, "__module__", None) or ""), "__dict__", {})


def _could_be_type(value: object, shadows: bool) -> bool:
    if isinstance(value, (type, TypeVar, *ALIASES)) or origin_of(value):
        return True
    return not shadows and value is not None and not hasattr(type(value), "__get__")


def _missing(error: NameError, tried: dict[str, Any]) -> str:
    if not error.name or error.name in tried:
        raise error
    return error.name


def _binds(code: CodeType, name: str) -> bool:
    return name in code.co_names or name in code.co_varnames or name in code.co_cellvars
