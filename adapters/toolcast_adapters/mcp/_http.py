"""The SDK's streamable HTTP, as an ASGI app that works alone or mounted."""

import asyncio
import contextlib
import contextvars
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

import anyio
from anyio.lowlevel import RunVar
from mcp.server.auth.provider import ProviderTokenVerifier, TokenVerifier
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.types import Receive, Scope, Send

from toolcast import Approve, OnProgress, Tools
from toolcast_adapters.mcp._server import export

_MAX_BODY_BYTES = 17 << 20  # Room for the largest arguments that a tool takes.
_LOCAL = ("127.0.0.1", "localhost", "[::1]")


def app(
    tools: Tools,
    *,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
    path: str = "/mcp",
    allowed_hosts: Sequence[str] = _LOCAL,
    token_verifier: TokenVerifier | None = None,
    auth: AuthSettings | None = None,
    stateless: bool = True,
    **settings: Any,
) -> Starlette:
    """The server as an ASGI app for streamable HTTP. It can be run alone, or mounted in another app.

    Args:
        tools: As for `export`, and so are `deps`, `approve` and `on_progress`.
        path: Where the endpoint is.
        allowed_hosts: The names that requests may be addressed to, on any port. Others get 421.
        token_verifier: The SDK's verifier. With one, a request without a valid bearer token gets 401.
        auth: The SDK's settings for scopes and OAuth metadata.
        stateless: Any process can serve any request. Clients before 2026-07-28 can then not be asked
            for approval, and cannot cancel.
        settings: Further keywords of the SDK's `streamable_http_app`.
    """
    if not token_verifier and (provider := settings.get("auth_server_provider")):
        token_verifier = ProviderTokenVerifier(provider)  # The SDK would issue tokens and ask for none.
    if auth and not token_verifier:
        raise ValueError("auth= protects nothing without token_verifier=.")
    if token_verifier and not auth:  # The SDK reads no token without these settings.
        auth = AuthSettings.model_validate({"issuer_url": "http://localhost", "resource_server_url": None})
    if "host" in settings:
        raise TypeError("Pass the names that this server is reached by as allowed_hosts=, not host=.")
    names = [allowed_hosts] if isinstance(allowed_hosts, str) else allowed_hosts
    if any("*" in name.removesuffix(":*") for name in names):
        raise ValueError("allowed_hosts takes no wildcard. List each name, or pass transport_security=.")
    hosts = [form for name in names for form in (name, f"{name}:*")]
    origins = [f"{scheme}://{name}" for name in hosts for scheme in ("http", "https")]
    defaults: dict[str, Any] = {
        "streamable_http_path": path,
        "stateless_http": stateless,
        "max_request_body_size": _MAX_BODY_BYTES,
        "transport_security": TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
    }
    server = export(tools, deps=deps, approve=approve, on_progress=on_progress)
    endpoint = _Endpoint(
        lambda: server.streamable_http_app(auth=auth, token_verifier=token_verifier, **defaults | settings)
    )
    # A real app around it, so that the user's own routes and middleware take effect.
    outer = Starlette(lifespan=endpoint.running)
    outer.router.default = endpoint
    return outer


class _Endpoint:
    """Runs the SDK's app within our lifespan or, as a mounted app gets none, from its first request on.

    The SDK's app can start only once and serves one event loop, so each start makes a new one.
    """

    def __init__(self, make: Callable[[], Starlette]) -> None:
        make()  # A wrong setting fails now, and not at the first request.
        self._make = make
        self._inner = RunVar[Starlette | None]("inner", None)
        self._starting = RunVar[anyio.Event | None]("starting", None)
        self._keepers: set[asyncio.Task[None]] = set()  # asyncio holds its tasks only weakly.

    @contextlib.asynccontextmanager
    async def running(self, app: object = None) -> AsyncIterator[None]:
        inner = self._make()
        async with inner.router.lifespan_context(inner):
            token = self._inner.set(inner)
            try:
                yield
            finally:
                self._inner.reset(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._inner.get() is None:
            await (self._starting.get() or self._start()).wait()
        if (inner := self._inner.get()) is None:
            raise RuntimeError("the MCP app did not start")
        await inner(scope, receive, send)

    def _start(self) -> anyio.Event:
        started = anyio.Event()
        token = self._starting.set(started)

        async def keep_running() -> None:
            try:
                async with self.running():
                    started.set()
                    await anyio.sleep_forever()  # Until the event loop shuts down and cancels this task.
            finally:
                started.set()
                self._starting.reset(token)

        context = contextvars.Context()  # Empty, so that the first request's user does not linger in it.
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            sys.modules["trio"].lowlevel.spawn_system_task(keep_running, context=context)
        else:
            self._keepers.add(task := loop.create_task(keep_running(), context=context))
            task.add_done_callback(self._keepers.discard)
        return started
