"""Finds the FastAPI routes that a function serves. The function itself carries no trace of them."""

import sys
from collections.abc import Iterable, Iterator
from types import FrameType, FunctionType
from typing import Any

from toolcast._introspect.callables import find_source

# The names of the apps and routers in the module that was searched last, by its id and its size.
_router_names: dict[tuple[int, int], list[str]] = {}


class RouteSearch:
    """Looks at the apps and routers beside a function: in its module, on its object, or in a running function.

    Make one only if FastAPI is imported. The module is searched later, since `@app.get` may stand above `@tool`.
    """

    def __init__(self, fn: Any, function: Any) -> None:
        self._function = function
        self._routers = _routers_in(getattr(getattr(fn, "__self__", None), "__dict__", {}).values())
        if isinstance(function, FunctionType) and "<locals>" in function.__qualname__:
            for frame in _nearby_frames(function.__globals__):
                self._routers += _routers_in(frame.f_locals.values())

    def routes(self) -> list[Any]:
        module = getattr(self._function, "__globals__", {})
        key = id(module), len(module)
        if (names := _router_names.get(key)) is None:  # Or a module of n tools would take n * n steps.
            names = [name for name, value in module.copy().items() if _routers_in([value])]
            _router_names.clear()
            _router_names[key] = names
        name = getattr(self._function, "__name__", None)
        return [
            route
            for route in _routes_of(self._routers + _routers_in(map(module.get, names)))
            if getattr(route.endpoint, "__name__", name) == name
            and find_source(getattr(route.endpoint, "fn", route.endpoint)).function is self._function
        ]


def _nearby_frames(module: dict[str, Any]) -> Iterator[FrameType]:
    """Those of the function's module, such as an app factory, and of the module that is making the tool."""
    frame, caller = sys._getframe().f_back, None
    while frame:
        if caller is None and not frame.f_globals.get("__name__", "").startswith("toolcast"):
            caller = frame.f_globals
        if frame.f_globals is module or frame.f_globals is caller:
            yield frame
        frame = frame.f_back


def _routers_in(values: Iterable[Any]) -> list[Any]:
    fastapi = sys.modules["fastapi"]
    classes = getattr(fastapi, "FastAPI", ()), getattr(fastapi, "APIRouter", ())
    # `isinstance` would wake a lazy proxy.
    return [value for value in list(values) if issubclass(type(value), classes)]


def _routes_of(routers: Iterable[Any]) -> Iterator[Any]:
    for router in routers:
        for route in getattr(router, "routes", ()):
            if hasattr(route, "response_model"):
                yield route
            else:  # A mounted app, or an included router.
                yield from _routes_of([getattr(route, "original_router", route)])
