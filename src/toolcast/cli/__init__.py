"""The `toolcast` command. Each subcommand is a module here, imported only when it runs."""

import os
import sys

from toolcast_adapters._shared.extras import how_to_install

# The extra that brings each package. Only `serve` and a TARGET that is a URL need those of mcp.
_EXTRAS = dict.fromkeys(("click", "rich", "griffe"), "cli") | dict.fromkeys(
    ("mcp", "starlette", "uvicorn"), "mcp"
)


def main() -> None:
    """Run the command with this process's arguments and streams, and exit."""
    if sys.stderr is None:  # After `2>&-`, the next file to open would become standard error.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    try:
        from toolcast.cli._group import group

        group(prog_name="toolcast")
    except ImportError as error:
        missing = error.__cause__ if isinstance(error.__cause__, ImportError) else error
        package = (missing.name or "").partition(".")[0]
        if (extra := _EXTRAS.get(package)) is None:
            raise
        print(
            f"Error: {package} is missing or too old. This needs the {extra} extra:\n{how_to_install(extra)}",
            file=sys.stderr,
        )
        sys.exit(2)
