"""`toolcast inspect`."""

import fnmatch
import json
import re
from collections.abc import Iterable, Iterator, Mapping

import click
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from toolcast import Tool, Toolset
from toolcast._arguments.explain import nearest
from toolcast._introspect.callables import find_source
from toolcast.adapting import HINTS
from toolcast.cli._errors import Mistake
from toolcast.cli._loading import load_tools
from toolcast.cli._remote import header_option, is_url
from toolcast.cli._searched import searched_tools
from toolcast.cli._shapes import Shapes
from toolcast.cli._streams import claim_output, console, counted, one_line, visible
from toolcast.cli._targets import destination, target_options

# Roughly how a BPE vocabulary cuts JSON: a word, three digits, a run of punctuation, a CJK character.
_TOKEN = re.compile(r"[A-Za-z]{1,12}|\d{1,3}|[!-/:-@\[-`{-~]{1,4}|[^\x00-\u2e7f]|[^\x00-\x7f]{1,3}")


_MOST_IN_DETAIL = 20


@click.command("inspect")
@click.argument("target")
@click.argument("names", metavar="[TOOL]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Show each tool in detail, however many there are.")
@target_options("Show the tools as this target gets them, and what it rewrites.")
@header_option
def command(
    target: str,
    names: tuple[str, ...],
    everything: bool,
    to: str | None,
    strict: bool | None,
    headers: tuple[str, ...],
) -> None:
    """Show each tool as the model will see it.

    With more than 20 tools, each gets one line. Give a TOOL, or a pattern such as 'order_*', to see its detail.
    TARGET may be the URL of an MCP server.
    """
    sent_to = destination(to, strict)
    results = claim_output()
    originals = load_tools(target, headers)
    tools = sent_to.convert(originals) if sent_to else originals
    searched = searched_tools(originals)
    screen = console(results)

    def show(group: Mapping[str, Tool], in_detail: bool) -> None:
        if not in_detail:
            screen.print(Text("\n").join([Text(), *_summary(group, screen.width)]), soft_wrap=True)
            screen.print(Text("\nName a tool after the TARGET to see its detail, or give --all.", "dim"))
            return
        for name, item in group.items():
            # What a search finds goes out as text, so no target rewrites it.
            own_notes, rewritten_for = (originals[name].notes, to) if name in tools else (item.notes, None)
            body = _body(item, _facts(item, own_notes, rewritten_for, is_remote=is_url(target)))
            screen.print(
                Text.assemble("\n", (name, "bold cyan"), (f"  about {_tokens(item):,} tokens", "dim"))
            )
            screen.print(Padding(Group(*body), (0, 0, 0, 2)), crop=False)

    with screen.capture() as captured:
        if names:
            show(_named({**tools, **searched}, names), True)
        else:
            screen.print(_heading(tools, to))
            show(tools, everything or len(tools) <= _MOST_IN_DETAIL)
            if searched:
                screen.print(
                    Text(f"\nNot listed, but found by a search: {counted(len(searched), 'tool')}", "bold")
                )
                show(searched, everything)
    print(re.sub(r" +$", "", captured.get(), flags=re.M).lstrip("\n"), end="", file=results, flush=True)


def _named(tools: Mapping[str, Tool], patterns: Iterable[str]) -> dict[str, Tool]:
    found: dict[str, Tool] = {}
    for pattern in patterns:
        if not (names := [name for name in tools if fnmatch.fnmatchcase(name, pattern)]):
            raise Mistake(f"There is no tool {pattern!r}. {nearest(pattern, tools)}")
        found |= {name: tools[name] for name in names}
    return found


def _tokens(item: Tool) -> int:
    definition = {"name": item.name, "description": item.description, "parameters": item.input_schema}
    return len(_TOKEN.findall(json.dumps(definition, ensure_ascii=False, separators=(",", ":"))))


def _heading(tools: Toolset, to: str | None) -> Text:
    tokens = sum(map(_tokens, tools.values()))
    counts = f"{counted(len(tools), 'tool')}{f' for {to}' if to else ''}, about {tokens:,} tokens"
    instructions = f"\n{visible(tools.instructions)}" if tools.instructions else ""
    return Text.assemble((tools.name, "bold"), f": {counts}", instructions)


