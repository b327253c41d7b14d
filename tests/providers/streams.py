"""A response as each API streams it, and the official SDK's reading of as much of it as has arrived."""

import contextlib
import json


def _pieces(arguments):
    text = json.dumps(arguments, ensure_ascii=False)
    return ["", *(text[at : at + 3] for at in range(0, len(text), 3))]


def _anthropic_events(calls):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "r", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    for index, (name, arguments) in enumerate(calls):
        block = {"type": "tool_use", "id": f"c{index}", "name": name, "input": {}}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for piece in _pieces(arguments):
            delta = {"type": "input_json_delta", "partial_json": piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage}
    yield {"type": "message_stop"}


def _chat_events(calls):
    def chunk(delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {"id": "r", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice]}

    yield chunk({"role": "assistant"})
    for index, (name, arguments) in enumerate(calls):
        function = {"name": name, "arguments": ""}
        yield chunk(
            {"tool_calls": [{"index": index, "id": f"c{index}", "type": "function", "function": function}]}
        )
        for piece in _pieces(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, "tool_calls")


def _responses_events(calls):
    response = {"id": "r", "object": "response", "model": "m", "status": "in_progress", "output": []}
    yield {"type": "response.created", "response": response}
    output = []
    for index, (name, arguments) in enumerate(calls):
        item = {"type": "function_call", "id": f"i{index}", "call_id": f"c{index}", "name": name}
        place = {"output_index": index, "item_id": item["id"]}
        yield {"type": "response.output_item.added", **place, "item": {**item, "arguments": ""}}
        for piece in _pieces(arguments):
            yield {"type": "response.function_call_arguments.delta", **place, "delta": piece}
        output.append({**item, "arguments": "".join(_pieces(arguments)), "status": "completed"})
        yield {"type": "response.output_item.done", **place, "item": output[-1]}
    yield {"type": "response.completed", "response": {**response, "status": "completed", "output": output}}


def _gemini_events(calls):
    """As Vertex AI streams arguments: a call's first piece names it, and the later ones hold its values."""

    def chunk(call, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [{"functionCall": call}]}, **more}]}

    *first, (last_name, last_arguments) = calls
    for name, arguments in first:
        yield chunk({"name": name, "willContinue": True})
        for key, value in arguments.items():
            yield chunk(
                {"partialArgs": [{"jsonPath": f"$.{key}", "stringValue": str(value)}], "willContinue": True}
            )
        yield chunk({})
    yield chunk({"name": last_name, "args": last_arguments}, finishReason="STOP")


def stream_of(provider, calls):
    """The events, each as its bytes on the wire."""
    events = {
        "anthropic": _anthropic_events,
        "openai_chat": _chat_events,
        "openai_responses": _responses_events,
        "gemini": _gemini_events,
    }[provider](calls)
    return [
        (
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event, ensure_ascii=False)}\n\n"
        ).encode()
        for event in events
    ]


def accumulated(provider, client):
    """What a loop has in hand when the stream ends, even if it ends in an error: a list of responses."""
    return _READERS[provider](client)


def _read_anthropic(client):
    seen = []
    with (
        client.messages.stream(model="m", max_tokens=9, messages=[]) as stream,
        contextlib.suppress(ValueError),
    ):
        for _ in stream:
            seen = [stream.current_message_snapshot]
    return seen


def _read_chat(client):
    seen = []
    with client.chat.completions.stream(model="m", messages=[]) as stream, contextlib.suppress(ValueError):
        for _ in stream:
            seen = [stream.current_completion_snapshot]
    return seen


def _read_responses(client):
    from openai import omit
    from openai.lib.streaming.responses import ResponseStreamState

    state, seen = ResponseStreamState(input_tools=omit, text_format=omit), []
    with client.responses.create(model="m", input="", stream=True) as stream, contextlib.suppress(ValueError):
        for event in stream:
            state.handle_event(event)
            seen = [getattr(event, "response", None) or state._ResponseStreamState__current_snapshot]
    return seen


def _read_gemini(client):
    seen = []  # This SDK has no accumulator: a loop runs each chunk.
    with contextlib.suppress(ValueError):
        for chunk in client.models.generate_content_stream(model="m", contents="Go."):
            seen += [chunk]
    return seen


_READERS = {
    "anthropic": _read_anthropic,
    "openai_chat": _read_chat,
    "openai_responses": _read_responses,
    "gemini": _read_gemini,
}
