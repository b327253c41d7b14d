"""Points the shop at a real model. This calls a paid API with the key in your environment.

python examples/real_model.py claude "What did I order in November?"          # ANTHROPIC_API_KEY
python examples/real_model.py openai-agents "Refund 30 euros of order A17."   # OPENAI_API_KEY
python examples/real_model.py openai:gpt-5 "Which teas are under 10 euros?"   # any pydantic-ai model name
"""

import asyncio
import sys

from shop import Shop, tools

from toolcast import Call


def ask(call: Call) -> bool:
    return input(f"Allow {call}? [y/N] ").strip().lower() == "y"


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
    print(asyncio.run(runs[which](prompt) if which in runs else with_pydantic_ai(which, prompt)))
