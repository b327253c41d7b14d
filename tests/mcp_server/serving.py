"""Ways for the tests to reach a server. Importing this skips a test module where the SDK is absent or old."""

import contextlib
import socket
import threading
import time

import pytest

pytest.importorskip("mcp.server.mcpserver")

import uvicorn
from mcp import Client

from toolcast_adapters import mcp

both_generations = pytest.mark.parametrize("mode", ["auto", "legacy"])
both_transports = pytest.mark.parametrize("http", [False, True], ids=["in-process", "http"])


@contextlib.contextmanager
def serve(app):
    """Runs an ASGI app under uvicorn, on a free loopback port, and gives its URL."""
    config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1, ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                assert thread.is_alive()
                time.sleep(0.005)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(10)


@contextlib.asynccontextmanager
async def client_of(tools, mode="auto", http=False, user=None, **settings):
    """The SDK's client. Over HTTP, an old client gets a session unless `stateless` says otherwise."""
    with contextlib.ExitStack() as stack:
        if http:
            settings.setdefault("stateless", mode != "legacy")
            target = stack.enter_context(serve(mcp.app(tools, **settings))) + "/mcp"
        else:
            target = mcp.export(tools, **settings)
        async with Client(target, mode=mode, elicitation_callback=user) as client:
            assert (client.protocol_version < "2026") == (mode == "legacy")
            yield client


def text(answer):
    return "\n".join(block.text for block in answer.content if block.type == "text")
