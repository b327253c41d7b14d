"""Each provider's `run`, from the model's response to the messages that answer it. No request is sent."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import anthropic as anthropic_sdk
import pydantic
from anthropic.types.beta import BetaMessage
from google.genai import _extra_utils, types
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall

from benchmarks import workloads as work
from benchmarks.rows import OURS, Row, Target
from benchmarks.timing import Plan, Work, race
from benchmarks.workloads import SMALL, Case
from toolcast_adapters import anthropic, bedrock, gemini, openai_chat, openai_responses

_BY_HAND = "a bare loop by hand"
Sides = dict[str, Work]


def plan() -> Plan:
    makers = {
        "anthropic": _anthropic,
        "gemini": _gemini,
        "openai_chat": _chat,
        "openai_responses": _responses,
        "bedrock": _bedrock,
    }
    for provider, make in makers.items():
        for label, case, count in (
            ("one small call", SMALL, 1),
            ("ten small calls", SMALL, 10),
            ("1,000 rows", work.rows(1000), 1),
        ):
            yield f"{provider}: {label}", partial(_run, make=make, case=case, count=count)


async def _run(name: str, make: Callable[[Case, list[str]], Sides], case: Case, count: int) -> Row:
    sides = make(case, [f"call_{number}" for number in range(count)])
    # Three of the SDKs run no tools. A loop with no errors, limits or concurrency is a floor, not a peer.
    target = Target("adds", None) if _BY_HAND in sides else Target("lead", None)
    return await race(name, sides, lambda messages: repr(messages).count(str(case.expected)) == count, target)


def _anthropic(case: Case, ids: list[str]) -> Sides:
    use = {"type": "tool_use", "name": case.fn.__name__, "input": json.loads(case.arguments)}
    reply = BetaMessage.construct(
        role="assistant", stop_reason="tool_use", content=[{**use, "id": i} for i in ids]
    )
    runner: Any = anthropic_sdk.AsyncAnthropic(api_key="unused").beta.messages.tool_runner(
        model="unused", max_tokens=1, messages=[], tools=[anthropic_sdk.beta_async_tool(case.fn)]
    )
    runner._last_message = reply  # Its public method would answer from a cache.
    return {
        OURS: partial(anthropic.export([case.fn]).run, reply),
        "tool_runner": runner._generate_tool_call_response,
    }


def _gemini(case: Case, ids: list[str]) -> Sides:
    name = case.fn.__name__
    parts = [{"function_call": {"id": i, "name": name, "args": json.loads(case.arguments)}} for i in ids]
    reply = types.GenerateContentResponse.model_validate({"candidates": [{"content": {"parts": parts}}]})
    theirs = partial(_extra_utils.get_function_response_parts_async, reply, {name: case.fn})
    return {OURS: partial(gemini.export([case.fn]).run, reply), "automatic function calling": theirs}


def _chat(case: Case, ids: list[str]) -> Sides:
    function = {"name": case.fn.__name__, "arguments": case.arguments}
    calls = [{"id": i, "type": "function", "function": function} for i in ids]
    reply: Any = ChatCompletionMessage.model_validate({"role": "assistant", "tool_calls": calls})
    checked = pydantic.validate_call(case.fn)

    async def by_hand() -> Any:
        return [
            {
                "role": "tool",
                "tool_call_id": call.id,
                "content": await checked(**json.loads(call.function.arguments)),
            }
            for call in reply.tool_calls
        ]

    return {OURS: partial(openai_chat.export([case.fn]).run, reply), _BY_HAND: by_hand}


def _responses(case: Case, ids: list[str]) -> Sides:
    name, checked = case.fn.__name__, pydantic.validate_call(case.fn)
    output = [
        ResponseFunctionToolCall(type="function_call", call_id=i, name=name, arguments=case.arguments)
        for i in ids
    ]

    async def by_hand() -> Any:
        return [
            {
                "type": "function_call_output",
                "call_id": call.call_id,
                "output": await checked(**json.loads(call.arguments)),
            }
            for call in output
        ]

    return {OURS: partial(openai_responses.export([case.fn]).run, output), _BY_HAND: by_hand}


def _bedrock(case: Case, ids: list[str]) -> Sides:
    uses: Any = [{"toolUseId": i, "name": case.fn.__name__, "input": json.loads(case.arguments)} for i in ids]
    reply = {"output": {"message": {"content": [{"toolUse": use} for use in uses]}}, "stopReason": "tool_use"}
    checked = pydantic.validate_call(case.fn)

    async def by_hand() -> Any:
        return [
            {
                "toolResult": {
                    "toolUseId": use["toolUseId"],
                    "content": [{"text": await checked(**use["input"])}],
                }
            }
            for use in uses
        ]

    return {OURS: partial(bedrock.export([case.fn]).run, reply), _BY_HAND: by_hand}
