"""The top-level command, which finds the others."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any

import click

from toolcast import DefinitionError
from toolcast.cli._errors import Mistake

_SUMMARIES = {
    "inspect": "Show each tool as the model will see it.",
    "export": "Print a target's JSON definitions, or a snapshot.",
    "call": "Run one call and print its result.",
    "serve": "Serve the tools over MCP.",
    "check": "Find missing descriptions and hints, without running the source.",
    "diff": "List what changed, and fail on a breaking change.",
}


@contextlib.contextmanager
def _ungrouped() -> Iterator[None]:
    """The MCP SDK's task groups wrap whatever is raised inside them."""
    try:
        yield
    except BaseExceptionGroup as group:
        first: BaseException = group
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from None


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUMMARIES:
            return None
        command: click.Command = importlib.import_module(f"toolcast.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _ungrouped():
                return super().invoke(ctx)
        except DefinitionError as error:
            raise Mistake(str(error)) from None
        except BrokenPipeError:
            raise  # Click ends quietly.
        except OSError as error:
            raise Mistake(str(error)) from None
        except KeyboardInterrupt:
            click.echo(err=True)
            sys.exit(130)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))


# The stubs are only for click's "did you mean".
@click.group(
    cls=_Lazy,
    commands=[click.Command(name) for name in _SUMMARIES],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="toolcast", message="%(prog)s %(version)s")
def group() -> None:
    """See, try, serve and check your tools without an agent.

    TARGET is file.py or package.module, either with :name, or a folder.

    Exit status: 0 for success, 1 for a finding or an error result, 2 for wrong usage or a TARGET that does
    not load.
    """
