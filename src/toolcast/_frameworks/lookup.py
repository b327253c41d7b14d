"""Answers questions about a class or an object from the table."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from toolcast._frameworks.contexts import DepsHolder, Fill
from toolcast._frameworks.handles import Handle
from toolcast._frameworks.names import ClassName, lineage, name_of
from toolcast._frameworks.results import Content
from toolcast._frameworks.table import LIBRARIES, PROTOCOLS, Library, MarkerKind

T = TypeVar("T")


def _column(of: Callable[[Library], Mapping[str, T]]) -> dict[ClassName, T]:
    return {(package, name): v for package, library in LIBRARIES.items() for name, v in of(library).items()}


_CONTEXTS = _column(lambda library: library.contexts)
_MARKERS = _column(lambda library: library.markers)
_ERRORS = _column(lambda library: library.errors)
_TOOLS = _column(lambda library: dict.fromkeys(library.tools))
_RESULTS = _column(lambda library: library.results)
_DATA = _column(lambda library: library.data)
_HANDLES = _column(lambda library: library.handles)
_TRANSACTIONS = _column(lambda library: library.transactions)
_CONTEXT_NAMES = frozenset(name for _, name in _CONTEXTS)
_CLASS_NAMES = frozenset(
    name for _, name in (*_CONTEXTS, *_MARKERS, *_ERRORS, *_RESULTS, *_DATA, *_HANDLES, *_TRANSACTIONS)
)


def _find(column: Mapping[ClassName, T], cls: type) -> T | None:
    """The entry for a class, or for the nearest of its bases that has one."""
    for base in cls.__mro__:
        if base.__name__ in _CLASS_NAMES and (entry := column.get(name_of(base))) is not None:
            return entry
    return None


def is_framework_name(name: str) -> bool:
    """Whether some framework's context class has this name."""
    return name in _CONTEXT_NAMES


def framework_fill(cls: type, deps_type: Callable[[], Any]) -> tuple[Fill, bool] | None:
    """How to fill a parameter of a framework's context type, and whether that type holds the deps."""
    entry = _find(_CONTEXTS, cls)
    if isinstance(entry, DepsHolder):
        return entry.fill_for(deps_type()), True
    return None if entry is None else (entry, False)


def marker_kind(marker: object) -> MarkerKind | None:
    """What another library means by this default or `Annotated` metadata, if the application fills it.

    LangChain's markers are written with or without parentheses, so `marker` may be a class.
    """
    return _find(_MARKERS, marker if isinstance(marker, type) else type(marker))


def is_marker_name(path: str) -> bool:
    """Whether a call of this dotted name, such as `fastapi.params.Depends`, makes a marker."""
    from fnmatch import fnmatchcase

    library, name = LIBRARIES.get(path.partition(".")[0]), path.rpartition(".")[2]
    return library is not None and any(fnmatchcase(name, pattern) for pattern in library.marker_names)


def message_for_model(error: BaseException) -> str | None:
    """The message of another library's exception that is meant for the model. None for any other exception."""
    read = _find(_ERRORS, type(error))
    return None if read is None else read(error)


def is_native_tool(value: object) -> bool:
    """Whether this is a framework's own tool, a class of such tools, or a collection of them."""
    return not lineage(value if isinstance(value, type) else type(value)).isdisjoint(_TOOLS)


def result_reader(cls: type) -> Callable[[Any], Content] | None:
    """How to read this class, if it is a framework's own result or media type."""
    return _find(_RESULTS, cls)


def handle_of(cls: type) -> Handle | None:
    """How to close the objects of this class, if that is known to be safe."""
    return _find(_HANDLES, cls)


def transaction_owner(cls: type) -> Callable[[Any], Any] | None:
    """How to get the session or connection of a transaction of this class."""
    return _find(_TRANSACTIONS, cls)


def data_converter(cls: type) -> Callable[[Any], Any] | None:
    """How to turn another library's data type into dicts and lists. A pydantic model needs no help."""
    if hasattr(cls, "__pydantic_serializer__"):
        return None
    return _find(_DATA, cls) or next((how for name, how in PROTOCOLS.items() if hasattr(cls, name)), None)
