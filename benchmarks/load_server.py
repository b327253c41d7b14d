"""The server that `load.py` starts twice. Each request's deps are the user of its bearer token."""

import asyncio
import os

from mcp.server.auth.provider import AccessToken

from toolcast import Injected, per_call, tool
from toolcast_adapters import mcp


class Tokens:
    async def verify_token(self, token: str) -> AccessToken:
        return AccessToken(token=token, client_id="load", scopes=[], subject=token)


@tool(read_only=True)
async def on_loop(user: Injected[str], serial: int) -> dict[str, int | str]:
    """Say who called, after giving other requests a turn."""
    await asyncio.sleep(0.001)
    return {"user": user, "serial": serial, "pid": os.getpid()}


@tool(read_only=True, timeout=30)
def in_thread(user: Injected[str], serial: int) -> dict[str, int | str]:
    """Say who called, from a worker thread."""
    return {"user": user, "serial": serial, "pid": os.getpid()}


app = mcp.app(
    [on_loop, in_thread],
    deps=per_call(lambda ctx: {"user": ctx.request.user.access_token.subject}),
    token_verifier=Tokens(),
)
