"""Reads the signature of a provider: the function in a `Depends`."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from types import NoneType
from typing import Any, NamedTuple

from toolcast._frameworks import lineage
from toolcast._introspect.callables import find_source, is_async
from toolcast._introspect.hints import Scope
from toolcast._introspect.injection import EMPTY, Hidden, dependency_in, plain_default
from toolcast._introspect.parameters import Argument, read_parameters
from toolcast._introspect.shapes import origin_of, peel
from toolcast._introspect.signatures import written_parameters

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Reading(NamedTuple):
    """How to call a provider."""

    hidden: list[Hidden]  # Its context parameters and its own dependencies.
    defaults: dict[str, Any]  # What its plain parameters get, unless Python gives it them.
    plain: list[Argument]  # The parameters that are neither context nor dependencies.
    scope_parameters: dict[str, type]  # Those that take FastAPI's `SecurityScopes`.
    positional: tuple[str, ...]
    returns: tuple[type, ...]  # The classes in its return hint.
    is_async: bool
    may_await: bool  # Also true where only its result will tell.
    faults: list[str]


class Provider:
    """A provider, with the names that its hints can see."""

    def __init__(self, fn: Callable[..., Any], known: dict[int, Provider]) -> None:
        self.fn = fn
        self.known = known  # The providers that were read together with it, by the id of their functions.
        self._source = source = find_source(fn)
        self._scope = Scope(source.function, source.owner)
        self.name = source.name
        self.yields = inspect.isgeneratorfunction(source.function) or inspect.isasyncgenfunction(
            source.function
        )
        made_by = fn
        while isinstance(made_by, functools.partial):
            made_by = made_by.func
        self._class = made_by if isinstance(made_by, type) else None
        self.is_class = self._class is not None
        # A singleton has a `__new__` or a metaclass of its own.
        self.makes_new = self.is_class and not any(
            map(inspect.isfunction, (made_by.__new__, type(made_by).__call__))
        )
        self.is_callable_object = getattr(source.function, "__name__", "") == "__call__"
        try:
            written, self._return_hint = written_parameters(fn)
        except (TypeError, ValueError):  # A builtin, such as `dict`.
            written, self._return_hint = {}, EMPTY
        self._written = [
            p for p in written.values() if p.name not in source.fixed and p.kind not in _VARIADIC
        ]

    @classmethod
    def of(cls, fn: Callable[..., Any], known: dict[int, Provider]) -> Provider:
        """The provider for `fn`. It and those below it are read now, while local names can still be found."""
        if id(fn) not in known:
            provider = known[id(fn)] = cls(fn, known)
            cls.note_all(provider.read({}).hidden, known)
            provider._scope.may_wait = False
            for hint in (provider._return_hint, *(parameter.annotation for parameter in provider._written)):
                provider._scope.keep_values(hint)
            provider._scope.drop_frames()
        return known[id(fn)]

    @classmethod
    def note_all(cls, hidden: Iterable[Hidden], known: dict[int, Provider]) -> None:
        for each in hidden:
            if each.dependency:
                cls.of(each.dependency.provider, known)

    def read(self, bindings: Mapping[str, Any]) -> Reading:
        """`bindings` are the keywords of FastMCP's `Depends(provider, **bindings)`."""
        faults: list[str] = []
        unbound = [parameter for parameter in self._written if parameter.name not in bindings]
        found = read_parameters(unbound, self._scope, faults)
        hidden, defaults, scope_parameters = list(found.hidden), {}, {}
        for name, value in bindings.items():
            if dependency := dependency_in(value, Any):
                hidden.append(Hidden.depending(name, dependency))
            else:
                defaults[name] = value
        written = {parameter.name: parameter.default for parameter in unbound}
        plain = []
        for argument in found.arguments:
            if ("fastapi", "SecurityScopes") in lineage(argument.hint):
                scope_parameters[argument.name] = argument.hint
                continue
            plain.append(argument)
            default = plain_default(written[argument.name])
            if default is not EMPTY and (
                default is not written[argument.name] or argument.name in found.positional
            ):
                defaults[argument.name] = default
        returns = self._returned_classes()
        awaits = is_async(self.fn) or is_async(self._source.function) or any(map(_is_only_async, returns))
        may_await = awaits or not (returns or self.yields)
        return Reading(
            hidden, defaults, plain, scope_parameters, found.positional, returns, awaits, may_await, faults
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Provider.of, (self.fn, {})

    def _returned_classes(self) -> tuple[type, ...]:
        if self._class is not None:
            return (self._class,)
        if self._return_hint is not EMPTY and not self.yields:
            # The hint only helps; it may name a type that is not imported.
            with contextlib.suppress(Exception):
                return classes_of(self._scope.resolve(self._return_hint))
        return ()


def classes_of(hint: Any) -> tuple[type, ...]:
    """The classes that a hint names, if it says anything."""
    members = [origin_of(member) or member for member in peel(hint)[0]]
    classes = tuple(cls for cls in members if isinstance(cls, type) and cls not in (object, Any, EMPTY))
    return () if classes == (NoneType,) and len(members) > 1 else classes  # `Any | None` says nothing.


def _is_only_async(cls: type) -> bool:
    return issubclass(cls, Awaitable) or (hasattr(cls, "__aenter__") and not hasattr(cls, "__enter__"))
