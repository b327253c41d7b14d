"""What a tool can know about its call, beside the model's arguments."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeAlias

from typing_extensions import TypeVar

from toolcast._errors import DefinitionError

DepsT = TypeVar("DepsT", default=Any, covariant=True)
T = TypeVar("T")

OnProgress: TypeAlias = Callable[[float, float | None, str | None], object]
"""A sync or async callback that takes `done`, `total` and `message`."""


class Context(Generic[DepsT]):
    """One call's surroundings. A parameter of this type is hidden from the model.

    `Context(deps)` builds one for a unit test.

    Attributes:
        deps: The application's own object.
        call_id: The id that the model or the host gave this call, if any.
        tool_name: The name under which the tool was called.
        native: The framework's own context object, if any.
    """

    __slots__ = ("_listeners", "call_id", "deps", "native", "tool_name")

    def __init__(
        self,
        deps: DepsT = None,  # type: ignore[assignment]
        call_id: str | None = None,
        tool_name: str | None = None,
        native: Any = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        self.deps = deps
        self.call_id = call_id
        self.tool_name = tool_name
        self.native = native
        self._listeners: tuple[OnProgress, ...] = () if on_progress is None else (on_progress,)

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Report how far the work is. A plain call, in sync and async tools alike."""
        for listener in self._listeners:
            listener(done, total, message)

    def __reduce__(self) -> tuple[Any, ...]:
        # The framework's context and the listeners mean nothing in another process.
        return type(self), (self.deps, self.call_id, self.tool_name)

    def __repr__(self) -> str:
        return f"Context(tool_name={self.tool_name!r}, call_id={self.call_id!r})"


class FromDeps:
    """The marker inside `Injected`."""


Injected: TypeAlias = Annotated[T, FromDeps]
"""`user_id: Injected[str]` is hidden from the model and filled from `deps.user_id` or `deps["user_id"]`."""


class PerCall:
    """Deps that are worked out anew for each call."""

    __slots__ = ("fn",)

    def __init__(self, fn: Callable[[Any], object]) -> None:
        self.fn = fn


def per_call(fn: Callable[[Any], object]) -> Any:
    """A value for `deps=`: each call's deps are `fn(native context)`.

    Args:
        fn: A quick, sync function. If it raises, the tool does not run.
    """
    if inspect.iscoroutinefunction(fn):
        raise DefinitionError(
            "per_call takes a sync function. Do async look-ups in the tool or in middleware."
        )
    return PerCall(fn)
