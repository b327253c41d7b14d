"""Points the shop at a real model.

On your own Ollama, which needs no key. Name any model of yours that can call tools:

    python examples/real_model.py ollama:qwen3 "Which teas are under 10 euros?"    # OLLAMA_HOST, if it is elsewhere

On a paid API, with the key in your environment:

    python examples/real_model.py claude "What did I order in November?"          # ANTHROPIC_API_KEY
    python examples/real_model.py openai-agents "Refund 30 euros of order A17."   # OPENAI_API_KEY
    python examples/real_model.py openai:gpt-5 "Which teas are under 10 euros?"   # any pydantic-ai model name
"""

import asyncio
import json
import os
import sys
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

from shop import Shop, tools

from toolcast import Call

MOST_TURNS = 8


def ask(call: Call) -> bool:
    return input(f"Allow {call}? [y/N] ").strip().lower() == "y"


def ollama_url() -> str:
    """`OLLAMA_HOST` may be a URL, or a host with or without a port."""
    host = os.environ.get("OLLAMA_HOST") or "127.0.0.1"
    if "://" in host:
        return host.rstrip("/")
    return f"http://{host}" if urllib.parse.urlsplit(f"//{host}").port else f"http://{host}:11434"


def complete(request: dict[str, Any]) -> Any:
    url, body = f"{ollama_url()}/v1/chat/completions", json.dumps(request).encode()
    try:
        with urllib.request.urlopen(
            urllib.request.Request(url, body, {"content-type": "application/json"})
        ) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        sys.exit(f"Ollama refused the request: {error.read().decode()}")
    except urllib.error.URLError as error:
        sys.exit(f"No Ollama at {ollama_url()}: {error.reason}. Start it with `ollama serve`.")


def with_ollama(model: str, prompt: str) -> object:
    """A whole agent loop, with no framework and no SDK."""
    from toolcast.dialects import LOCAL
    from toolcast_adapters import openai_chat

    api, shop = openai_chat.export(tools, dialect=LOCAL), Shop()
    messages = [{"role": "system", "content": api.instructions}] if api.instructions else []
    messages.append({"role": "user", "content": prompt})
    for _ in range(MOST_TURNS):
        offered = api.definitions_for(shop)
        reply = complete({"model": model, "messages": messages, "tools": offered, "temperature": 0})
        message = reply["choices"][0]["message"]
        results = api.run_sync(reply, deps=shop, approve=ask)
        if not results:
            return message["content"]
        for call, result in zip(message["tool_calls"], results, strict=True):
            print(f"{call['function']!r}\n  -> {result['content']!r}", file=sys.stderr)
        messages += [message, *results]
    sys.exit(f"The model was still calling tools after {MOST_TURNS} turns.")


async def with_claude(prompt: str) -> object:
    from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

    from toolcast_adapters import claude

    options = claude.export(tools, options=ClaudeAgentOptions(tools=[]), deps=Shop(), approve=ask)
    messages = [message async for message in query(prompt=prompt, options=options)]
    return next(message.result for message in messages if isinstance(message, ResultMessage))


async def with_openai_agents(prompt: str) -> object:
    from agents import Agent, Runner

    from toolcast_adapters import openai_agents

    agent = Agent("shop", tools=[*openai_agents.export(tools, approve=ask)])
    return (
        await Runner.run(agent, prompt, context=Shop(), run_config=openai_agents.run_config())
    ).final_output


async def with_pydantic_ai(model: str, prompt: str) -> object:
    from pydantic_ai import Agent

    from toolcast_adapters import pydantic_ai

    agent = Agent(model, deps_type=Shop, tools=pydantic_ai.export(tools, approve=ask))
    return (await agent.run(prompt, deps=Shop())).output


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    which, prompt = sys.argv[1:]
    runs = {"claude": with_claude, "openai-agents": with_openai_agents}
    if which.startswith("ollama:"):
        print(with_ollama(which.removeprefix("ollama:"), prompt))
    else:
        print(asyncio.run(runs[which](prompt) if which in runs else with_pydantic_ai(which, prompt)))
