"""The JSON in which each kind of target lists its tools, made without importing any framework."""

import importlib
from collections.abc import Callable
from typing import Any

from toolcast import Tool, Toolset
from toolcast.dialects import Dialect
from toolcast_adapters._shared.claude_wire import described
from toolcast_adapters._shared.mcp_definitions import definition_of
from toolcast_adapters._shared.mcp_wire import annotations_of
from toolcast_adapters._shared.smolagents_inputs import inputs_of, python_name
from toolcast_adapters._shared.strands_spec import spec_as_sent

Json = dict[str, Any]
Define = Callable[[Toolset, Dialect | None], list[Json]]
"""Takes the toolset as the user wrote it, and the dialect that the target gets it in."""


def in_dialect(tools: Toolset, dialect: Dialect | None) -> Toolset:
    return tools.in_dialect(dialect) if dialect else tools


def plain(tools: Toolset, dialect: Dialect | None) -> list[Json]:
    """For a framework that takes a name, a description and a schema, and writes each model's JSON itself."""
    return [
        {"name": item.name, "description": item.description, "parameters": item.input_schema}
        for item in in_dialect(tools, dialect).values()
    ]


def provider(module: str, *, has_strict: bool = True) -> Define:
    """The `definitions` of a provider module."""

    def define(tools: Toolset, dialect: Dialect | None) -> list[Json]:
        settings = {"strict": bool(dialect and dialect.strict)} if has_strict else {"dialect": dialect}
        return list(
            importlib.import_module(f"toolcast_adapters.{module}").export(tools, **settings).definitions
        )

    return define


def function_tools(tools: Toolset, dialect: Dialect | None) -> list[Json]:
    """The OpenAI Agents SDK sends the Responses API's functions, and leaves a tool search to the user."""
    return [entry for entry in provider("openai_responses")(tools, dialect) if "name" in entry]


def claude(tools: Toolset, dialect: Dialect | None) -> list[Json]:
    def define(item: Tool) -> Json:
        description, schema = described(item)
        definition = {"name": item.name, "description": description, "inputSchema": schema}
        return {**definition, "annotations": hints} if (hints := annotations_of(item)) else definition

    return [*map(define, in_dialect(tools, dialect).values())]


def mcp(tools: Toolset, dialect: Dialect | None) -> list[Json]:
    return [*map(definition_of, tools.values())]


def smolagents(tools: Toolset, dialect: Dialect | None) -> list[Json]:
    def define(item: Tool) -> Json:
        inputs = inputs_of(item.input_schema)
        required = [name for name, node in inputs.items() if not node.get("nullable")]
        parameters = {"type": "object", "properties": inputs, "required": required}
        return {"name": python_name(item.name), "description": item.description, "parameters": parameters}

    return [*map(define, in_dialect(tools, dialect).values())]


def strands(tools: Toolset, dialect: Dialect | None) -> list[Json]:
    return [*map(spec_as_sent, in_dialect(tools, dialect).values())]
