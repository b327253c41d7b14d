"""What the model's message says about a call, beyond its name and arguments."""

import re

from langchain_core.messages import AIMessage

# Where the integrations put the reason why a response ended, and the reasons that mean it was finished.
# Merging a stream's chunks may repeat a reason.
_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_FINISHED = re.compile(
    r"(stop|stop_sequence|end_turn|pause_turn|tool_calls?|tool_use|function_call|completed?|eos|eos_token)+",
    re.IGNORECASE,
)
_ALWAYS_GIVE_A_REASON = ("openai", "anthropic")


def provider_of(response: AIMessage) -> str | None:
    return response.response_metadata.get("model_provider")


def is_finished(response: AIMessage) -> bool:
    """Whether the model got to its end. LangChain closes unfinished JSON, so `{"days": 3` would look whole."""
    metadata = response.response_metadata
    reason = next((metadata[key] for key in _REASON_KEYS if metadata.get(key)), None)
    if reason is None:
        return provider_of(response) not in _ALWAYS_GIVE_A_REASON
    return not isinstance(reason, str) or bool(_FINISHED.fullmatch(reason))


def namespace_of(response: AIMessage, call_id: str | None) -> str | None:
    """The namespace of an OpenAI Responses call, which LangChain leaves out of `tool_calls`."""
    for block in response.content:
        if isinstance(block, dict) and block.get("call_id", block.get("id")) == call_id:
            namespace: str | None = block.get("namespace") or block.get("extras", {}).get("namespace")
            return namespace
    return None


def takes_only_text(response: AIMessage) -> bool:
    """Whether it came from OpenAI's Chat Completions, where a tool's message may hold no media."""
    return provider_of(response) == "openai" and "status" not in response.response_metadata
