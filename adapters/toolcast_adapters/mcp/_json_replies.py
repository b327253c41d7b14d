"""Answers an old client in plain JSON where it needs no event stream, as the SDK does for a new one."""

import re

from mcp.types.version import LATEST_MODERN_VERSION
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_NEW_CLIENT = b"mcp-protocol-version", LATEST_MODERN_VERSION.encode()
_RESPONSE_EVENT = re.compile(
    rb"event: message\r\ndata: "
    rb'(\{"jsonrpc":"2\.0","id":(?:-?\d+|"[^"\\]*"),"(?:result|error)":[^\r\n]*)\r\n\r\n'
)


def with_json_replies(inner: ASGIApp) -> ASGIApp:
    """A stream's headers wait for its first event. Progress, a log line or a keep-alive starts the stream."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        is_from_old_client = scope.get("method") == "POST" and _NEW_CLIENT not in scope["headers"]
        await inner(scope, receive, _as_json(send) if is_from_old_client else send)

    return app


def _as_json(send: Send) -> Send:
    start: Message | None = None
    is_answered = False

    async def send_reply(message: Message) -> None:
        nonlocal start, is_answered
        if is_answered:
            return
        if _starts_a_stream(message):
            start = message
            return
        if start is not None:
            held, start = start, None
            if event := _RESPONSE_EVENT.fullmatch(message.get("body", b"")):
                headers = MutableHeaders(scope=held)
                headers.update({"content-type": "application/json", "content-length": str(len(event[1]))})
                message, is_answered = {"type": "http.response.body", "body": event[1]}, True
            await send(held)
        await send(message)

    return send_reply


def _starts_a_stream(message: Message) -> bool:
    headers = message.get("headers", ())
    return any(name == b"content-type" and value.startswith(b"text/event-stream") for name, value in headers)
