"""What makes a tool pass for its function with `inspect`, `typing`, other decorators and pickle."""

import functools
import inspect
import operator
from types import FunctionType
from typing import Any, NoReturn, Self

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

    @functools.cached_property
    def _picklable_fn(self) -> FunctionType:
        return make_twin(self.fn)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A Tool is immutable. For a copy with other options, use tool(t, {name}=...).")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A Tool is immutable.")

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__
