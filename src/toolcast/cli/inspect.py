"""`toolcast inspect`."""

import json
import re
from collections.abc import Iterator

import click
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from toolcast import Tool, Toolset
from toolcast.cli._loading import load_tools
from toolcast.cli._shapes import Shapes
from toolcast.cli._streams import claim_output, console, counted, one_line, visible
from toolcast.cli._targets import destination, target_options

_HINTS = {
    "read_only": ("not read-only", "read-only"),
    "destructive": ("not destructive", "destructive"),
    "idempotent": ("not idempotent", "idempotent"),
    "open_world": ("closed-world", "open-world"),
}
# Roughly how a BPE vocabulary cuts JSON: a word, three digits, a run of punctuation, a CJK character.
_TOKEN = re.compile(r"[A-Za-z]{1,12}|\d{1,3}|[!-/:-@\[-`{-~]{1,4}|[^\x00-\u2e7f]|[^\x00-\x7f]{1,3}")


@click.command("inspect")
@click.argument("target")
@target_options("Show the tools as this target gets them, and what it rewrites.")
def command(target: str, to: str | None, strict: bool | None) -> None:
    """Show each tool as the model will see it."""
    sent_to = destination(to, strict)
    results = claim_output()
    tools = sent_to.convert(load_tools(target)) if sent_to else load_tools(target)
    screen = console(results)
    with screen.capture() as captured:
        screen.print(_view(tools, to), crop=False)
    print(re.sub(r" +$", "", captured.get(), flags=re.M), end="", file=results, flush=True)


def _tokens(item: Tool) -> int:
    definition = {"name": item.name, "description": item.description, "parameters": item.input_schema}
    return len(_TOKEN.findall(json.dumps(definition, ensure_ascii=False, separators=(",", ":"))))


def _view(tools: Toolset, to: str | None) -> Group:
    costs = {name: _tokens(item) for name, item in tools.items()}
    summary = (
        f"{counted(len(tools), 'tool')}{f' for {to}' if to else ''}, about {sum(costs.values()):,} tokens"
    )
    parts: list[RenderableType] = [Text.assemble((tools.name, "bold"), f": {summary}")]
    for name, item in tools.items():
        title = Text.assemble("\n", (name, "bold cyan"), (f"  about {costs[name]:,} tokens", "dim"))
        parts += [title, Padding(Group(*_body(item, to)), (0, 0, 0, 2))]
    return Group(*parts)


def _body(item: Tool, to: str | None) -> Iterator[RenderableType]:
    yield Text(visible(item.description)) if item.description else Text("(no description)", "yellow")
    yield Text()
    yield _parameters(item)
    facts = _grid()
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, text in _facts(item, to):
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


def _facts(item: Tool, to: str | None) -> Iterator[tuple[str, str]]:
    if schema := item.output_schema:
        shapes = Shapes(schema)
        fields = ", ".join(row.name for row in shapes.rows(schema) if row.type and not row.depth)
        yield "Returns", f"{shapes.type(schema)} with {fields}" if fields else shapes.type(schema)
    if item.context_parameters:
        yield "Hidden", f"{', '.join(item.context_parameters)} (filled from the context)"
    if hints := [
        words[value] for hint, words in _HINTS.items() if (value := getattr(item, hint)) is not None
    ]:
        yield "Hints", ", ".join(hints)
    if item.approval:
        yield "Approval", "needed for some calls" if callable(item.approval) else "needed for every call"
    options = [
        item.timeout and f"timeout {item.timeout:g} s",
        item.max_concurrency and f"at most {item.max_concurrency} at once",
        item.deferred and "deferred",
        item.enabled and "enabled for some deps",
        item.strict and "strict",
    ]
    if any(options):
        yield "Options", ", ".join(map(str, filter(None, options)))
    if to:
        for number, note in enumerate(item.notes or ["nothing"]):
            yield "" if number else "Rewritten", note
