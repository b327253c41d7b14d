"""The two exceptions that users meet: one for the model, one for the developer."""

from collections.abc import Sequence

from pydantic_core import ValidationError


class ToolError(Exception):
    """Raise this in a tool to tell the model what went wrong.

    The message goes to the model as an error result, the run goes on, and nothing is logged.
    """

    @classmethod
    def invalid(cls, tool_name: str, error: ValidationError) -> "ToolError":
        """Word the failure of a pydantic validation that a tool does itself, like any other bad call."""
        from toolcast._call.wording import invalid

        return cls(invalid(tool_name, error).text)


class DefinitionError(Exception):
    """A mistake in how a tool or toolset is written. The developer sees it; the model never does."""


def definition_error(name: str, faults: Sequence[str]) -> DefinitionError:
    """One error for all the faults of one tool."""
    return DefinitionError("\n  - ".join([f"Cannot define the tool {name!r}:", *faults]))
