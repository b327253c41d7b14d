"""What a `RunContext` says about the run. In a Temporal activity, most of it is missing and raises if read."""

from typing import Any

import pydantic_ai as ai


def run_field(ctx: ai.RunContext[Any], name: str) -> Any:
    """One of the context's fields, or None where it is not available."""
    return vars(ctx).get(name)


def last_response(ctx: ai.RunContext[Any]) -> ai.ModelResponse | None:
    """The model's response whose calls are being run."""
    for message in reversed(run_field(ctx, "messages") or ()):
        if isinstance(message, ai.ModelResponse):
            return message
    return None
