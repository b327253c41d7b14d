"""The options `--to` and `--strict`. The targets themselves are in the adapters' catalogue."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import click

from toolcast import Toolset
from toolcast.cli._errors import Mistake
from toolcast.dialects import Dialect
from toolcast_adapters._shared import catalogue, definitions

F = TypeVar("F", bound=Callable[..., Any])

TARGETS = {name.replace("_", "-"): target for name, target in catalogue.TARGETS.items()}


class Destination(NamedTuple):
    """A target, and the dialect that the options ask for."""

    name: str
    target: catalogue.Target
    dialect: Dialect | None

    def convert(self, tools: Toolset) -> Toolset:
        return definitions.in_dialect(tools, self.dialect)

    def definitions(self, tools: Toolset) -> list[dict[str, Any]]:
        return self.target.definitions(tools, self.dialect)


def destination(to: str | None, strict: bool | None) -> Destination | None:
    """What the two options ask for, or None without `--to`."""
    if strict is not None and not (to and TARGETS[to].strict_dialect):
        able = ", ".join(name for name, target in TARGETS.items() if target.strict_dialect)
        raise Mistake(f"--strict and --no-strict need --to with one of: {able}.")
    return Destination(to, TARGETS[to], TARGETS[to].dialect_for(strict)) if to else None


class _Names(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("_", "-")


def target_options(purpose: str) -> Callable[[F], F]:
    """Adds `--to` and `--strict` to a command."""
    to = click.option(
        "--to", type=_Names(TARGETS), metavar="T", help=f"{purpose} One of: {', '.join(TARGETS)}."
    )
    strict = click.option(
        "--strict/--no-strict",
        default=None,
        help="Use T's strict mode, or not. By default, as T's export does.",
    )
    return lambda command: to(strict(command))
