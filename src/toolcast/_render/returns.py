"""What one tool's return hint says about its results."""

import functools
import inspect
from collections.abc import AsyncIterator, Callable
from typing import Any

from pydantic_core import from_json

from toolcast._introspect.hints import Scope
from toolcast._jsonschema.walk import Schema
from toolcast._pickling import portable, published
from toolcast._pydantic.output_compile import output_type
from toolcast._pydantic.output_type import ANY, OutputType
from toolcast._render.errors import SAFE_LENGTH
from toolcast._render.return_hint import as_sent, resolved, unsendable
from toolcast._result import Result, TextResult

_NO_HINT: Any = inspect.Parameter.empty


class Returns:
    """Describes and renders one tool's results. It pickles, since an executor may render in another process.

    The hint is compiled when the first result needs it, and the schema when it is first asked for.

    Args:
        hint: The return hint, if there is one.
        scope: Where the hint's names are looked up.
        schema: The output schema of a tool that has no hints.
    """

    __slots__ = ("_declared", "_hint", "_schema", "_scope")

    def __init__(self, hint: Any = _NO_HINT, scope: Scope | None = None, schema: bytes = b"null") -> None:
        self._hint = hint
        self._scope: Scope | None = None
        self._schema: bytes | None = schema
        self._declared: OutputType | None = ANY
        if not (scope is None or hint is _NO_HINT or hint is str or hint is None):
            self._scope, self._schema, self._declared = scope.detached(hint), None, None

    def faults(self) -> list[str]:
        """Why no result of this hint could ever be sent."""
        if self._scope is None or (cls := unsendable(self._hint, self._scope)) is None:
            return []
        return [
            f"it returns {cls.__name__}, which has no JSON form. Return text, plain data, a dataclass or a model, "
            "or give the class a to_dict method."
        ]

    def schema(self) -> Schema | None:
        """The output schema."""
        if self._schema is None:
            from toolcast._render.output_schema import output_schema

            assert self._scope is not None
            self._schema = output_schema(self._hint, self._scope)
        schema: Schema | None = from_json(self._schema)
        return schema

    def render(self, value: Any, abandoned: Callable[[], bool] = bool) -> Result:
        """The result for a returned value. Its iterators are read until they end or `abandoned()` is true."""
        if (
            type(value) is str
            and self._declared is ANY
            and value.isascii()
            and len(value) <= SAFE_LENGTH
            and value.strip()
        ):
            # The commonest result needs nothing done to it, not even a further call.
            result: Result = TextResult()
            result.text = result.value = value
            result.is_error = result.has_media = result.is_cut = False
            result.exception = None
            return result
        return _renderer()(value, abandoned, self._declared or self._compile())

    async def render_async(self, source: AsyncIterator[Any]) -> Result:
        """The result for an async generator."""
        from toolcast._render.render import render_async

        return await render_async(source, self._declared or self._compile())

    def _compile(self) -> OutputType:
        assert self._scope is not None
        hint = resolved(self._hint, self._scope)
        says_nothing = any(hint is plain for plain in (str, int, bool, dict, list, Any, None))
        self._declared = ANY if says_nothing else output_type(as_sent(hint), self._scope)
        return self._declared

    def __reduce__(self) -> tuple[Any, ...]:
        import pickle

        declared = self._declared or self._compile()
        if self._scope is None or declared.is_plain:
            return Returns, ()
        hint = resolved(self._hint, self._scope)
        try:
            pickle.dumps(hint)
        except Exception:
            # It has a lambda in it, or a local class. The other process can read it for itself.
            holder = published(self._scope.function)
            if holder is not None:
                return _of_function, (portable(getattr(holder, "fn", holder)),)
        return _of_hint, (hint,)


@functools.cache
def _renderer() -> Callable[[Any, Callable[[], bool], OutputType], Result]:
    from toolcast._render.render import render  # Defining a tool does not need it.

    return render


def _of_hint(hint: Any) -> Returns:
    return _without_waiting(hint, Scope(hint))


def _of_function(function: Callable[..., Any]) -> Returns:
    function = inspect.unwrap(function)
    return _without_waiting(function.__annotations__["return"], Scope(function))


def _without_waiting(hint: Any, scope: Scope) -> Returns:
    scope.may_wait = False
    return Returns(hint, scope)
