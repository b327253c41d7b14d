"""A hand-written loop for each provider's API, on responses as plain dicts."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from toolcast import Media
from toolcast_adapters._shared.mcp_wire import read_blocks
from toolcast_adapters.testing._script import Script, Send

Json = dict[str, Any]
Blocks = list[str | Media]


class Format(NamedTuple):
    """The model's side of one provider's wire format."""

    tools: Callable[[list[Json]], Iterator[tuple[str, str | None, Json]]]
    response: Callable[[list[Send]], Json]
    results: Callable[[list[Json]], Iterator[tuple[str, Blocks, bool | None]]]


async def drive(script: Script, *, name: str) -> None:
    callbacks = {key: script.settings.pop(key) for key in ("approve", "on_progress")}
    api = importlib.import_module(f"toolcast_adapters.{name}").export(script.toolset, **script.settings)
    script.offer(FORMATS[name].tools(api.definitions_for(script.deps)))
    for turn in script.turns:
        for result in FORMATS[name].results(
            await api.run(FORMATS[name].response(turn), deps=script.deps, **callbacks)
        ):
            script.show(*result)


def _offered(functions: Any, *keys: str) -> Iterator[tuple[str, str | None, Json]]:
    for function in functions:
        if schemas := [function[key] for key in keys if key in function]:
            yield function["name"], function.get("description"), schemas[0].get("json", schemas[0])


def read_responses_output(output: Any) -> Blocks:
    if isinstance(output, str):
        return [output]
    return [
        p["text"] if "text" in p else Media.of(p.get("image_url") or p["file_data"], None) for p in output
    ]


def _chat_response(turn: list[Send]) -> Json:
    calls = [
        {"id": s.id, "type": "function", "function": {"name": s.name, "arguments": s.text}} for s in turn
    ]
    return {
        "choices": [
            {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": calls}}
        ]
    }


def _anthropic_results(messages: list[Json]) -> Iterator[tuple[str, Blocks, bool | None]]:
    for block in messages[0]["content"]:
        content = block["content"]
        yield (
            block["tool_use_id"],
            [content] if isinstance(content, str) else read_blocks(content),
            "is_error" in block,
        )


def _gemini_response(turn: list[Send]) -> Json:
    parts = [{"functionCall": {"id": s.id, "name": s.name, "args": s.parsed}} for s in turn]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


def _gemini_results(messages: list[Json]) -> Iterator[tuple[str, Blocks, bool | None]]:
    for answer in (part["functionResponse"] for part in messages[0]["parts"]):
        media = read_blocks(part["inlineData"] for part in answer.get("parts", ()))
        yield answer["id"], [*answer["response"].values(), *media], "error" in answer["response"]


def _bedrock_response(turn: list[Send]) -> Json:
    uses = [{"toolUse": {"toolUseId": s.id, "name": s.name, "input": s.parsed}} for s in turn]
    return {"output": {"message": {"role": "assistant", "content": uses}}, "stopReason": "tool_use"}


def _bedrock_results(messages: list[Json]) -> Iterator[tuple[str, Blocks, bool | None]]:
    for answer in (block["toolResult"] for block in messages[0]["content"]):
        blocks: Blocks = []
        for kind, body in (item for block in answer["content"] for item in block.items()):
            family = "image" if kind == "image" else "application"
            blocks.append(
                body if kind == "text" else Media.of(body["source"]["bytes"], f"{family}/{body['format']}")
            )
        yield answer["toolUseId"], blocks, answer.get("status") == "error"


FORMATS = {
    "openai_chat": Format(
        lambda tools: _offered((item["function"] for item in tools), "parameters"),
        _chat_response,
        lambda messages: ((m["tool_call_id"], [m["content"]], None) for m in messages),
    ),
    "openai_responses": Format(
        lambda tools: _offered(tools, "parameters"),
        lambda turn: {
            "output": [
                {"type": "function_call", "call_id": s.id, "name": s.name, "arguments": s.text} for s in turn
            ]
        },
        lambda items: ((item["call_id"], read_responses_output(item["output"]), None) for item in items),
    ),
    "anthropic": Format(
        lambda tools: _offered(tools, "input_schema"),
        lambda turn: {
            "content": [{"type": "tool_use", "id": s.id, "name": s.name, "input": s.parsed} for s in turn]
        },
        _anthropic_results,
    ),
    "gemini": Format(
        lambda tools: _offered(
            (f for t in tools for f in t["functionDeclarations"]), "parametersJsonSchema", "parameters"
        ),
        _gemini_response,
        _gemini_results,
    ),
    "bedrock": Format(
        lambda tools: _offered((item["toolSpec"] for item in tools), "inputSchema"),
        _bedrock_response,
        _bedrock_results,
    ),
}
