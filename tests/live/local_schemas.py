"""Puts generated signatures to Ollama and llama-server. The model writes one token at most."""

import json
import os
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from dialects.signatures import Generator
from toolcast import tool
from toolcast_adapters import openai_chat

TOOLS_FOLLOW = "The tools:\n"  # In the chat templates.
GREETING = [{"role": "user", "content": "Hi."}]
GRAMMAR_TROUBLE = ("failed to parse grammar", "conversion was incomplete")


# What the generator does not make, and one of the servers is known to stumble over.
AWKWARD = [
    *(Annotated[str, Field(pattern=text)] for text in ("a+", r"^\d+$", r"^[\w\-]$", r"^\p{L}$", "^é+$")),
    Annotated[str, Field(max_length=5000)],
    Annotated[list[int], Field(max_length=5000)],
    Annotated[int, Field(ge=-(2**63), le=2**64)],
    dict[str, Any],
    datetime,
]


def functions(count):
    """The awkward signatures and then `count` generated ones, each with a name."""
    for hint in AWKWARD:

        def function(value: hint): ...

        yield str(hint), function
    for seed in range(count):
        yield f"seed {seed}", Generator(seed).signature().function


def faults(function, dialect, ollama, llama):
    """What the servers refuse, ignore or drop of one signature's schema."""
    definitions = openai_chat.export([tool(function)], dialect=dialect).definitions
    schema = definitions[0]["function"]["parameters"]
    request = {"messages": GREETING, "tools": definitions}

    status, answer = ollama.post(
        "/api/chat", request | {"model": ollama.model, "stream": False, "_debug_render_only": True}
    )
    if status != 200:
        yield "Ollama refused it", answer
    elif lost := list(_lost(schema, _schema_in(answer["_debug_info"]["rendered_template"]))):
        yield "Ollama's prompt lacks part of it", lost

    status, answer, trouble = _compile(definitions, llama)
    if status != 200:
        yield "llama-server refused it", answer
        return
    if trouble:
        yield "llama-server's grammar failed", trouble
    if lost := list(_lost(schema, _schema_in(llama.post("/apply-template", request)[1]["prompt"]))):
        yield "llama-server's prompt lacks part of it", lost


def sees_grammar_failures(llama):
    """Whether a schema that is known to fail is seen to. Otherwise a clean log would prove nothing."""
    schema = {"type": "object", "properties": {"digits": {"type": "string", "pattern": r"^\d+$"}}}
    return bool(_compile([{"type": "function", "function": {"name": "f", "parameters": schema}}], llama)[2])


def _compile(definitions, llama):
    """The status, the answer, and what the log says against the grammar."""
    request = {"messages": GREETING, "tools": definitions, "max_tokens": 1}
    # Where a template has no tag before a call, only a required call gets a grammar.
    request |= {"tool_choice": "required", "chat_template_kwargs": {"unlisted": True}}
    with llama.log.open("rb") as log:
        log.seek(0, os.SEEK_END)
        status, answer = llama.post("/v1/chat/completions", request)
        logged = log.read().decode(errors="replace")
    return status, answer, [words for words in GRAMMAR_TROUBLE if words in logged]


def _schema_in(prompt):
    function, _ = json.JSONDecoder().raw_decode(prompt.partition(TOOLS_FOLLOW)[2])
    return function["parameters"]


def _lost(sent, shown, path="#", said=""):
    """The paths of what was sent and is not in the prompt. `said` is the description of the union around it."""
    if isinstance(sent, dict) and isinstance(shown, dict):
        said = f"{said} {shown.get('description', '')}"
        for key, value in sent.items():
            if key in shown:
                yield from _lost(value, shown[key], f"{path}/{key}", said if key == "anyOf" else "")
            elif not _goes_without_saying(key, value, said):
                yield f"{path}/{key}"
    elif isinstance(sent, list) and isinstance(shown, list) and len(sent) == len(shown):
        for at, pair in enumerate(zip(sent, shown, strict=True)):
            yield from _lost(*pair, f"{path}/{at}", said)
    elif sent != shown:
        yield path


def _goes_without_saying(key, value, said):
    """A model needs no word on what is absent, and a description may name a mapping's values."""
    if key == "additionalProperties" and value is True:
        return "any JSON values" in said
    if key == "additionalProperties" and value:
        return value.keys() == {"type"} and f"{value['type']} values" in said
    return (key, value) in (("additionalProperties", False), ("required", []))
