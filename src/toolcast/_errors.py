"""The two exceptions that users meet: one for the model, one for the developer."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import ValidationError


class ToolError(Exception):
    """Raise this in a tool to tell the model what went wrong.

    The message goes to the model as an error result, the run goes on, and nothing is logged.
    """

    @classmethod
    def invalid(
        cls, tool_name: str, error: ValidationError, schema: dict[str, Any] | None = None
    ) -> "ToolError":
        """Word the failure of a pydantic validation that a tool does itself, like any other bad call.

        With the tool's input `schema`, a message that might quote a secret field is left out.
        """
        from toolcast._call.messages import invalid

        return cls(invalid(tool_name, error, schema or {}).text)


class DefinitionError(Exception):
    """A mistake in how a tool or toolset is written. The developer sees it; the model never does."""


def definition_error(name: str, faults: Sequence[str]) -> DefinitionError:
    """One error for all the faults of one tool."""
    return DefinitionError("\n  - ".join([f"Cannot define the tool {name!r}:", *faults]))
