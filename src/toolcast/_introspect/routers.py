"""Finds FastAPI's apps and routers in the variables of a running program."""

import gc
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

Namespace = dict[str, Any]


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


global_routers = _GlobalRouters().routers


def local_routers(module: Namespace | None) -> list[Any]:
    """Those in the variables of the nearby running functions, and in the attributes of their `self`."""
    found = []
    for frame in _nearby_frames(module):
        names = frame.f_locals
        found += _routers_in(names.values()) + routers_of(names.get("self"))
    return found


def routers_of(holder: object) -> list[Any]:
    return _routers_in(_attributes(holder).values())


def all_routers() -> list[Any]:
    """This looks at every object in the process, which takes about a tenth of a second."""
    return _routers_in(gc.get_objects())


def router_count() -> int:
    """A number that grows with each new app or router, since each instance refers to its class."""
    return sys.getrefcount(_router_classes()[1])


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
        if caller is None and not _is_ours(frame):
            caller = frame.f_globals
        if (frame.f_globals is module or frame.f_globals is caller) and frame.f_code.co_name != "<module>":
            yield frame
        frame = frame.f_back


def _is_ours(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] in ("toolcast", "toolcast_adapters")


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
