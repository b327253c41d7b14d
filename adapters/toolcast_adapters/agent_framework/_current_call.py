"""Finds the model's call that a tool is serving, and the approval that came with it.

The framework tells function middleware of an approval. Without middleware it tells nobody, and it never passes on
the arguments as the model wrote them. Both are in the locals of the function that invokes the tool, so they are
read there. If a later version moves them, a call that needs approval is refused unless there is middleware.
"""

import inspect
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from agent_framework import Content, FunctionInvocationContext


class CurrentCall(NamedTuple):
    """One call of the model's.

    Attributes:
        arguments: The model's own text if nothing has changed them, since parsing rounds long numbers and turns
            broken JSON into `{"raw": text}`.
        occurrence_id: The framework's id for it, which a pause needs. None outside the framework's loop.
        approval: The response that resumed it.
    """

    arguments: Any
    occurrence_id: str | None
    approval: Content | None


def current_call(context: FunctionInvocationContext) -> CurrentCall:
    loop = _locals_of_the_loop(context)
    if (sent := loop.get("function_call_content")) is None:
        told = context.metadata
        arguments = _unless_broken(context.arguments)
        return CurrentCall(arguments, told.get("function_call_occurrence_id"), told.get("approval_response"))
    is_as_sent = sent.arguments and sent.parse_arguments() == context.arguments
    return CurrentCall(
        sent.arguments if is_as_sent else context.arguments, sent.id, loop.get("approval_response")
    )


def _unless_broken(arguments: Any) -> Any:
    """Without the model's text, `{"raw": text}` is taken for broken JSON if the text opens an object and is none."""
    text = arguments.get("raw") if isinstance(arguments, Mapping) and len(arguments) == 1 else None
    if isinstance(text, str) and text.lstrip().startswith("{"):
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            return text
    return arguments


def _locals_of_the_loop(context: FunctionInvocationContext) -> dict[str, Any]:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_auto_invoke_function":
        frame = frame.f_back
    found = dict(frame.f_locals) if frame else {}
    # With another context, this is some tool that the loop's tool has invoked by itself.
    return (
        found if any(found.get(name) is context for name in ("direct_context", "middleware_context")) else {}
    )
