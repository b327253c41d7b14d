"""What makes a tool pass for its function with `inspect`, `typing`, other decorators and pickle."""

import inspect
import operator
from types import FunctionType
from typing import Any, NoReturn, Self

from toolcast._caching import cached_property
from toolcast._introspect.injection import is_marker
from toolcast._introspect.signatures import read_signature
from toolcast._pickling import make_twin


def function_attributes(fn: Any) -> dict[str, Any]:
    """Those that a class has of its own, so that each instance must hold them."""
    found = {"__doc__": fn.__doc__}
    for name in ("__module__", "__name__", "__qualname__", "__annotations__"):
        try:
            found[name] = getattr(fn, name)
        except (AttributeError, NameError):  # From Python 3.14 on, reading annotations evaluates them.
            continue
    return found


class FunctionLike:
    """The base of `Tool`. It has no `__getattr__`, which would slow down every call."""

    name: str
    fn: Any
    approval: Any

    __code__ = property(operator.attrgetter("fn.__code__"))
    __defaults__ = property(operator.attrgetter("fn.__defaults__"))
    __kwdefaults__ = property(operator.attrgetter("fn.__kwdefaults__"))
    __globals__ = property(operator.attrgetter("fn.__globals__"))

    class _OfInstance:
        """A property that the class itself does not appear to have, so `inspect.signature(Tool)` works."""

        def __init__(self, read: Any) -> None:
            self._read = read

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                raise AttributeError
            return self._read(instance)

    @_OfInstance
    def __signature__(self) -> inspect.Signature:
        return read_signature(self.fn)

    @_OfInstance
    def __wrapped__(self) -> Any:
        if self.approval:  # Unwrapping must not lead around the gate.
            raise AttributeError("__wrapped__")
        return self.fn

    @cached_property
    def _picklable_fn(self) -> FunctionType:
        return make_twin(self.fn)

    @cached_property
    def _must_be_passed(self) -> dict[str, Any]:
        """The parameters that a direct call cannot leave to the function's defaults, with their bound values."""
        try:
            declared = read_signature(self.fn).parameters
        except (TypeError, ValueError):
            return {}
        found = {
            name: parameter.default for name, parameter in declared.items() if is_marker(parameter.default)
        }
        bound = getattr(vars(self).get("_definition"), "bound", {})
        return found | {name: value for name, value in bound.items() if name in declared}

    def _completed(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        given = read_signature(self.fn).bind_partial(*args, **kwargs).arguments
        missing = {name: value for name, value in self._must_be_passed.items() if name not in given}
        if unfilled := [name for name, value in missing.items() if is_marker(value)]:
            raise TypeError(
                f"A direct call of {self.name} opens no dependency. Pass {unfilled[0]}=, or use .invoke()."
            )
        return missing | kwargs

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A Tool is immutable. For a copy with other options, use tool(t, {name}=...).")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A Tool is immutable.")

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__
