"""`toolcast serve --http`: the address, the token and the worker processes."""

import contextlib
import functools
import hashlib
import hmac
import json
import logging
import multiprocessing
import os
import secrets
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any, cast

import uvicorn
from mcp.server.auth.provider import AccessToken
from mcp.server.request_state import RequestStateSecurity
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from toolcast import Toolset
from toolcast.cli._deps import Deps
from toolcast.cli._errors import Mistake, report_failures
from toolcast.cli._loading import load_source_tools
from toolcast.cli._remote import TOKEN_VARIABLE, is_loopback, token
from toolcast.cli._streams import claim_output, counted, say
from toolcast_adapters import mcp

_WORKER_VARIABLE = "_TOOLCAST_SERVE"
_FAILED = "failed"  # A file that a worker leaves in the shared folder when its deps fail.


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


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def serve_http(target: str, deps: str | None, host: str, port: int, workers: int) -> None:
    host = "127.0.0.1" if host.lower() == "localhost" else host.strip("[]")
    if TOKEN_VARIABLE in os.environ and not (token() and token().isascii()):
        raise Mistake(
            f"{TOKEN_VARIABLE} is set, but is empty or not ASCII. Give it a bearer token, or unset it."
        )
    if not (is_loopback(host) or token()):
        raise Mistake(
            f"{host!r} is not a loopback address, so anyone who can reach it could run your tools. "
            f"Set {TOKEN_VARIABLE} to a long random bearer token, which clients must then send."
        )
    claim_output()
    home = os.getcwd()
    tools = load_source_tools(target)
    given = Deps(deps)  # A name that is wrong shows once, here, and not in each worker.
    port = _free_port(host, port)
    guard = ", for clients with the bearer token" if token() else ""
    say(f"Starting {tools.name} ({counted(len(tools), 'tool')}) at http://{_in_url(host)}:{port}/mcp{guard}.")
    run = functools.partial(uvicorn.run, host=host, port=port, access_log=False, timeout_graceful_shutdown=10)
    if workers == 1:
        try:
            run(_app(tools, given, host))
        except SystemExit:  # Uvicorn's own status for a failed start is 3.
            sys.exit(Mistake.exit_code)
        return
    os.chdir(home)  # The workers look for the TARGET again, wherever importing it has led.
    with tempfile.TemporaryDirectory(prefix="toolcast-") as answers:
        os.environ[_WORKER_VARIABLE] = json.dumps([target, deps, host, secrets.token_hex(32), answers])
        run(f"{__name__}:worker_app", workers=workers, factory=True)
        if Path(answers, _FAILED).exists():  # Uvicorn ends with 0 when its workers cannot start.
            sys.exit(Mistake.exit_code)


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
    # The key is taken out of the environment, which the tools' child processes would inherit.
    target, deps, host, key, answers = json.loads(os.environ.pop(_WORKER_VARIABLE))
    claim_output()
    # One worker may ask for approval and another get the answer. It counts once among them all.
    return _app(
        load_source_tools(target),
        Deps(deps),
        host,
        Path(answers, _FAILED),
        request_state_security=RequestStateSecurity(keys=[key]),
        claim_answer=functools.partial(_claim_answer, answers),
    )


def _claim_answer(folder: str, answer_id: str) -> bool:
    with contextlib.suppress(FileExistsError):
        os.mkdir(os.path.join(folder, answer_id))
        return True
    return False


def _app(
    tools: Toolset, deps: Deps, host: str, failure_file: Path | None = None, **settings: Any
) -> Starlette:
    def deps_failed(mistake: Mistake) -> None:
        say(f"Error: {mistake.message}")
        logging.getLogger("uvicorn.error").disabled = True  # It would repeat this, below a long traceback.
        if failure_file:
            failure_file.touch()
            if parent := multiprocessing.parent_process():  # An older uvicorn would restart us for ever.
                os.kill(cast(int, parent.pid), signal.SIGTERM)

    report_failures()
    if token():
        settings["token_verifier"] = _OneToken(token())
    if is_loopback(host):
        settings["allowed_hosts"] = ["localhost", "127.0.0.1", _in_url(host)]
    else:  # Its public names are unknown here. A page that rebinds a name to it still lacks the token.
        settings["transport_security"] = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return mcp.app(tools, **deps.for_server(deps_failed), **settings)
