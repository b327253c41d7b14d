"""What `--to` can name, and what each target is sent. No agent framework is imported."""

import importlib
import json
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import click

from toolcast import Host, Tool, Toolset, dialects, tool
from toolcast.cli._errors import Mistake

Json = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Any])


class Sent(NamedTuple):
    """A toolset as one target gets it."""

    tools: Toolset  # In the target's dialect.
    definitions: list[Json]


class Target(NamedTuple):
    send: Callable[..., Sent]
    has_strict: bool = False
    most_tools: int | None = None
    longest_description: int | None = None


def _provider(module: str, **fixed: Any) -> Callable[..., Sent]:
    def send(tools: Toolset, **settings: Any) -> Sent:
        api = importlib.import_module(f"toolcast_adapters.{module}").export(tools, **fixed, **settings)
        return Sent(api.tools, api.definitions)

    return send


def _function_tools(tools: Toolset, **settings: Any) -> Sent:
    """The OpenAI Agents SDK sends the Responses API's functions, and leaves a tool search to the user."""
    spoken, definitions = _provider("openai_responses")(tools, **settings)
    return Sent(spoken, [entry for entry in definitions if "name" in entry])


def neutral(tools: Toolset) -> Sent:
    """For a framework that takes the neutral schema, and adapts it to each model itself."""
    return Sent(
        tools,
        [
            {"name": t.name, "description": t.description, "parameters": t.input_schema}
            for t in tools.values()
        ],
    )


def _claude(tools: Toolset) -> Sent:
    from toolcast_adapters._claude_wire import described
    from toolcast_adapters._shared.mcp_wire import annotations_of

    def define(item: Tool) -> Json:
        description, schema = described(item)
        definition = {"name": item.name, "description": description, "inputSchema": schema}
        return {**definition, "annotations": hints} if (hints := annotations_of(item)) else definition

    spoken = tools.in_dialect(dialects.PORTABLE)
    return Sent(spoken, [*map(define, spoken.values())])


def _mcp(tools: Toolset) -> Sent:
    from mcp import Client

    from toolcast_adapters import mcp

    # There are no deps here, so an `enabled` predicate would hide its tool.
    server = mcp.export([tool(item, enabled=None) for item in tools.values()])

    async def listing() -> list[Json]:
        async with Client(server) as client:
            listed = await client.list_tools()
        return [entry.model_dump(mode="json", by_alias=True, exclude_none=True) for entry in listed.tools]

    return Sent(tools, Host.wait(listing()))


TARGETS = {
    "anthropic": Target(_provider("anthropic"), has_strict=True),
    "bedrock": Target(_provider("bedrock"), has_strict=True),
    "gemini": Target(_provider("gemini"), most_tools=512),
    "gemini-openapi": Target(_provider("gemini", dialect=dialects.GEMINI_OPENAPI), most_tools=512),
    "openai-chat": Target(
        _provider("openai_chat"), has_strict=True, most_tools=128, longest_description=1024
    ),
    "openai-responses": Target(_provider("openai_responses"), has_strict=True),
    "mcp": Target(_mcp),
    "claude": Target(_claude),
    "openai-agents": Target(_function_tools, has_strict=True),
    "agency-swarm": Target(_function_tools, has_strict=True),
    "pydantic-ai": Target(neutral),
    "pydantic-deep": Target(neutral),
    "langchain": Target(neutral),
    "langgraph": Target(neutral),
}


class _Names(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("_", "-")


def target_options(purpose: str) -> Callable[[F], F]:
    """Adds `--to` and `--strict` to a command."""
    to = click.option(
        "--to", type=_Names(TARGETS), metavar="T", help=f"{purpose} One of: {', '.join(TARGETS)}."
    )
    strict = click.option(
        "--strict/--no-strict",
        default=None,
        help="Use T's strict mode, or not. By default, as T's export does.",
    )
    return lambda command: to(strict(command))


def sender(to: str | None, strict: bool | None) -> Callable[[Toolset], Sent]:
    """What turns a toolset into the definitions that these options ask for."""
    if strict is None:
        return TARGETS[to].send if to else neutral
    if to is None or not TARGETS[to].has_strict:
        able = ", ".join(name for name, target in TARGETS.items() if target.has_strict)
        raise Mistake(f"--strict and --no-strict need --to with one of: {able}.")
    return lambda tools: TARGETS[to].send(tools, strict=strict)


def as_json(data: Any) -> str:
    """JSON for people and for version control."""
    return json.dumps(data, indent=2, ensure_ascii=False)
