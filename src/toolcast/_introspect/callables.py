"""Looks through partials, wrappers, methods and callable objects to the function that was written."""

import functools
import inspect
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from toolcast._introspect.shapes import substitute

VARIADIC = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_DEEPEST = 100  # An object that has every attribute would be unwrapped for ever.


class Source(NamedTuple):
    """Where a callable's name, docstring and hints come from."""

    function: Any
    name: str
    doc: str | None
    fixed: frozenset[str]  # Parameters that a partial or a wrapper fills.
    owner: type | None
    forwarded: bool = False  # Whether a decorator takes the arguments as `**kwargs` and hands them on.


def find_source(fn: Callable[..., Any], owner: type | None = None) -> Source:
    """Follow a callable down to its definition. `owner` is the class that holds an unbound method."""
    fixed: set[str] = set()
    name = doc = None
    forwarded = False
    current: Any = fn
    for _ in range(_DEEPEST):
        if type(current) is FunctionType and not current.__dict__:
            name = name or current.__name__
            break
        if isinstance(current, functools.partial):
            fixed.update(current.keywords)
            name, doc = name or vars(current).get("__name__"), doc or vars(current).get("__doc__")
            current = current.func
            continue
        name = name or getattr(current, "__name__", None)
        if inspect.ismethod(current):
            receiver = current.__self__
            owner = receiver if isinstance(receiver, type) else type(receiver)
            current = current.__func__
        elif hasattr(current, "__wrapped__"):
            doc = doc or current.__doc__
            fixed.update(_withheld(current))
            forwarded |= isinstance(current, FunctionType) and bool(
                current.__code__.co_flags & inspect.CO_VARKEYWORDS
            )
            current = current.__wrapped__
        elif inspect.isroutine(current) or isinstance(current, type):
            break
        else:
            owner = type(current)
            name = name or owner.__name__
            current = owner.__call__
            doc = doc or (isinstance(current, FunctionType) and current.__doc__) or _class_doc(owner)
    if isinstance(current, type):
        owner, current = current, _constructor(current)
        docs = (doc or _class_doc(owner), current.__doc__ if isinstance(current, FunctionType) else None)
        doc = "\n\n".join(inspect.cleandoc(text) for text in docs if text)
    else:
        doc = doc or current.__doc__ or _inherited_doc(owner, getattr(current, "__name__", ""))
    return Source(current, name or "", doc, frozenset(fixed), owner, forwarded)


def _withheld(wrapper: Any) -> set[str]:
    """The parameters that a wrapper supplies itself, and the options that it adds for its own use."""
    outer, inner = (getattr(fn, "__code__", None) for fn in (wrapper, wrapper.__wrapped__))
    if not (isinstance(wrapper, FunctionType) and outer and inner):
        return set()
    taken, needed = set(named_parameters(outer)), set(named_parameters(inner))
    if not outer.co_flags & VARIADIC:
        return needed - taken if taken < needed else set()
    shown = getattr(vars(wrapper).get("__signature__"), "parameters", {})
    # LangSmith's `@traceable` takes `langsmith_extra`, and adds `config=None` with no hint to the signature.
    added = {
        name
        for name, parameter in shown.items()
        if parameter.default is None and parameter.annotation is parameter.empty
    }
    return (added | (taken - shown.keys())) - needed - _wrapped_names(wrapper)


def _wrapped_names(wrapper: Any) -> set[str]:
    """The parameters of the function below all the wrappers."""
    try:
        return set(inspect.signature(wrapper.__wrapped__).parameters)
    except Exception:  # A deferred hint can fail in any way.
        return set(named_parameters(inspect.unwrap(wrapper).__code__))


def named_parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def type_arguments(cls: type, function: Any) -> dict[Any, Any]:
    """What a class has put for the type variables of a method's own class, as in `class Orders(Store[Order])`."""
    home = getattr(function, "__qualname__", "").rpartition(".")[0]
    given: dict[Any, dict[Any, Any]] = {}
    for heir in cls.__mro__:
        if heir.__qualname__ == home:
            return given.get(heir, {})
        for base in vars(heir).get("__orig_bases__", ()):
            origin = getattr(base, "__origin__", None)
            pairs = zip(getattr(origin, "__parameters__", ()), getattr(base, "__args__", ()), strict=False)
            given.setdefault(origin, {name: substitute(hint, given.get(heir, {})) for name, hint in pairs})
    return {}


def _constructor(cls: type) -> Any:
    """A class's `__init__`, or the class itself if its signature comes from its fields."""
    init = inspect.getattr_static(cls, "__init__")
    return init if isinstance(init, FunctionType) and not hasattr(cls, "__pydantic_fields__") else cls


def _class_doc(cls: type) -> str | None:
    # A dataclass or named tuple with no docstring gets its own signature as one.
    return None if (cls.__doc__ or "").startswith(f"{cls.__name__}(") else cls.__doc__


def _inherited_doc(owner: type | None, name: str) -> str | None:
    bases = owner.__mro__[:-1] if owner else ()
    docs = (getattr(base, name, None).__doc__ for base in bases if name in vars(base))
    return next(filter(None, docs), None)


def is_async(fn: Callable[..., Any]) -> bool:
    """Whether calling `fn` only makes a coroutine or an async generator, and so cannot block."""
    if type(fn) is FunctionType and not fn.__dict__:  # Nothing has wrapped or marked it.
        return bool(fn.__code__.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR))
    while isinstance(fn, functools.partial):
        fn = fn.func
    target = fn if hasattr(fn, "__code__") or inspect.isroutine(fn) else type(fn).__call__
    return inspect.iscoroutinefunction(target) or inspect.isasyncgenfunction(target)


def is_unbound_method(fn: Callable[..., Any], parameters: Iterable[str]) -> bool:
    """Whether `fn` was written in a class body and still waits for its `self` or `cls`."""
    if next(iter(parameters), None) not in ("self", "cls") or inspect.ismethod(fn):
        return False
    scope = getattr(fn, "__qualname__", "").rpartition(".")[0]
    return bool(scope) and not scope.endswith("<locals>")
