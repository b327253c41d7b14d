"""What `check` learns by importing the tools: which functions they are, and how they fare with a target."""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path

from toolcast import Tool, Toolset
from toolcast.cli._streams import counted, say
from toolcast.cli._targets import Destination
from toolcast.cli.check._declared import Declared
from toolcast.cli.check._findings import findings
from toolcast.cli.check._rules import Finding
from toolcast.cli.check._sources import Sources


def source_findings(sources: Sources, tools: Iterable[Tool], home: Path) -> Iterator[Finding]:
    """The findings in the source of exactly these tools."""
    for item in tools:
        file, line = _position(item, home)
        if function := sources.function_at(file, line) if file.suffix == ".py" and file.is_file() else None:
            offered = item.input_schema.get("properties", {})
            hidden = frozenset(p.name for p in function.parameters if p.name not in offered)
            yield from findings(sources, Declared(function, described=bool(item.description), fixed=hidden))
        elif not item.description:
            yield Finding(file, line, "missing-description", item.name, "missing description")


def limit_findings(tools: Toolset, to: Destination, home: Path) -> Iterator[Finding]:
    most, longest = to.target.most_tools, to.target.longest_description
    if most and len(tools) > most:
        text = f"{len(tools):,} tools, and {to.name} takes at most {most:,} in a request"
        yield Finding(home, 1, "too-many-tools", None, text)
    for name, item in to.convert(tools).items():
        if longest and len(item.description) > longest:
            size = len(item.description)
            text = f"its description has {size:,} characters, and {to.name} may refuse more than {longest:,}"
            yield Finding(*_position(item, home), "long-description", name, text)
        if to.dialect and to.dialect.strict and not item.strict:
            yield Finding(*_position(item, home), "not-strict", name, f"{to.name}: {_why_not_strict(item)}")


def mention_strict(tools: Toolset, to: Destination) -> None:
    """Where strict mode is not the default, its limits are no finding, but are worth knowing."""
    dialect = to.target.strict_dialect
    if dialect and dialect != to.dialect:
        over = [item for item in tools.in_dialect(dialect).values() if not item.strict]
        if over:
            say(f"Note: with --strict, {counted(len(over), 'tool')} would be {_why_not_strict(over[0])}.")


def _why_not_strict(item: Tool) -> str:
    return f"sent non-strict: {getattr(item._reader, 'over_limit', None)}"


def _position(item: Tool, home: Path) -> tuple[Path, int]:
    code = getattr(inspect.unwrap(getattr(item.fn, "func", item.fn)), "__code__", None)
    return (Path(code.co_filename), code.co_firstlineno) if code else (home, 1)
