"""What a tool can know about its call, beside the model's arguments."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Generic, Never, TypeAlias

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
        call_id: The id that the model or the host gave this call, if any.
        tool_name: The name under which the tool was called.
        native: The framework's own context object, if any.
    """

    __slots__ = (
        "_approved",
        "_deps",
        "_listeners",
        "_real_fingerprint",
        "_shown",
        "call_id",
        "native",
        "tool_name",
    )

    def __init__(
        self,
        deps: DepsT = None,  # type: ignore[assignment]
        call_id: str | None = None,
        tool_name: str | None = None,
        native: Any = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        self._deps = deps
        self._approved = False
        self._shown: dict[str, Any] | None = None  # For this and the next, see `adapting.show_as`.
        self._real_fingerprint: str | None = None
        self.call_id = call_id
        self.tool_name = tool_name
        self.native = native
        self._listeners: tuple[OnProgress, ...] = () if on_progress is None else (on_progress,)

    @property
    def deps(self) -> DepsT:
        """The application's own object."""
        return self._deps

    @deps.setter
    def deps(self, value: Never) -> None:
        # The tool's other context parameters were filled from the old ones, and approval was given for those.
        raise AttributeError(
            "A call's deps cannot be replaced. Use per_call(...) or Depends(...) to work them out."
        )

    @property
    def approved(self) -> bool:
        """Whether someone was asked about this call, and said yes."""
        return self._approved

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Report how far the work is. A plain call, in sync and async tools alike."""
        for listener in self._listeners:
            listener(done, total, message)

    def __reduce__(self) -> tuple[Any, ...]:
        # The framework's context and the listeners mean nothing in another process.
        return type(self), (self.deps, self.call_id, self.tool_name), (None, {"_approved": self._approved})

    def __repr__(self) -> str:
        return f"Context(tool_name={self.tool_name!r}, call_id={self.call_id!r})"


class FromDeps:
    """The marker inside `Injected`."""


Injected: TypeAlias = Annotated[T, FromDeps]
"""`user_id: Injected[str]` is hidden from the model and filled from `deps.user_id` or `deps["user_id"]`."""


class DependsMarker:
    """What `Depends` returns."""

    __slots__ = ("provider",)

    def __init__(self, provider: Callable[..., Any]) -> None:
        self.provider = provider

    def __repr__(self) -> str:
        return f"Depends({getattr(self.provider, '__name__', self.provider)})"


def Depends(provider: Callable[..., Any]) -> Any:
    """Fill a parameter for each call: `db: Annotated[Session, Depends(session)]` or `db: Session = Depends(session)`.

    The parameter is hidden from the model. The provider opens after approval, once in a call, and closes when
    the tool has ended. The tool's exception is raised inside it.

    Args:
        provider: A function, a generator or a context manager's factory, sync or async. It may take context
            parameters and other `Depends`.
    """
    if not callable(provider):
        raise DefinitionError(
            f"Depends takes a provider to call, not {type(provider).__name__}. Write Depends(session), not "
            "Depends(session()). For a fixed value, use Tool.bind."
        )
    return DependsMarker(provider)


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
            "per_call takes a sync function. Do async look-ups in a provider, with Depends."
        )
    return PerCall(fn)
