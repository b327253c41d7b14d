"""Finds the FastAPI routes that a function serves. The function itself carries no trace of them."""

import gc
import itertools
import linecache
import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from types import FrameType
from typing import Any

from toolcast._introspect.callables import Source, find_source
from toolcast._introspect.injection import Dependency, dependency_in

Namespace = dict[str, Any]

_DEF = r"\s*(async +)?def "
_ROUTE = r"@[\w.]+\.(get|post|put|patch|delete|head|options|api_route)\("


class RouteSearch:
    """Looks at the apps and routers of every module, of the function's object, and of the functions around it.

    Make one only if FastAPI is imported. The modules are searched later, since `@app.get` may stand above `@tool`.
    """

    def __init__(self, fn: Any, source: Source) -> None:
        self._function = source.function
        self._instance = None
        self._routers: list[Any] = []
        if source.owner is not None:
            self._instance = _instance_of(fn)
            for holder in (self._instance, source.owner):
                self._routers += _routers_in(_attributes(holder).values())
        self._routers += self._local_routers()

    def _local_routers(self) -> list[Any]:
        found = []
        for frame in _nearby_frames(getattr(self._function, "__globals__", None)):
            names = frame.f_locals
            found += _routers_in([*names.values(), *_attributes(names.get("self")).values()])
        return found

    def routes(self) -> list[Any]:
        """The function's routes. The app may be newer than the tool, so the running functions are read again."""
        own = getattr(self._function, "__globals__", {})
        routers = self._routers + self._local_routers() + _GLOBALS.routers(own)
        routes = _index_of(routers).routes_of(self._function) if routers else []
        if not routes and self._route_decorators():
            # Its app is somewhere else, such as in an attribute. Only a search of all objects can find that.
            earlier = (route for index in _last_index for route in index.routes_of(self._function))
            routes = [*earlier] or _index_of(_routers_in(gc.get_objects())).routes_of(self._function)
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


class _GlobalRouters:
    """Remembers which globals hold a router, so that each tool need not look at every name in the process."""

    def __init__(self) -> None:
        self._sizes: object = None  # Of what is likeliest to have grown since the last search.
        self._names: dict[int, tuple[int, list[str]]] = {}  # By a namespace's id: its size, and those names.
        self._found: list[tuple[Namespace, str]] = []

    def routers(self, own: Namespace) -> list[Any]:
        """The routers of all modules, and of a function's own globals, which need not be a module's."""
        sizes = len(sys.modules), *_sizes_of_running_modules()
        if sizes != self._sizes or self._names.get(id(own), (-1,))[0] != len(own):
            self._search([own, *map(_attributes, list(sys.modules.values()))])
            self._sizes = sizes
        return _routers_in(namespace.get(name) for namespace, name in self._found) if self._found else []

    def _search(self, namespaces: list[Namespace]) -> None:
        known, found = {}, []
        for namespace in namespaces:
            size, names = self._names.get(id(namespace), (-1, []))
            if size != len(namespace):
                size, names = len(namespace), _router_names(namespace.copy())
            if id(namespace) not in known:
                found += [(namespace, name) for name in names]
            known[id(namespace)] = size, names
        self._names, self._found = known, found


_GLOBALS = _GlobalRouters()


def _attributes(holder: object) -> Namespace:
    """`vars`, which would load a lazy module, or run a proxy's `__getattr__`."""
    try:
        found: Namespace = object.__getattribute__(holder, "__dict__")
    except AttributeError:
        return {}
    return found


def _nearby_frames(module: Namespace | None) -> Iterator[FrameType]:
    """The running functions of a module, such as an app factory, and those of the module that has called toolcast."""
    frame, caller = sys._getframe().f_back, None
    while frame:
        if caller is None and not frame.f_globals.get("__name__", "").startswith("toolcast"):
            caller = frame.f_globals
        if (frame.f_globals is module or frame.f_globals is caller) and frame.f_code.co_name != "<module>":
            yield frame
        frame = frame.f_back


def _sizes_of_running_modules() -> Iterator[int]:
    """Those that are being imported, and the main one, are the modules that still gain names."""
    yield len(_attributes(sys.modules.get("__main__")))
    frame = sys._getframe().f_back
    while frame:
        if frame.f_code.co_name == "<module>":
            yield len(frame.f_globals)
        frame = frame.f_back


def _router_classes() -> Any:
    fastapi = sys.modules.get("fastapi")
    return getattr(fastapi, "FastAPI", ()), getattr(fastapi, "APIRouter", ())


def _router_names(namespace: Namespace) -> list[str]:
    classes = _router_classes()
    return [name for name, value in namespace.items() if issubclass(type(value), classes)]


def _routers_in(values: Iterable[Any]) -> list[Any]:
    classes = _router_classes()
    # `isinstance` would wake a lazy proxy.
    return [value for value in list(values) if issubclass(type(value), classes)]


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


_last_index: list[_Index] = []


def _index_of(routers: list[Any]) -> _Index:
    """The last one is kept, or n tools from n routes would take n * n steps."""
    for index in _last_index:
        if index.is_current(routers):
            return index
    _last_index[:] = [index := _Index(routers)]
    return index
