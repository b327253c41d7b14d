"""Finds the FastAPI routes that a function serves. The function itself carries no trace of them."""

import itertools
import linecache
import re
import sys
from functools import partial
from typing import Any, NamedTuple

from toolcast._errors import definition_error
from toolcast._introspect.callables import Source, find_source
from toolcast._introspect.injection import Dependency, dependency_in
from toolcast._introspect.router_guards import file_that_guards
from toolcast._introspect.routers import all_routers, global_routers, local_routers, router_count, routers_of

_NO_GLOBALS: dict[str, Any] = {}
_DEF = r"\s*(async +)?def "
_ROUTE = r"@[\w.]+\.(get|post|put|patch|delete|head|options|api_route)\("


class Served(NamedTuple):
    """A function's routes, and the apps that they are in. With no app, one may still add dependencies to them."""

    routes: list[Any]
    apps: list[Any]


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
        """The function's routes, as far as they exist by now."""
        return self._find().routes

    def served(self, name: str) -> Served:
        """Raises DefinitionError if the source shows a check or a filter that the routes do not have."""
        routes, apps = self._find()
        if not routes and re.search(r"\b(response_model\w*|dependencies) *=", self._route_decorators()):
            fault = "its FastAPI route is gone, and with it what that checks or hides. Keep the app in a variable."
            raise definition_error(name, [fault])
        if routes and not apps and (file := file_that_guards(self._globals or _NO_GLOBALS)):
            fault = (
                f"its router is in no FastAPI app yet, so dependencies that {file} adds may be skipped. Export or call "
                "the tool only after the app's last include_router: import the app's module first or, with a factory, "
                "keep `app = create_app()` in a variable. If that module imports your tools, start from it."
            )
            raise definition_error(name, [fault])
        return Served(routes, apps)

    def _find(self) -> Served:
        """The app may be newer than the tool, so the running functions are read again."""
        routers = self._routers + local_routers(self._globals) + global_routers(self._globals or _NO_GLOBALS)
        routes, apps = _routes_among(routers, self._function) if routers else ([], [])
        if not apps and (routes or self._route_decorators()):  # Its app may be held in some other way.
            more, apps = _routes_anywhere(self._function)
            routes = routes + more
        return Served([route for route in routes if self._is_for_our_instance(route.endpoint)], apps)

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
        self._by_function: dict[int, Served] = {}
        self._lists: list[list[Any]] = []
        routing = sys.modules["fastapi.routing"]
        # An older FastAPI copies the routes of an included router. A newer one lists them through this.
        with_included = getattr(routing, "iter_route_contexts", iter)
        todo, seen = list(routers), set()
        for router in todo:
            if id(router) not in seen and (routes := getattr(router, "routes", None)) is not None:
                seen.add(id(router))
                self._lists.append(routes)
                todo += [getattr(route, "original_router", route) for route in routes]
                for route in with_included(routes):
                    if hasattr(route, "response_model"):
                        endpoint = getattr(route.endpoint, "fn", route.endpoint)  # It may be a tool.
                        served = self._by_function.setdefault(
                            id(find_source(endpoint).function), Served([], [])
                        )
                        served.routes.append(route)
                        if not isinstance(router, routing.APIRouter):
                            served.apps.append(getattr(router, "app", router))  # It may be a `Mount`.
        self._sizes = list(map(len, self._lists))
        self.router_count = router_count()

    def routes_of(self, function: Any) -> Served:
        return self._by_function.get(id(function), Served([], []))

    def is_current(self, routers: list[Any]) -> bool:
        return [*map(id, routers)] == [*map(id, self.routers)] and [*map(len, self._lists)] == self._sizes


# The last index of each kind is kept, or n tools from n routes would take n * n steps.
_indexes: dict[str, _Index] = {}


def _routes_among(routers: list[Any], function: Any) -> Served:
    if (index := _indexes.get("nearby")) is None or not index.is_current(routers):
        index = _indexes["nearby"] = _Index(routers)
    return index.routes_of(function)


def _routes_anywhere(function: Any) -> Served:
    index = _indexes.get("all")
    if index is None or index.router_count != router_count() or not index.is_current(index.routers):
        index = _indexes["all"] = _Index(all_routers())
    return index.routes_of(function)