def _summary(tools: Mapping[str, Tool], width: int) -> Iterator[Text]:
    """One line for each tool. A name is never cut; the description takes the room that is left."""
    name_width = min(max(map(len, tools)), 36)
    yield Text(f"{'Tool':<{name_width}}  Tokens  Description", "dim")
    for name, item in tools.items():
        marks = {"approval": item.approval, "some deps": item.enabled, "deferred": item.deferred}
        line = Text.assemble(
            (name.ljust(name_width), "bold cyan"),
            (f"  {_tokens(item):>6,}  ", "dim"),
            ("".join(f"[{mark}] " for mark, is_set in marks.items() if is_set), "yellow"),
        )
        description = Text(one_line(" ".join(item.description[:400].split())) or "(no description)")
        description.truncate(max(width - len(line), 20), overflow="ellipsis")
        yield line + description


def _body(item: Tool, rows: Iterable[tuple[str, str]]) -> Iterator[RenderableType]:
    yield Text(visible(item.description)) if item.description else Text("(no description)", "yellow")
    yield Text()
    yield _parameters(item)
    facts = _grid()
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, text in rows:
        facts.add_row(Text(label), Text(one_line(text), "yellow" if label == "Approval" else ""))
    if facts.rows:
        yield Text()
        yield facts


def _grid() -> Table:
    return Table.grid(padding=(0, 2))


def _parameters(item: Tool) -> RenderableType:
    schema = item.input_schema
    table = _grid()
    table.add_column(style="bold", overflow="fold", max_width=26)
    table.add_column(style="green", overflow="fold", max_width=24)
    table.add_column(overflow="fold")
    for row in Shapes(schema).rows(schema):
        lines = [
            Text(visible(row.description).replace("\n\n", "\n")),
            Text(one_line(", ".join(row.facts)), "dim"),
        ]
        name = Text("  " * min(row.depth, 8) + one_line(row.name), "" if row.type else "not bold dim")
        table.add_row(name, Text(one_line(row.type)), Text("\n").join(filter(None, lines)))
    return table if table.rows else Text("(no parameters)", "dim")


def _facts(item: Tool, own_notes: list[str], to: str | None, *, is_remote: bool) -> Iterator[tuple[str, str]]:
    if item.title:
        yield "Title", item.title
    if item.tags:
        yield "Tags", ", ".join(sorted(item.tags))
    if schema := item.output_schema:
        shapes = Shapes(schema)
        fields = ", ".join(row.name for row in shapes.rows(schema) if row.type and not row.depth)
        yield "Returns", f"{shapes.type(schema)} with {fields}" if fields else shapes.type(schema)
    if item.context_parameters and not is_remote:  # A server does not say what it hides.
        yield "Hidden", f"{', '.join(item.context_parameters)} (filled by the application)"
    if guards := item._definition.route_dependencies(item.name):
        yield "Route runs", ", ".join(find_source(each.provider).name for each in guards)
    if hints := [_hint_in_words(hint, value) for hint in HINTS if (value := getattr(item, hint)) is not None]:
        yield "Hints", ", ".join(hints)
    if item.approval:
        yield "Approval", "needed for some calls" if callable(item.approval) else "needed for every call"
    if options := _options_in_words(item):
        yield "Options", options
    for number, note in enumerate(own_notes):
        yield "" if number else "Notes", note
    if to:
        for number, note in enumerate([note for note in item.notes if note not in own_notes] or ["nothing"]):
            yield "" if number else "Rewritten", note


def _options_in_words(item: Tool) -> str:
    options = [
        item.timeout and f"timeout {item.timeout:g} s",
        item.max_concurrency and f"at most {item.max_concurrency} at once",
        item.max_result_chars and f"at most {item.max_result_chars:,} characters of result",
        item.return_direct and "ends the run",
        item.deferred and "deferred",
        item.enabled and "enabled for some deps",
        item.strict and "strict",
    ]
    return ", ".join(map(str, filter(None, options)))


def _hint_in_words(hint: str, value: bool) -> str:
    words = hint.replace("_", "-")
    return words if value else "closed-world" if hint == "open_world" else f"not {words}"
