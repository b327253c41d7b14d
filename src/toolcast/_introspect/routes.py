"""Finds the FastAPI routes that a function serves. The function itself carries no trace of them."""

import sys
from collections.abc import Iterable, Iterator
from types import FrameType, FunctionType, ModuleType
from typing import Any

from toolcast._introspect.callables import Source, find_source

Namespace = dict[str, Any]


class RouteSearch:
    """Looks at the apps and routers of every module, of the function's object, and of the functions around it.

    Make one only if FastAPI is imported. The modules are searched later, since `@app.get` may stand above `@tool`.
    """

    def __init__(self, fn: Any, source: Source) -> None:
        self._function = function = source.function
        self._routers: list[Any] = []
        if source.owner is not None:
            for holder in (getattr(fn, "__self__", None), source.owner):
                self._routers += _routers_in(getattr(holder, "__dict__", {}).values())
        if type(function) is FunctionType and "<locals>" in function.__qualname__:
            for frame in _nearby_frames(function.__globals__):
                self._routers += _routers_in(frame.f_locals.values())

    def routes(self) -> list[Any]:
        routers = self._routers + _GLOBALS.routers(getattr(self._function, "__globals__", {}))
        name = getattr(self._function, "__name__", None)
        return [
            route
            for route in _routes_of(routers)
            if getattr(route.endpoint, "__name__", name) == name
            and find_source(getattr(route.endpoint, "fn", route.endpoint)).function is self._function
        ]


class _GlobalRouters:
    """Remembers which globals hold a router, so that each tool need not look at every name in the process."""

    def __init__(self) -> None:
        self._sizes: object = None  # Of what is likeliest to have grown since the last search.
        self._names: dict[int, tuple[int, list[str]]] = {}  # By a namespace's id: its size, and those names.
        self._found: list[tuple[Namespace, str]] = []

    def routers(self, own: Namespace) -> list[Any]:
        """The routers of all modules, and of a function's own globals, which need not be a module's."""
        sizes = len(sys.modules), id(own), len(own), len(getattr(sys.modules.get("__main__"), "__dict__", ()))
        if sizes != self._sizes:
            self._search([own, *_module_namespaces()])
            self._sizes = sizes
        return _routers_in(namespace.get(name) for namespace, name in self._found) if self._found else []

    def _search(self, namespaces: list[Namespace]) -> None:
        known, found = {}, []
        for namespace in namespaces:
            size, names = self._names.get(id(namespace), (-1, []))
            if size != len(namespace) or namespace is namespaces[0]:
                size, names = len(namespace), _router_names(namespace.copy())
            if id(namespace) not in known:
                found += [(namespace, name) for name in names]
            known[id(namespace)] = size, names
        self._names, self._found = known, found


_GLOBALS = _GlobalRouters()


def _module_namespaces() -> Iterator[Namespace]:
    for module in list(sys.modules.values()):
        if issubclass(type(module), ModuleType):
            yield ModuleType.__getattribute__(module, "__dict__")  # `vars` would load a lazy module.


def _nearby_frames(module: Namespace) -> Iterator[FrameType]:
    """The running functions of a module, such as an app factory, and those of the module that makes the tool."""
    frame, caller = sys._getframe().f_back, None
    while frame:
        if caller is None and not frame.f_globals.get("__name__", "").startswith("toolcast"):
            caller = frame.f_globals
        if (frame.f_globals is module or frame.f_globals is caller) and frame.f_code.co_name != "<module>":
            yield frame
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


def _routes_of(routers: Iterable[Any]) -> Iterator[Any]:
    """Each route once, also those of mounted apps and included routers."""
    todo, seen = list(routers), set()
    for router in todo:
        if id(router) not in seen:
            seen.add(id(router))
            for route in getattr(router, "routes", ()):
                if hasattr(route, "response_model"):
                    yield route
                else:
                    todo.append(getattr(route, "original_router", route))
