"""`toolcast check`."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from toolcast import Tool, Toolset
from toolcast.cli._errors import Mistake, shown_path
from toolcast.cli._loading import Place, load_tools, locate, source_files
from toolcast.cli._streams import claim_output, counted, emit_line, say
from toolcast.cli._targets import TARGETS, destination, target_options
from toolcast.cli.check._declared import Declarations, Declared
from toolcast.cli.check._findings import Finding, findings
from toolcast.cli.check._sources import Sources


@click.command("check")
@click.argument("target")
@target_options("Also load the tools, and report this target's limits.")
def command(target: str, to: str | None, strict: bool | None) -> None:
    """Find missing descriptions and hints, without running the source.

    It reads the tools that the source declares or, if there are none, every public function. It reports a
    missing description or type hint, and an undocumented or stale parameter.
    """
    sent_to = destination(to, strict)
    results = claim_output()
    place, sources = locate(target), Sources()
    declared = _declared(place, sources)
    found = [finding for item in declared for finding in findings(sources, item)]
    checked = len({id(item.function) for item in declared})
    if to and sent_to:
        tools = load_tools(target)
        checked = len(tools)
        found += _limits(sent_to.convert(tools), to, place.path)
        if strict is None and TARGETS[to].strict_dialect:
            _mention_strict(tools, to, found)
    elif not declared:
        raise Mistake(f"{target} has no tool or public function that can be read without running it.")
    found = [finding._replace(file=finding.file.resolve()) for finding in found]
    found = sorted(dict.fromkeys(found), key=lambda finding: finding[:2])
    for file, line, message in found:
        emit_line(results, f"{shown_path(file)}:{line}: {message}", indent=4)
    say(f"Checked {counted(checked, 'tool')}: {counted(len(found), 'finding') if found else 'no findings'}.")
    sys.exit(bool(found))


def _declared(place: Place, sources: Sources) -> list[Declared]:
    modules = [*map(sources.read, source_files(place.path) if place.path.is_dir() else [place.path])]
    declarations = Declarations(sources)
    # What a name holds may be beyond reading, such as a factory's result. Then the whole file is checked.
    if place.name and modules and (named := declarations.named(modules[0], place.name)):
        return named
    return [item for module in modules for item in declarations.of_module(module)] or [
        item for module in modules for item in declarations.public(module)
    ]


def _limits(tools: Toolset, to: str, home: Path) -> Iterator[Finding]:
    target = TARGETS[to]
    if target.most_tools and len(tools) > target.most_tools:
        yield Finding(
            home, 1, f"{len(tools):,} tools, and {to} takes at most {target.most_tools:,} in a request"
        )
    for name, item in tools.items():
        if target.longest_description and len(item.description) > target.longest_description:
            over = f"{len(item.description):,} characters, and {to} may refuse more than {target.longest_description:,}"
            yield Finding(*_position(item, home), f"{name}: its description has {over}")
        for note in _fallbacks(item):
            yield Finding(*_position(item, home), f"{name}: {to}: {note}")


def _fallbacks(item: Tool) -> list[str]:
    return [note.removeprefix("(root): ") for note in item.notes if "non-strict" in note]


def _mention_strict(tools: Toolset, to: str, found: list[Finding]) -> None:
    """Where strict mode is not the default, its limits are no finding, but are worth knowing."""
    notes = [
        note for item in tools.in_dialect(TARGETS[to].strict_dialect).values() for note in _fallbacks(item)
    ]
    if notes and not any(notes[0] in finding.message for finding in found):
        say(f"Note: with --strict, {counted(len(notes), 'tool')} would be {notes[0]}.")


def _position(item: Tool, home: Path) -> tuple[Path, int]:
    code = getattr(inspect.unwrap(getattr(item.fn, "func", item.fn)), "__code__", None)
    return (Path(code.co_filename), code.co_firstlineno) if code else (home, 1)
