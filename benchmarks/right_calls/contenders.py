"""Each contender's own loop, with its own schema and its own error text, on the same function."""

import contextlib
from collections.abc import Callable
from typing import Any

import agents
import openai
import pydantic_ai
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.ollama import OllamaProvider

from toolcast.dialects import LOCAL
from toolcast_adapters import openai_chat

Function = Callable[..., Any]
agents.set_tracing_disabled(True)


async def with_toolcast(function: Function, prompt: str, client: openai.AsyncOpenAI, model: str) -> None:
    api = openai_chat.export([function], dialect=LOCAL)
    messages: list[Any] = [{"role": "user", "content": prompt}]
    with contextlib.suppress(openai.BadRequestError):
        while True:
            reply = await client.chat.completions.create(
                model=model, messages=messages, tools=api.definitions
            )
            if not (results := await api.run(reply)):
                return
            messages += [reply.choices[0].message, *results]


async def with_pydantic_ai(function: Function, prompt: str, client: openai.AsyncOpenAI, model: str) -> None:
    agent = pydantic_ai.Agent(OpenAIChatModel(model, provider=OllamaProvider(openai_client=client)))
    agent.tool_plain(function)
    with contextlib.suppress(pydantic_ai.UnexpectedModelBehavior, pydantic_ai.ModelHTTPError):
        await agent.run(prompt)


async def with_openai_agents(function: Function, prompt: str, client: openai.AsyncOpenAI, model: str) -> None:
    try:
        decorated = agents.function_tool(function)
    except agents.UserError:  # Strict mode has no mappings, and the error says to turn it off.
        decorated = agents.function_tool(function, strict_mode=False)
    agent = agents.Agent("agent", tools=[decorated], model=agents.OpenAIChatCompletionsModel(model, client))
    config = agents.RunConfig(tool_not_found_behavior="return_error_to_model")
    with contextlib.suppress(agents.ModelBehaviorError, openai.BadRequestError):
        await agents.Runner.run(agent, prompt, run_config=config)


CONTENDERS = {
    "toolcast": with_toolcast,
    "pydantic-ai": with_pydantic_ai,
    "openai-agents": with_openai_agents,
}
