"""A TARGET that is the URL of an MCP server."""

import contextlib
import ipaddress
import os
import re
from collections.abc import AsyncIterator, Sequence
from urllib.parse import urlsplit

import click

from toolcast import Toolset
from toolcast.cli._errors import Mistake

TOKEN_VARIABLE = "TOOLCAST_TOKEN"
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+): *([ -~]*)", re.ASCII)

header_option = click.option(
    "--header", "-H", "headers", multiple=True, metavar="'NAME: VALUE'", help="For a URL: a header to send."
)


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def is_loopback(host: str) -> bool:
    """A name is never looked up: it could stand for another address by the time that it is used."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def request_headers(url: str, lines: Sequence[str]) -> dict[str, str]:
    """The token of `serve` goes to this machine only. Another server must not learn it."""
    is_ours = token() and is_loopback(urlsplit(url).hostname or "")
    headers = {"authorization": f"Bearer {token()}"} if is_ours else {}
    for line in lines:
        if not (found := _HEADER.fullmatch(line.strip())):
            raise Mistake("--header takes 'Name: value', in ASCII and on one line.")
        headers[found[1].lower()] = found[2]
    return headers


@contextlib.asynccontextmanager
async def connected(url: str, headers: Sequence[str]) -> AsyncIterator[Toolset]:
    from toolcast_adapters import mcp

    async with contextlib.AsyncExitStack() as stack:
        try:
            tools = await stack.enter_async_context(mcp.connect(url, headers=request_headers(url, headers)))
        except Mistake:
            raise
        except Exception as error:
            raise Mistake(f"Cannot list the tools at {url}: {str(error) or type(error).__name__}") from None
        yield tools


def listed_tools(url: str, headers: Sequence[str]) -> Toolset:
    """A server's tools, to look at. They cannot be called: the connection is closed."""
    return _listed(connected(url, headers))


def as_served(tools: Toolset) -> Toolset:
    """These tools as a client of their server sees them, if all are enabled for it. They cannot be called."""
    from toolcast_adapters import mcp

    enabled = tools._holding(item._with(enabled=None) for item in tools.values())
    return _listed(mcp.connect(mcp.export(enabled)))


def _listed(connection: contextlib.AbstractAsyncContextManager[Toolset]) -> Toolset:
    import asyncio

    async def listing() -> Toolset:
        async with connection as tools:
            return tools

    return asyncio.run(listing())
