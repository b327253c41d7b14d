"""Says how to close other libraries' connections, sessions, files and clients.

A class belongs here only if closing it frees nothing but its own. That is not so for every context manager:
`openai_client.with_options(...)` is a new object, and closing it closes the connections of the original.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


def _no_parts(handle: Any) -> list[Any]:
    return []


def _always(handle: Any) -> bool:
    return True


class Handle(NamedTuple):
    """How to close the objects of one class.

    Attributes:
        close: The name of the method.
        is_async: Whether that must be awaited.
        parts: The objects that it closes too, which may be shared though the handle is not.
        is_open: False for one that is of no use until it has been entered.
    """

    close: str = "close"
    is_async: bool = False
    parts: Callable[[Any], list[Any]] = _no_parts
    is_open: Callable[[Any], bool] = _always


def _transports(client: Any) -> list[Any]:
    """For a transport that is not httpx's own, its class. That always looks shared, so the client stays open."""
    transports = filter(None, (client._transport, *client._mounts.values()))
    return [each if type(each).__module__.partition(".")[0] == "httpx" else type(each) for each in transports]


HTTPX_CLIENT = Handle(parts=_transports)
HTTPX_ASYNC_CLIENT = Handle("aclose", is_async=True, parts=_transports)
SQLALCHEMY_ASYNC_SESSION = Handle(is_async=True, parts=lambda session: [session.sync_session])
SQLALCHEMY_ASYNC_CONNECTION = Handle(
    is_async=True,
    parts=lambda connection: [connection.sync_connection],
    is_open=lambda connection: connection.sync_connection is not None,
)
