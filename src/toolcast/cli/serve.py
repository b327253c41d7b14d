"""`toolcast serve`."""

import contextlib
import gc
from collections.abc import Iterator

import click
from click.core import ParameterSource

from toolcast.cli._deps import Deps, deps_option
from toolcast.cli._errors import Mistake, report_failures
from toolcast.cli._loading import load_source_tools
from toolcast.cli._streams import claim_input, claim_output, counted, say


@click.command("serve")
@click.argument("target")
@deps_option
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
def _without_garbage_collection() -> Iterator[None]:
    """For imports that make many objects and no garbage: the collector need not look at them, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _serve_stdio(target: str, deps: str | None) -> None:
    with _without_garbage_collection():
        from toolcast_adapters import mcp

    # The SDK guards these streams only while it serves, and the user's module runs before and after that.
    requests, replies = claim_input(), claim_output()
    report_failures()
    tools = load_source_tools(target)
    server = mcp.export(tools, **Deps(deps).for_server())
    say(f"Serving {tools.name} ({counted(len(tools), 'tool')}) over MCP on stdio.")
    mcp.run_stdio(server, stdin=requests, stdout=replies)
