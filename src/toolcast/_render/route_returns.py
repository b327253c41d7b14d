"""A FastAPI route's results, with only the fields that its `response_model` lets out over HTTP."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, TypeAdapter

from toolcast._errors import definition_error
from toolcast._introspect.hints import Scope
from toolcast._introspect.shapes import UNIONS, origin_of
from toolcast._render.errors import NoJsonForm
from toolcast._render.forms import ATOMS, form_of
from toolcast._render.output_schema import output_schema
from toolcast._render.returns import Returns
from toolcast._result import Result

_OPTIONS = ("include", "exclude", "by_alias", "exclude_unset", "exclude_defaults", "exclude_none")
_DEFAULTS = dict(zip(_OPTIONS, (None, None, True, False, False, False), strict=True))


def _nothing(value: Any) -> None:
    return None


_NO_BODY = Annotated[None, BeforeValidator(_nothing)]


class RouteReturns(Returns):
    """Validates a result as the model and dumps it, as FastAPI does.

    Args:
        model: The route's `response_model` or, if it `streams`, the type of each item.
        options: Its `response_model_*` settings, as keywords of `dump_python`.
    """

    __slots__ = ("_adapter", "_model", "_options", "_streams")

    def __init__(self, model: Any, streams: bool, options: dict[str, Any]) -> None:
        # With any option set, the model's own schema would promise fields that are not sent.
        hint = list[model] if streams else model
        super().__init__(schema=output_schema(hint, Scope(model)) if options == _DEFAULTS else b"null")
        self._model, self._streams, self._options = model, streams, options
        self._adapter: TypeAdapter[Any] = TypeAdapter(model)

    def render(self, value: Any, abandoned: Callable[[], bool] = bool) -> Result:
        if self._streams:
            return super().render(map(self._filtered, value), abandoned)
        filtered = self._filtered(value)
        result = super().render(filtered, abandoned)
        if filtered is not value and not isinstance(filtered, str):
            result.value = value
        return result

    async def render_async(self, source: AsyncIterator[Any]) -> Result:
        try:
            return await super().render_async(self._filtered(item) async for item in source)
        finally:
            if hasattr(source, "aclose"):
                await source.aclose()

    def _filtered(self, value: Any) -> Any:
        # FastAPI sends a `Response` or a `ServerSentEvent` as it is.
        if form_of(type(value)) == "content" or type(value).__module__ == "fastapi.sse":
            return value
        try:
            valid = self._adapter.validate_python(value, from_attributes=True)
            return self._adapter.dump_python(valid, mode="json", **self._options)
        except ValueError as error:
            raise NoJsonForm from error

    def __reduce__(self) -> tuple[Any, ...]:
        return RouteReturns, (self._model, self._streams, self._options)


def route_returns(name: str, routes: list[Any]) -> RouteReturns | None:
    """For a function that serves these routes. Raises DefinitionError if they let out different fields."""
    if not (routes := [route for route in routes if _may_leave_out(route)]):
        return None
    first, *others = map(_filter_of, routes)
    if any(other != first for other in others):
        paths = ", ".join(dict.fromkeys(route.path for route in routes))
        fault = (
            f"its FastAPI routes ({paths}) have different response models, so it is unclear which fields the model "
            "may see. Make the tool from a function of its own."
        )
        raise definition_error(name, [fault])
    return RouteReturns(*first)


def _may_leave_out(route: Any) -> bool:
    """A route with no model, or with one such as `dict`, lets out all that the function returns."""
    model, _, options = _filter_of(route)
    return model is not None and (options != _DEFAULTS or not _is_plain_data(model))


def _is_plain_data(hint: Any) -> bool:
    if origin_of(hint) in (list, dict, *UNIONS):
        return all(map(_is_plain_data, get_args(hint)))
    return any(hint is plain for plain in (Any, list, dict, *ATOMS))


def _filter_of(route: Any) -> tuple[Any, bool, dict[str, Any]]:
    if route.status_code in (204, 205, 304):
        return _NO_BODY, False, _DEFAULTS
    item = getattr(route, "stream_item_type", None)
    options = {name: getattr(route, f"response_model_{name}") for name in _OPTIONS}
    return item or route.response_model, item is not None, options
