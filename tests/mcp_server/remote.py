"""A server for the tests to start and to lose: on stdio, or on HTTP if given a listening socket's number."""

import os
import sys

from mcp.server import MCPServer

server = MCPServer("remote files", log_level="ERROR")


@server.tool(name="files.read")
def read(path: str) -> str:
    """Read a file."""
    return f"contents of {path}"


@server.tool()
def crash() -> None:
    os._exit(1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        import socket

        import uvicorn

        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
    else:
        server.run()
