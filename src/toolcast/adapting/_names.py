"""Names that a tool or a toolset may have, for tools that come from elsewhere."""

import re
from collections.abc import Iterable

from toolcast._jsonschema.walk import unique
from toolcast._options import TOOL_NAME
from toolcast._toolset import TOOLSET_NAME


def portable_name(name: str) -> str:
    """The nearest name that a tool may have: `files.read` becomes `files_read`."""
    return _fit(name, TOOL_NAME)


def portable_toolset_name(name: str) -> str:
    """The nearest name that a toolset may have."""
    return _fit(name, TOOLSET_NAME)


def portable_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct `portable_name` for each name, whatever their order. One that is portable stays as it is."""
    given = sorted(set(names))
    mapped = {name: name for name in given if TOOL_NAME.fullmatch(name)}
    taken = set(mapped)
    for name in (name for name in given if name not in mapped):
        stem = portable_name(name)
        while not TOOL_NAME.fullmatch(free := unique(stem, taken)):
            stem = stem[:-1]
        mapped[name] = free
        taken.add(free)
    return mapped


def _fit(name: str, rule: re.Pattern[str]) -> str:
    safe = "".join(c if rule.fullmatch(f"_{c}") else "_" for c in name)
    longest = rule.match(safe) or rule.match(f"_{safe}")
    assert longest  # Both rules let a name start with `_`.
    return longest[0]
