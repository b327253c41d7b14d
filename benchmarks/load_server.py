"""The server that `load.py` starts twice. Each request's deps are the user of its bearer token.

Its tools have dependencies and an observer, and are reached through `call_tool`.
"""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator, Iterator

from mcp.server.auth.provider import AccessToken

from toolcast import Depends, Injected, Toolset, per_call, tool
from toolcast_adapters import mcp


class Tokens:
    async def verify_token(self, token: str) -> AccessToken:
        return AccessToken(token=token, client_id="load", scopes=[], subject=token)


async def async_user(user: Injected[str]) -> AsyncIterator[str]:
    yield user


def sync_user(user: Injected[str]) -> Iterator[str]:
    yield user


@tool(read_only=True)
async def on_loop(serial: int, user: str = Depends(async_user)) -> dict[str, int | str]:
    """Say who called, after giving other requests a turn."""
    await asyncio.sleep(0.001)
    return {"user": user, "serial": serial, "pid": os.getpid()}


@tool(read_only=True, timeout=30)
def in_thread(serial: int, user: str = Depends(sync_user)) -> dict[str, int | str]:
    """Say who called, from a worker thread."""
    return {"user": user, "serial": serial, "pid": os.getpid()}


statuses = Counter[str]()
app = mcp.app(
    Toolset([on_loop, in_thread], observe=lambda outcome: statuses.update([outcome.status])).searchable(),
    deps=per_call(lambda ctx: {"user": ctx.request.user.access_token.subject}),
    token_verifier=Tokens(),
)
