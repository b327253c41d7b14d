"""`toolcast serve`."""

import contextlib
import gc
import signal
from collections.abc import Iterator

import click
from click.core import ParameterSource

from toolcast.cli._errors import Mistake, report_failures
from toolcast.cli._loading import load_deps, load_tools
from toolcast.cli._streams import claim_input, claim_output, counted, say


@click.command("serve")
@click.argument("target")
@click.option(
    "--deps", metavar="MODULE:NAME", help="The deps: an object, or a class or function that makes it."
)
@click.option("--http", is_flag=True, help="Serve streamable HTTP at /mcp, in place of stdio.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to bind. One that is not loopback needs a bearer token in TOOLCAST_TOKEN.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option(
    "--workers", type=click.IntRange(1), default=1, metavar="N", help="How many processes serve HTTP."
)
@click.pass_context
def command(
    ctx: click.Context, target: str, deps: str | None, http: bool, host: str, port: int, workers: int
) -> None:
    """Serve the tools over MCP, on stdio or HTTP."""
    if http:
        from toolcast.cli._http import serve_http

        serve_http(target, deps, host, port, workers)
        return
    for option in ("host", "port", "workers"):
        if ctx.get_parameter_source(option) is not ParameterSource.DEFAULT:
            raise Mistake(f"--{option} needs --http.")
    _serve_stdio(target, deps)


@contextlib.contextmanager
def _lasting() -> Iterator[None]:
    """For imports that make many objects and no garbage: the collector need not look at them, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _serve_stdio(target: str, deps: str | None) -> None:
    with _lasting():
        import anyio
        from mcp.server.stdio import stdio_server

        from toolcast_adapters import mcp

    # The SDK guards these streams only while it serves, and the user's module runs before and after that.
    requests, replies = claim_input(), claim_output()
    report_failures()
    tools = load_tools(target)
    server = mcp.export(tools, deps=load_deps(deps))
    say(f"Serving {tools.name} ({counted(len(tools), 'tool')}) over MCP on stdio.")

    async def serve() -> None:
        async with stdio_server(anyio.wrap_file(requests), anyio.wrap_file(replies)) as (read, write):
            await server.run(read, write, server.create_initialization_options())

    # A thread is blocked on standard input, and a KeyboardInterrupt would wait for it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve)
