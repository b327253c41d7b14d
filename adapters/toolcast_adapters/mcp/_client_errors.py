"""Says what a failed request to another server means: above all, whether the tool may have run."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp import MCPError, types

from toolcast import ToolError

# The SDK reports its own failures with codes that servers also use, so only the words tell them apart.
_NO_ANSWER = {
    types.CONNECTION_CLOSED: ("Connection closed", "SSE stream", "HTTP request failed", "Failed to send"),
    types.REQUEST_TIMEOUT: ("Request 'tools/", "Timed out after"),
    types.PARSE_ERROR: ("Failed to parse",),
    types.INVALID_REQUEST: ("Unexpected content type", "server answered a request with 202"),
}
_SAYS_NOTHING = "Server returned an error response"


@dataclass
class HttpOutcome:
    """What the SDK does not pass on about a request's last POST. It stays empty on other transports."""

    response: httpx2.Response | None = None
    network_error: httpx2.RequestError | None = None

    @property
    def is_session_expired(self) -> bool:
        response = self.response
        return bool(response and response.status_code == 404 and "mcp-session-id" in response.request.headers)

    def describe(self, error: MCPError) -> str | None:
        """What went wrong in HTTP, if anything did. This never holds the URL, which may hold a key."""
        if self.network_error:
            return f"a network error ({type(self.network_error).__name__})"
        if self.response is None or not self.response.is_error:
            return None
        status = f"HTTP {self.response.status_code} {self.response.reason_phrase}".strip()
        return status if error.message in (_SAYS_NOTHING, "Not Found") else f"{status}: {error.message}"


_outcome: ContextVar[HttpOutcome] = ContextVar("outcome")


@contextlib.contextmanager
def watching_http() -> Iterator[HttpOutcome]:
    """The SDK sends each request in its caller's context, which is how the outcome finds its way back."""
    token = _outcome.set(outcome := HttpOutcome())
    try:
        yield outcome
    finally:
        _outcome.reset(token)


class WatchedHttpClient(httpx2.AsyncClient):
    """Notes each POST's outcome. A network error fails only its request: the SDK would end the connection."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method != "POST":
            return await super().send(request, **options)
        outcome = _outcome.get(HttpOutcome())
        try:
            response = await super().send(request, **options)
            if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
                await response.aread()
        except httpx2.RequestError as error:
            outcome.response, outcome.network_error = None, error
            return httpx2.Response(502, request=request)
        outcome.response, outcome.network_error = response, None
        return response


def connection_closed(name: str) -> ToolError:
    return ToolError(f"The connection to the server of {name} is closed; it did not run.")


def connection_lost(name: str) -> ToolError:
    return ToolError(f"The connection to the server of {name} was lost or timed out; the outcome is unknown.")


def call_failed(name: str, error: MCPError, http: HttpOutcome) -> ToolError:
    """What the model is told."""
    problem = http.describe(error)
    if isinstance(http.network_error, (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)):
        return ToolError(f"There is no connection to the server of {name}, after {problem}; it did not run.")
    if http.network_error or error.message.startswith(_NO_ANSWER.get(error.code, ())):
        return connection_lost(name)
    status = http.response.status_code if http.response else 200
    if status >= 500 or status == 408:  # A gateway gives up while the server behind it goes on.
        return ToolError(f"The call to {name} ended with {problem}; the outcome is unknown.")
    if error.code == types.URL_ELICITATION_REQUIRED:
        return ToolError("\n".join([error.message, *_pages_to_visit(error.data)]))
    if status >= 400 and (status in (401, 403) or error.message in (_SAYS_NOTHING, "Not Found")):
        return ToolError(f"The server refused the call to {name} with {problem}; it did not run.")
    return ToolError(error.message)


def _pages_to_visit(data: Any) -> list[str]:
    pages = data.get("elicitations") if isinstance(data, dict) else None
    return [
        f"The user must open {page['url']} first. {page.get('message', '')}".strip()
        for page in (pages if isinstance(pages, list) else ())
        if isinstance(page, dict) and "url" in page
    ]
