"""Answers questions about a class or an object from the table."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from toolcast._frameworks.names import ClassName, lineage, name_of

if TYPE_CHECKING:
    from toolcast._frameworks.contexts import Fill
    from toolcast._frameworks.handles import Handle
    from toolcast._frameworks.results import Content
    from toolcast._frameworks.table import Library, MarkerKind

T = TypeVar("T")


class _Columns:
    """The table by class, with a column for each kind of entry."""

    def __init__(self) -> None:
        from toolcast._frameworks.table import LIBRARIES, PROTOCOLS

        def column(of: Callable[[Library], Mapping[str, T]]) -> dict[ClassName, T]:
            return {(package, name): v for package, each in LIBRARIES.items() for name, v in of(each).items()}

        self.libraries, self.protocols = LIBRARIES, PROTOCOLS
        self.contexts = column(lambda library: library.contexts)
        self.markers = column(lambda library: library.markers)
        self.errors = column(lambda library: library.errors)
        self.tools = column(lambda library: dict.fromkeys(library.tools))
        self.results = column(lambda library: library.results)
        self.data = column(lambda library: library.data)
        self.handles = column(lambda library: library.handles)
        self.transactions = column(lambda library: library.transactions)
        self.context_names = frozenset(name for _, name in self.contexts)
        searched = (
            self.contexts,
            self.markers,
            self.errors,
            self.results,
            self.data,
            self.handles,
            self.transactions,
        )
        self.class_names = frozenset(name for entries in searched for _, name in entries)


_table = functools.cache(_Columns)  # A tool whose hints are all builtins never needs it.


def _find(column: Mapping[ClassName, T], cls: type) -> T | None:
    """The entry for a class, or for the nearest of its bases that has one."""
    names = _table().class_names
    for base in cls.__mro__:
        if base.__name__ in names and (entry := column.get(name_of(base))) is not None:
            return entry
    return None


def is_framework_name(name: str) -> bool:
    """Whether some framework's context class has this name."""
    return name in _table().context_names


def framework_fill(cls: type, deps_type: Callable[[], Any]) -> tuple[Fill, bool] | None:
    """How to fill a parameter of a framework's context type, and whether that type holds the deps."""
    if (entry := _find(_table().contexts, cls)) is None:
        return None
    return (entry, False) if callable(entry) else (entry.fill_for(deps_type()), True)


def marker_kind(marker: object) -> MarkerKind | None:
    """What another library means by this default or `Annotated` metadata, if the application fills it.

    LangChain's markers are written with or without parentheses, so `marker` may be a class.
    """
    return _find(_table().markers, marker if isinstance(marker, type) else type(marker))


def is_marker_name(path: str) -> bool:
    """Whether a call of this dotted name, such as `fastapi.params.Depends`, makes a marker."""
    from fnmatch import fnmatchcase

    library, name = _table().libraries.get(path.partition(".")[0]), path.rpartition(".")[2]
    return library is not None and any(fnmatchcase(name, pattern) for pattern in library.marker_names)


def message_for_model(error: BaseException) -> str | None:
    """The message of another library's exception that is meant for the model. None for any other exception."""
    read = _find(_table().errors, type(error))
    return None if read is None else read(error)


def is_native_tool(value: object) -> bool:
    """Whether this is a framework's own tool, a class of such tools, or a collection of them."""
    return not lineage(value if isinstance(value, type) else type(value)).isdisjoint(_table().tools)


def result_reader(cls: type) -> Callable[[Any], Content] | None:
    """How to read this class, if it is a framework's own result or media type."""
    return _find(_table().results, cls)


def handle_of(cls: type) -> Handle | None:
    """How to close the objects of this class, if that is known to be safe."""
    return _find(_table().handles, cls)


def transaction_owner(cls: type) -> Callable[[Any], Any] | None:
    """How to get the session or connection of a transaction of this class."""
    return _find(_table().transactions, cls)


def data_converter(cls: type) -> Callable[[Any], Any] | None:
    """How to turn another library's data type into dicts and lists. A pydantic model needs no help."""
    if hasattr(cls, "__pydantic_serializer__"):
        return None
    by_protocol = (how for name, how in _table().protocols.items() if hasattr(cls, name))
    return _find(_table().data, cls) or next(by_protocol, None)
