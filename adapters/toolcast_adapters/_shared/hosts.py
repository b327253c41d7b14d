"""Finds the exports behind a list of a framework's tools, for a hook that sees the whole agent."""

from collections.abc import Iterable
from typing import Any

from toolcast.adapting import Host
from toolcast_adapters._shared.round_trip import export_of


def hosts_of(natives: Iterable[Any]) -> list[Host]:
    """One `Host` for each export, in order. Tools that are not ours are skipped."""
    return list(dict.fromkeys(export.host for export in map(export_of, natives) if export))
