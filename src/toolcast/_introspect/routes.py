"""Finds the FastAPI routes that a function serves. The function itself carries no trace of them."""

import itertools
import linecache
import re
import sys
from functools import partial
from typing import Any

from toolcast._introspect.callables import Source, find_source
from toolcast._introspect.injection import Dependency, dependency_in
from toolcast._introspect.routers import all_routers, global_routers, local_routers, routers_of

_NO_GLOBALS: dict[str, Any] = {}
_DEF = r"\s*(async +)?def "
_ROUTE = r"@[\w.]+\.(get|post|put|patch|delete|head|options|api_route)\("


class RouteSearch:
    """Looks at the apps and routers of every module, of the function's object, and of the functions around it.

    Make one only if FastAPI is imported. The modules are searched later, since `@app.get` may stand above `@tool`.
    """

    def __init__(self, fn: Any, source: Source) -> None:
        self._function = source.function
        self._globals: dict[str, Any] | None = getattr(source.function, "__globals__", None)
        self._instance = None
        self._routers = local_routers(self._globals)
        if source.owner is not None:
            self._instance = _instance_of(fn)
            self._routers += routers_of(self._instance) + routers_of(source.owner)

    def routes(self) -> list[Any]:
        """The function's routes. The app may be newer than the tool, so the running functions are read again."""
        routers = self._routers + local_routers(self._globals) + global_routers(self._globals or _NO_GLOBALS)
        routes = _routes_among(routers, self._function) if routers else []
        if not routes and self._route_decorators():  # Its app is held in some other way.
            routes = _routes_anywhere(self._function)
        return [route for route in routes if self._is_for_our_instance(route.endpoint)]

    def is_guarded(self) -> bool:
        """Whether the source shows a route with a `response_model` or `dependencies`."""
        return bool(re.search(r"\b(response_model\w*|dependencies) *=", self._route_decorators()))

    def _route_decorators(self) -> str:
        """The source of the function's decorators, if one is like `@app.get(...)` in a file that uses FastAPI."""
        if (code := getattr(self._function, "__code__", None)) is None:
            return ""
        lines, at = linecache.getlines(code.co_filename), code.co_firstlineno - 1
        if not (0 <= at < len(lines) and lines[at].lstrip().startswith("@")):
            return ""
        following = (lines[number] for number in range(at, len(lines)))
        text = "".join(itertools.takewhile(lambda line: not re.match(_DEF, line), following))
        return text if re.search(_ROUTE, text) and any("fastapi" in line for line in lines) else ""

    def _is_for_our_instance(self, endpoint: Any) -> bool:
        other = _instance_of(endpoint)
        return other is None or self._instance is None or other is self._instance


def _instance_of(fn: Any) -> Any:
    """The object of a method, or a callable object itself. None for a function."""
    return getattr(fn, "__self__", None if hasattr(fn, "__name__") or isinstance(fn, partial) else fn)


def dependencies_of(routes: list[Any]) -> list[Dependency]:
    """What `dependencies=[...]` on these routes, their routers and their apps asks for."""
    markers = {id(marker): marker for route in routes for marker in route.dependencies}
    return [found for marker in markers.values() if (found := dependency_in(marker, Any))]


class _Index:
    """The routes of some routers, and of the routers and apps inside them, by the id of their functions."""

    def __init__(self, routers: list[Any]) -> None:
        self.routers = routers
        self._by_function: dict[int, list[Any]] = {}
        self._lists: list[list[Any]] = []
        # An older FastAPI copies the routes of an included router. A newer one lists them through this.
        with_included = getattr(sys.modules["fastapi.routing"], "iter_route_contexts", iter)
        todo, seen = list(routers), set()
        for router in todo:
            if id(router) not in seen and (routes := getattr(router, "routes", None)) is not None:
                seen.add(id(router))
                self._lists.append(routes)
                todo += [getattr(route, "original_router", route) for route in routes]
                for route in with_included(routes):
                    if hasattr(route, "response_model"):
                        endpoint = getattr(route.endpoint, "fn", route.endpoint)  # It may be a tool.
                        self._by_function.setdefault(id(find_source(endpoint).function), []).append(route)
        self._sizes = list(map(len, self._lists))

    def routes_of(self, function: Any) -> list[Any]:
        return self._by_function.get(id(function), [])

    def is_current(self, routers: list[Any]) -> bool:
        return [*map(id, routers)] == [*map(id, self.routers)] and [*map(len, self._lists)] == self._sizes


# The last index of each kind is kept, or n tools from n routes would take n * n steps.
_indexes: dict[str, _Index] = {}


def _routes_among(routers: list[Any], function: Any) -> list[Any]:
    if (index := _indexes.get("nearby")) is None or not index.is_current(routers):
        index = _indexes["nearby"] = _Index(routers)
    return index.routes_of(function)


def _routes_anywhere(function: Any) -> list[Any]:
    if (index := _indexes.get("all")) is None or not index.routes_of(function):
        index = _indexes["all"] = _Index(all_routers())
    return index.routes_of(function)
