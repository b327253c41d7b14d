"""Answers an old client in plain JSON where it needs no event stream, as the SDK does for a new one."""

import re

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_RESPONSE_EVENT = re.compile(
    rb"event: message\r\ndata: "
    rb'(\{"jsonrpc":"2\.0","id":(?:-?\d+|"[^"\\]*"),"(?:result|error)":[^\r\n]*)\r\n\r\n'
)


def with_json_replies(inner: ASGIApp) -> ASGIApp:
    """A stream's headers wait for its first event. Progress, a log line or a keep-alive starts the stream."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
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

        await inner(scope, receive, send_reply if scope.get("method") == "POST" else send)

    return app


def _starts_a_stream(message: Message) -> bool:
    headers = message.get("headers", ())
    return any(name == b"content-type" and value.startswith(b"text/event-stream") for name, value in headers)
