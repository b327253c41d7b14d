"""The `toolcast` command. Each subcommand is a module here, imported only when it runs."""

import sys

_EXTRA = frozenset({"click", "rich", "griffe", "mcp", "uvicorn"})


def main() -> None:
    """Run the command with this process's arguments and streams, and exit."""
    try:
        from toolcast.cli._group import group

        group(prog_name="toolcast")
    except ImportError as error:
        missing = error.__cause__ if isinstance(error.__cause__, ImportError) else error
        if (package := (missing.name or "").partition(".")[0]) not in _EXTRA:
            raise
        print(
            f"Error: {package} is missing or too old. The toolcast command needs the cli extra:\n"
            '  pip install "toolcast[cli]"',
            file=sys.stderr,
        )
        sys.exit(2)
