"""Every target, for the command's `--to` and for the test kit. This imports no framework.

A new target is its module, its driver in `testing/`, and one line in `TARGETS`:

    "acme": Target(driver="acme", needs={"acme-agents": 1}),
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from toolcast.dialects import ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, OPENAI_STRICT, PORTABLE, Dialect
from toolcast_adapters._shared import definitions, smolagents_inputs
from toolcast_adapters._shared.definitions import Define, plain


@dataclass(frozen=True, kw_only=True)
class Target:
    """What the command and the test kit know of one target.

    Attributes:
        driver: The test kit calls `drive` in `testing/_<driver>.py`. With None, only the command has the target.
        driver_options: Keywords for `drive`.
        variants: More ways to run the target in the test kit: for each name, more keywords for `drive`.
        needs: The distributions that the driver needs, each with its lowest major version.
        dialect: The dialect that its `export` uses by default. None is the neutral schema.
        strict_dialect: The dialect for `strict=True`, if its `export` takes that. `strict=False` is `PORTABLE`.
        definitions: Makes the JSON that `toolcast export --to` prints.
        most_tools: How many tools one request may hold.
        longest_description: How many characters a tool's description may have.
    """

    driver: str | None
    driver_options: Mapping[str, Any] = field(default_factory=dict)
    variants: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    needs: Mapping[str, int] = field(default_factory=dict)
    dialect: Dialect | None = None
    strict_dialect: Dialect | None = None
    definitions: Define = plain
    most_tools: int | None = None
    longest_description: int | None = None

    def dialect_for(self, strict: bool | None) -> Dialect | None:
        """The dialect for this value of `strict=`, or the default one for None."""
        if strict is None:
            return self.dialect
        return (self.strict_dialect or ANTHROPIC_STRICT) if strict else PORTABLE


def _provider(name: str, dialect: Dialect, strict_dialect: Dialect | None, **limits: Any) -> Target:
    return Target(
        driver="providers",
        driver_options={"name": name},
        dialect=dialect,
        strict_dialect=strict_dialect,
        definitions=definitions.provider(name, has_strict=strict_dialect is not None),
        **limits,
    )


_LANGCHAIN = {"langchain": 1, "langgraph": 1}
_FUNCTION_TOOLS: dict[str, Any] = {
    "driver": "openai_agents",
    "dialect": OPENAI_STRICT,
    "strict_dialect": OPENAI_STRICT,
    "definitions": definitions.function_tools,
}

TARGETS: dict[str, Target] = {
    "claude": Target(
        driver="claude",
        needs={"claude-agent-sdk": 0, "mcp": 2},
        dialect=PORTABLE,
        definitions=definitions.claude,
    ),
    "mcp": Target(
        driver="mcp",
        needs={"mcp": 2},
        definitions=definitions.mcp,
        variants={
            "mcp_legacy": {"legacy": True},
            "mcp_stdio": {"stdio": True},
            "mcp_stdio_legacy": {"stdio": True, "legacy": True},
        },
    ),
    "fastmcp": Target(driver="fastmcp", needs={"fastmcp": 4}, definitions=definitions.mcp),
    "openai_agents": Target(needs={"openai-agents": 0}, **_FUNCTION_TOOLS),
    "agency_swarm": Target(needs={"agency-swarm": 1}, driver_options={"swarm": True}, **_FUNCTION_TOOLS),
    "pydantic_ai": Target(driver="pydantic_ai", needs={"pydantic-ai-slim": 2}),
    "pydantic_deep": Target(driver="pydantic_ai", needs={"pydantic-deep": 0}, driver_options={"deep": True}),
    "langchain": Target(driver="langchain", needs=_LANGCHAIN, variants={"langchain_sync": {"sync": True}}),
    "langgraph": Target(
        driver="langchain",
        needs=_LANGCHAIN,
        driver_options={"node": True},
        variants={"langgraph_sync": {"sync": True}},
    ),
    "google_adk": Target(driver="google_adk", needs={"google-adk": 2}),
    "strands": Target(driver="strands", needs={"strands-agents": 1}, definitions=definitions.strands),
    "llama_index": Target(driver="llama_index", needs={"llama-index-core": 0}),
    "agent_framework": Target(driver="agent_framework", needs={"agent-framework-core": 1}),
    "smolagents": Target(
        driver="smolagents",
        needs={"smolagents": 1},
        dialect=smolagents_inputs.DIALECT,
        definitions=definitions.smolagents,
    ),
    "openai_chat": _provider(
        "openai_chat", OPENAI_STRICT, OPENAI_STRICT, most_tools=128, longest_description=1024
    ),
    "openai_responses": _provider("openai_responses", OPENAI_STRICT, OPENAI_STRICT),
    "anthropic": _provider("anthropic", PORTABLE, ANTHROPIC_STRICT),
    "gemini": _provider("gemini", GEMINI, None, most_tools=512),
    "gemini_openapi": Target(
        driver=None,
        dialect=GEMINI_OPENAPI,
        definitions=definitions.provider("gemini", has_strict=False),
        most_tools=512,
    ),
    "bedrock": _provider("bedrock", PORTABLE, ANTHROPIC_STRICT),
}
