"""Our questions as the framework's approval requests."""

from typing import Any

from agent_framework import Content

from toolcast import Call
from toolcast_adapters._shared.approval_tickets import question_about
from toolcast_adapters.agent_framework._current_call import CurrentCall

_QUESTION = "toolcast_question"  # In the `additional_properties` of a call that we have asked about.


def approval_request(call: Call, name: str, call_id: str, sent: CurrentCall) -> Content:
    """The request for a call that the model made to `name`, which may be `call_tool`."""
    question = question_about(call)
    paused = Content.from_function_call(
        call_id,
        name,
        arguments=sent.arguments,
        id=sent.occurrence_id,
        additional_properties={_QUESTION: question},
    )
    shown = {"question": str(call), "tool": question["tool"], "arguments": question["arguments"]}
    return Content.from_function_approval_request(
        str(sent.occurrence_id), paused, additional_properties=shown
    )


def question_in(response: Content) -> dict[str, Any] | None:
    """Our question, if that is what a person has answered. The framework restores it from the session."""
    return response.function_call.additional_properties.get(_QUESTION) if response.function_call else None
