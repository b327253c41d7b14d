"""`toolcast serve --http`: the address, the token and the worker processes."""

import hashlib
import hmac
import ipaddress
import json
import os
import socket
from typing import Any

import uvicorn
from mcp.server.auth.provider import AccessToken
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from toolcast import Toolset
from toolcast.cli._errors import Mistake, report_failures
from toolcast.cli._loading import load_deps, load_tools
from toolcast.cli._streams import claim_output, counted, say
from toolcast_adapters import mcp

TOKEN_VARIABLE = "TOOLCAST_TOKEN"
_WORKER_VARIABLE = "_TOOLCAST_SERVE"


class _OneToken:
    def __init__(self, token: str) -> None:
        self._digest = _digest(token)

    async def verify_token(self, token: str) -> AccessToken | None:
        if not hmac.compare_digest(_digest(token), self._digest):
            return None
        return AccessToken(token=token, client_id="toolcast", scopes=[])


def _digest(token: str) -> bytes:
    # Digests have one length, so the time of a comparison tells nothing, not even the token's length.
    return hashlib.sha256(token.encode(errors="backslashreplace")).digest()


def _token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def _is_loopback(host: str) -> bool:
    """A name is never looked up: it could stand for another address by the time that it is bound."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def serve_http(target: str, deps: str | None, host: str, port: int, workers: int) -> None:
    host = "127.0.0.1" if host.lower() == "localhost" else host.strip("[]")
    if TOKEN_VARIABLE in os.environ and not (_token() and _token().isascii()):
        raise Mistake(
            f"{TOKEN_VARIABLE} is set, but is empty or not ASCII. Give it a bearer token, or unset it."
        )
    if not (_is_loopback(host) or _token()):
        raise Mistake(
            f"{host!r} is not a loopback address, so anyone who can reach it could run your tools. "
            f"Set {TOKEN_VARIABLE} to a long random bearer token, which clients must then send."
        )
    claim_output()
    home = os.getcwd()
    tools = load_tools(target)
    app: Any = f"{__name__}:worker_app"
    if workers == 1:
        app = _app(tools, load_deps(deps), host)
    else:
        load_deps(deps)  # A mistake shows once, here, and not in each worker as it is restarted.
        os.chdir(home)  # The workers look for the TARGET again, wherever importing it has led.
        os.environ[_WORKER_VARIABLE] = json.dumps([target, deps, host])
    port = _free_port(host, port)
    guard = ", for clients with the bearer token" if _token() else ""
    say(f"Starting {tools.name} ({counted(len(tools), 'tool')}) at http://{_in_url(host)}:{port}/mcp{guard}.")
    uvicorn.run(
        app,
        host=host,
        port=port,
        workers=workers,
        factory=workers > 1,
        access_log=False,
        timeout_graceful_shutdown=10,
    )


def _free_port(host: str, port: int) -> int:
    try:
        with socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ) as trial:
            return int(trial.getsockname()[1])
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Mistake(f"Cannot listen on {_in_url(host)}:{port}: {reason}. See --host and --port.") from None


def worker_app() -> Starlette:
    """What uvicorn calls in each worker process."""
    target, deps, host = json.loads(os.environ[_WORKER_VARIABLE])
    claim_output()
    return _app(load_tools(target), load_deps(deps), host)


def _app(tools: Toolset, deps: Any, host: str) -> Starlette:
    report_failures()
    settings: dict[str, Any] = {"token_verifier": _OneToken(_token())} if _token() else {}
    if _is_loopback(host):
        settings["allowed_hosts"] = ["localhost", "127.0.0.1", _in_url(host)]
    else:  # Its public names are unknown here. A page that rebinds a name to it still lacks the token.
        settings["transport_security"] = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return mcp.app(tools, deps=deps, **settings)
