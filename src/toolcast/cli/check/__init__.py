"""`toolcast check`."""

import sys
from typing import TextIO

import click

from toolcast.cli._errors import Mistake, shown_path
from toolcast.cli._loading import Place, load_tools, locate, source_files
from toolcast.cli._searched import searched_tools
from toolcast.cli._streams import as_json, claim_output, counted, emit, emit_line, say
from toolcast.cli._targets import destination, target_options
from toolcast.cli.check._declared import Declarations, Declared
from toolcast.cli.check._findings import findings
from toolcast.cli.check._loaded import limit_findings, mention_strict, source_findings
from toolcast.cli.check._rules import RULES, Finding, read_rules
from toolcast.cli.check._sources import Sources


@click.command("check", epilog="\b\nRules:\n" + "\n".join(f"  {rule}" for rule in RULES))
@click.argument("target")
@click.option(
    "--select", multiple=True, callback=read_rules, metavar="RULES", help="Report only these rules."
)
@click.option(
    "--ignore", multiple=True, callback=read_rules, metavar="RULES", help="Do not report these rules."
)
@click.option("--json", "in_json", is_flag=True, help="Print the findings as a JSON list.")
@click.option(
    "--import", "imports", is_flag=True, help="Run the source, to learn exactly which tools it has."
)
@target_options("Import the tools, and also report this target's limits.")
def command(
    target: str,
    select: set[str],
    ignore: set[str],
    in_json: bool,
    imports: bool,
    to: str | None,
    strict: bool | None,
) -> None:
    """Find missing descriptions and hints, without running the source.

    It reads the tools that the source declares or, if there are none, every public function. RULES are names
    with commas between them.
    """
    sent_to = destination(to, strict)
    results = claim_output()
    place, sources = locate(target), Sources()
    if imports or sent_to:
        tools = load_tools(target)
        every = [*tools.values(), *searched_tools(tools).values()]
        found, checked = [*source_findings(sources, every, place.path)], len(every)
        if sent_to:
            found += limit_findings(tools, sent_to, place.path)
        if sent_to and strict is None:
            mention_strict(tools, sent_to)
    else:
        if not (declared := _declared(place, sources)):
            raise Mistake(f"The tools of {target} cannot be found without running it. Use --import.")
        found = [finding for item in declared for finding in findings(sources, item)]
        checked = len({id(item.function) for item in declared})
    rules = (select or set(RULES)) - ignore
    found = [finding._replace(file=finding.file.resolve()) for finding in found if finding.rule in rules]
    found = sorted(dict.fromkeys(found), key=lambda finding: (finding.file, finding.line))
    _report(results, found, in_json)
    say(f"Checked {counted(checked, 'tool')}: {counted(len(found), 'finding') if found else 'no findings'}.")
    sys.exit(bool(found))


def _declared(place: Place, sources: Sources) -> list[Declared]:
    modules = [*map(sources.read, source_files(place.path) if place.path.is_dir() else [place.path])]
    declarations = Declarations(sources)
    if place.name and modules:
        named = declarations.named(modules[0], place.name)
        # To check more than the named toolset would fail a build for tools that are not in it.
        return [] if declarations.met_a_filter else named
    return [item for module in modules for item in declarations.of_module(module)] or [
        item for module in modules for item in declarations.public(module)
    ]


def _report(results: TextIO, found: list[Finding], in_json: bool) -> None:
    paths = {file: shown_path(file) for file in {finding.file for finding in found}}
    if in_json:
        emit(results, as_json([finding._asdict() | {"file": paths[finding.file]} for finding in found]))
        return
    for finding in found:
        emit_line(results, f"{paths[finding.file]}:{finding.line}: {finding} [{finding.rule}]", indent=4)
