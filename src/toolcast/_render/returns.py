"""What one tool's return hint says about its results."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from pydantic_core import from_json, to_json

from toolcast._introspect.hints import Scope
from toolcast._introspect.injection import EMPTY
from toolcast._jsonschema.walk import Schema
from toolcast._render.output_schema import output_schema
from toolcast._render.render import collect_async, render
from toolcast._result import Result


class Returns:
    """Describes and renders one tool's results. It pickles, since an executor may render in another process.

    Args:
        hint: The return hint, if there is one.
        scope: Where the hint's names are looked up.
        schema: The output schema of a tool that has no hints.
    """

    __slots__ = ("_hint", "_schema", "_scope")

    def __init__(self, hint: Any = EMPTY, scope: Scope | None = None, schema: bytes = b"null") -> None:
        self._hint = hint
        self._schema = schema
        self._scope = (
            None if scope is None or hint is EMPTY or hint is str or hint is None else scope.detached(hint)
        )

    def faults(self) -> list[str]:
        """Why no result of this hint could ever be sent."""
        return []

    def schema(self) -> Schema | None:
        """The output schema. It is worked out when it is first asked for; most targets never ask."""
        if (scope := self._scope) is not None:
            self._schema, self._scope = to_json(output_schema(self._hint, scope)), None
        schema: Schema | None = from_json(self._schema)
        return schema

    def render(self, value: Any, abandoned: Callable[[], bool] = bool) -> Result:
        """The result for a returned value. Its iterators are read until they end or `abandoned()` is true."""
        return render(value, abandoned)

    async def render_async(self, source: AsyncIterator[Any]) -> Result:
        """The result for an async generator."""
        return render(await collect_async(source))

    def __reduce__(self) -> tuple[Any, ...]:
        return Returns, ()
