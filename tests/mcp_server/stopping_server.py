"""A server for the tests to stop in the middle of a call. It reports each step on standard error.

python stopping_server.py stdio | alone SOCKET | mounted SOCKET
"""

import contextlib
import socket
import sys
import time

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from toolcast import Context
from toolcast_adapters import mcp


def report(step):
    print(step, file=sys.stderr, flush=True)


@contextlib.asynccontextmanager
async def bank():
    try:
        yield "ledger"
    finally:
        await anyio.sleep(0.05)
        report("closed")


def transfer(ctx: Context) -> str:
    report("debited")
    time.sleep(0.8)  # Longer than sse-starlette takes to notice a shutdown.
    report("credited")
    return f"written to the {ctx.deps}"


if sys.argv[1] == "stdio":
    mcp.run_stdio(mcp.export([transfer], lifespan=bank))
else:
    app = mcp.app([transfer], lifespan=bank)
    config = uvicorn.Config(
        app if sys.argv[1] == "alone" else Starlette(routes=[Mount("", app)]), log_level="error"
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])
