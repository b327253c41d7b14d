"""Does a local server take our schema and our result, and does its model's call arrive as the right values?"""

import asyncio
import functools
from dataclasses import dataclass
from datetime import date
from typing import Annotated

from pydantic import Field

from live.conversations import CONVERSATIONS
from toolcast import Injected
from toolcast.dialects import LOCAL

PROMPT = "Book parcel P42 for 2031-05-04, to the street Storgata in the city Oslo."
MOST_REQUESTS = 4
MOST_TOKENS = 100
# Ollama takes a temperature of 1 where a request has none.
SAMPLING = {"temperature": 0, "max_tokens": MOST_TOKENS}


@dataclass
class Address:
    street: str
    city: str


# Left as it is, this schema loses `Address` in Ollama, and turns off llama-server's grammar with `\d`.
def book_delivery(
    booked: Injected[list], parcel: Annotated[str, Field(pattern=r"^P\d+$")], day: date, to: Address
) -> str:
    """Book the delivery of a parcel."""
    booked.append((parcel, day, to))
    return "The delivery is booked. Tell the user so."


EXPECTED = ("P42", date(2031, 5, 4), Address("Storgata", "Oslo"))


def in_own_loop(provider, server, deps):
    base_url = server.url if provider == "anthropic" else f"{server.url}/v1"
    conversation = CONVERSATIONS[provider](server.model, PROMPT, base_url, MOST_TOKENS, SAMPLING)
    return conversation.run([book_delivery], deps, MOST_REQUESTS, dialect=LOCAL)


def in_openai_agents(server, deps):
    import agents

    from toolcast_adapters import openai_agents

    agents.set_tracing_disabled(True)

    async def run(client):
        agent = agents.Agent(
            "courier",
            model=agents.OpenAIChatCompletionsModel(server.model, client),
            model_settings=agents.ModelSettings(**SAMPLING),
            tools=[*openai_agents.export([book_delivery], dialect=LOCAL)],
        )
        config = openai_agents.run_config()
        await agents.Runner.run(agent, PROMPT, context=deps, max_turns=MOST_REQUESTS, run_config=config)

    _with_client(server, run)


def in_pydantic_ai(server, deps):
    from pydantic_ai import Agent, UsageLimits
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.ollama import OllamaProvider

    from toolcast_adapters import pydantic_ai

    async def run(client):
        agent = Agent(
            OpenAIChatModel(server.model, provider=OllamaProvider(openai_client=client)),
            model_settings=SAMPLING,
            tools=pydantic_ai.export([book_delivery], dialect=LOCAL),
        )
        await agent.run(PROMPT, deps=deps, usage_limits=UsageLimits(request_limit=MOST_REQUESTS))

    _with_client(server, run)


def _with_client(server, run):
    from openai import AsyncOpenAI

    async def main():
        async with AsyncOpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client:
            await run(client)

    asyncio.run(main())


ROUTES = {
    "Chat Completions": functools.partial(in_own_loop, "openai_chat"),
    "Responses": functools.partial(in_own_loop, "openai_responses"),
    "Messages": functools.partial(in_own_loop, "anthropic"),
    "OpenAI Agents": in_openai_agents,
    "pydantic-ai": in_pydantic_ai,
}


def fault_in(route, server):
    """What went wrong in one loop, or None."""
    booked = []
    try:
        ROUTES[route](server, {"booked": booked})
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None if booked == [EXPECTED] else f"the tool got {booked}"
