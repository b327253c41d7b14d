"""The exception for a developer's mistakes."""

from collections.abc import Sequence


class DefinitionError(Exception):
    """A mistake in how a tool or toolset is written. The developer sees it; the model never does."""


def definition_error(name: str, faults: Sequence[str]) -> DefinitionError:
    """One error for all the faults of one tool."""
    return DefinitionError("\n  - ".join([f"Cannot define the tool {name!r}:", *faults]))
