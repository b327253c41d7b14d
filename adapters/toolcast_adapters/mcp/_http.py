"""The SDK's streamable HTTP, as an ASGI app that works alone or mounted."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from mcp.server.auth.provider import ProviderTokenVerifier, TokenVerifier
from mcp.server.auth.routes import build_resource_metadata_url
from mcp.server.auth.settings import AuthSettings
from mcp.server.request_state import RequestStateSecurity
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolcast import Approve, OnProgress, Tools
from toolcast_adapters._shared.mcp_approval import ClaimAnswer
from toolcast_adapters._shared.mcp_wire import SHUTDOWN_GRACE
from toolcast_adapters.mcp._direct_calls import answer_calls_directly
from toolcast_adapters.mcp._endpoint import Endpoint
from toolcast_adapters.mcp._json_replies import with_json_replies
from toolcast_adapters.mcp._server import Lifespan, export

_MAX_BODY_BYTES = 17 << 20  # Room for the largest arguments that a tool takes.
_LOCAL = ("127.0.0.1", "localhost", "[::1]")


def app(
    tools: Tools,
    *,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
    lifespan: Lifespan | None = None,
    shutdown_grace: float = SHUTDOWN_GRACE,
    request_state_security: RequestStateSecurity | None = None,
    claim_answer: ClaimAnswer | None = None,
    path: str = "/mcp",
    allowed_hosts: Sequence[str] = _LOCAL,
    token_verifier: TokenVerifier | None = None,
    auth: AuthSettings | None = None,
    stateless: bool = True,
    **settings: Any,
) -> Starlette:
    """The server as an ASGI app for streamable HTTP. It can be run alone, or mounted in another app.

    Args:
        tools: As for `export`, and so are the keywords from `deps` to `claim_answer`.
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
    defaults: dict[str, Any] = {
        "streamable_http_path": path,
        "stateless_http": stateless,
        "max_request_body_size": _MAX_BODY_BYTES,
        "transport_security": _only_for(allowed_hosts),
    }
    server = export(
        tools,
        deps=deps,
        approve=approve,
        on_progress=on_progress,
        lifespan=lifespan,
        shutdown_grace=shutdown_grace,
        request_state_security=request_state_security,
        claim_answer=claim_answer,
    )
    answer_calls_directly(server)
    endpoint = Endpoint(
        lambda: server.streamable_http_app(auth=auth, token_verifier=token_verifier, **defaults | settings),
        shutdown_grace,
    )
    # A real app around it, so that the user's own routes and middleware take effect.
    outer = Starlette(debug=settings.get("debug", False), lifespan=endpoint.lifespan)
    resource = auth.resource_server_url if auth else None
    inner = with_json_replies(endpoint) if stateless and "json_response" not in settings else endpoint
    outer.router.default = _with_reachable_metadata(inner, resource, path) if resource else inner
    return outer


def _only_for(allowed_hosts: Sequence[str]) -> TransportSecuritySettings:
    names = [allowed_hosts] if isinstance(allowed_hosts, str) else allowed_hosts
    if any("*" in name.removesuffix(":*") for name in names):
        raise ValueError("allowed_hosts takes no wildcard. List each name, or pass transport_security=.")
    hosts = [form for name in names for form in (name, f"{name}:*")]
    origins = [f"{scheme}://{name}" for name in hosts for scheme in ("http", "https")]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def _with_reachable_metadata(inner: ASGIApp, resource: AnyHttpUrl, path: str) -> ASGIApp:
    """The SDK's 401 points at OAuth metadata at the site's root, but a mounted app serves it below the mount."""
    at_root = str(build_resource_metadata_url(resource))
    origin, well_known, rest = at_root.partition("/.well-known/")
    public_path, own_path = (resource.path or "").rstrip("/"), path.rstrip("/")

    async def rewriting(scope: Scope, receive: Receive, send: Send) -> None:
        mount = scope.get("root_path", "").rstrip("/")
        if mount and public_path.endswith(own_path):  # A proxy in front may have added a prefix of its own.
            mount = public_path.removesuffix(own_path) or mount
        below_mount = f"{origin}{quote(mount, safe='/%')}{well_known}{rest}"

        async def send_rewritten(message: Message) -> None:
            if message.get("status") in (401, 403):
                headers = MutableHeaders(scope=message)
                if challenge := headers.get("www-authenticate"):
                    headers["www-authenticate"] = challenge.replace(at_root, below_mount)
            await send(message)

        await inner(scope, receive, send_rewritten)

    return rewriting
