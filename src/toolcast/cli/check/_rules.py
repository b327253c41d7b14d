"""The rules that `check` applies, by name, and one finding against a rule."""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

import click

from toolcast._arguments.explain import nearest

Rule = Literal[
    "missing-description",
    "missing-hint",
    "undocumented-parameter",
    "stale-parameter",
    # These need `--to`.
    "too-many-tools",
    "long-description",
    "not-strict",
]
RULES: tuple[Rule, ...] = get_args(Rule)


class Finding(NamedTuple):
    file: Path
    line: int
    rule: Rule
    tool: str | None  # None for the toolset as a whole.
    message: str
    parameter: str | None = None

    def __str__(self) -> str:
        return f"{self.tool}: {self.message}" if self.tool else self.message


def read_rules(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> set[str]:
    """The value of `--select` or `--ignore`: names with commas between them, given any number of times."""
    names = {name.strip() for value in values for name in value.split(",")}
    for name in sorted(names.difference(RULES)):
        raise click.BadParameter(f"There is no rule {name!r}. {nearest(name, RULES)}")
    return names
