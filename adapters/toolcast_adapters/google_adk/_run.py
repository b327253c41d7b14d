"""What a tool reads from an ADK run and adds to it: deps, questions and progress."""

from typing import Any

from google.adk.events import Event
from google.adk.tools.tool_context import ToolContext

from toolcast import Call, OnProgress
from toolcast_adapters._shared.approval_tickets import is_question, question_about


def deps_of(context: ToolContext) -> Any:
    """ADK copies and saves the rest of the state, but not a key that starts with `temp:`."""
    return context.state.get("temp:deps")


def request_approval(context: ToolContext, call: Call) -> dict[str, str]:
    """End the run with a confirmation request. Gives the response that stands in until there is an answer."""
    context.request_confirmation(hint=str(call), payload=question_about(call))
    context.actions.skip_summarization = True
    return {"error": f"{call.tool.name} is waiting for approval; it has not run."}


def open_question(context: ToolContext) -> dict[str, Any] | None:
    """What we last asked about this call. It is read from the session, since the client writes the answer."""
    for event in reversed(context.session.events):
        if request := event.actions.requested_tool_confirmations.get(context.function_call_id or ""):
            return request.payload if is_question(request.payload) else None
    return None


def progress_listener(context: ToolContext, name: str) -> OnProgress | None:
    """Sends each report as a partial event, which the runner yields and neither saves nor shows to the model."""
    run = context._invocation_context
    if run._event_queue is None:  # No runner is listening.
        return None

    async def send(done: float, total: float | None, message: str | None) -> None:
        report = {
            "tool": name,
            "call_id": context.function_call_id,
            "done": done,
            "total": total,
            "message": message,
        }
        event = Event(
            invocation_id=run.invocation_id,
            author=context.agent_name,
            branch=run.branch,
            partial=True,
            custom_metadata={"progress": report},
        )
        await run._enqueue_event(event)

    return send
