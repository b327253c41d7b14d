"""What a paused run carries for us into any process that resumes it."""

from typing import Any

from agents import RunContextWrapper


def fingerprints(ctx: RunContextWrapper[Any], name: str) -> dict[str, str]:
    """The fingerprint of each call of a tool that the run has paused for, by call id.

    A `RunState` has no place for a tool's own data, so they are saved as the messages of an approval record that
    decides nothing, under a name that no tool can have.
    """
    return ctx._get_or_create_approval_entry(f"toolcast/shown/{name}").rejection_messages
