"""LangChain hands a tool's `_run` nothing but the model's arguments, so the rest of a call travels beside it."""

import contextvars
import dataclasses
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.config import get_config
from langgraph.prebuilt import ToolRuntime
from langgraph.runtime import get_runtime


@dataclasses.dataclass(slots=True)
class CurrentCall:
    """The call that an exported tool is running.

    Attributes:
        id: None where the tool was invoked with bare arguments.
        runtime: None outside a graph.
        adopted: If the tool was adopted from LangChain: its `Result.value`, and the message that it gave.
    """

    id: str | None
    runtime: ToolRuntime[Any, Any] | None
    adopted: tuple[Any, ToolMessage] | None = None

    def response(self) -> AIMessage | None:
        """The model's message that holds this call, if it is in the graph's state."""
        state = self.runtime.state if self.runtime else None
        values = state.values() if isinstance(state, dict) else getattr(state, "__dict__", {}).values()
        for channel in [state] if isinstance(state, list) else values:
            for message in reversed(channel) if isinstance(channel, list) else ():
                if isinstance(message, AIMessage) and any(
                    call["id"] == self.id for call in message.tool_calls
                ):
                    return message
        return None


CURRENT: contextvars.ContextVar[CurrentCall] = contextvars.ContextVar("toolcast call")


def runtime_in_own_node(call_id: str | None) -> ToolRuntime[Any, Any] | None:
    """The runtime for a tool that a user's own node invokes, which has no state and no `tools`."""
    try:
        graph = get_runtime()
    except (RuntimeError, KeyError):
        return None
    if graph is None:
        return None
    return ToolRuntime({}, graph.context, get_config(), graph.stream_writer, call_id, graph.store)
