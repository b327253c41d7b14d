"""`toolcast export`."""

import click

from toolcast.cli._loading import load_tools
from toolcast.cli._remote import header_option
from toolcast.cli._streams import as_json, claim_output, emit
from toolcast.cli._targets import destination, target_options


@click.command("export")
@click.argument("target")
@target_options("Print this target's definitions, as a list.")
@header_option
def command(target: str, headers: tuple[str, ...], to: str | None, strict: bool | None) -> None:
    """Print a target's JSON definitions, or a snapshot.

    The snapshot has the same bytes on every run. Commit it, and give it to `toolcast diff`.
    """
    sent_to = destination(to, strict)
    results = claim_output()
    tools = load_tools(target, headers)
    if sent_to:
        emit(results, as_json(sent_to.definitions(tools)))
    else:
        from toolcast.cli._snapshot import take

        emit(results, as_json(take(tools).model_dump()))
