"""Play scripted calls through each framework's real loop, with no API key, and see what the model was shown.

```python
@pytest.mark.parametrize("target", installed_targets())
def test_lookup(target):
    run = play(target, tools, [("lookup_order", {"order_id": "A17"})], deps=shop)
    assert "shipped" in run.results[0].text
```
"""

import importlib
import importlib.metadata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from toolcast import Approve, Host, OnProgress, Tools, Toolset, dialects
from toolcast_adapters.testing._script import Offered, Run, Script, Shown, Step, Values

__all__ = ["TARGETS", "Offered", "Run", "Shown", "Values", "aplay", "installed_targets", "play"]


class _Target(NamedTuple):
    driver: str
    needs: dict[str, tuple[int, ...]]  # Distributions, and the least release of each.
    dialect: dialects.Dialect | None = None
    variant: dict[str, Any] = {}  # noqa: RUF012


_MCP: dict[str, tuple[int, ...]] = {"mcp": (2,)}
_LANGCHAIN: dict[str, tuple[int, ...]] = {"langchain": (1,), "langgraph": (1,)}
_TARGETS = {
    "claude": _Target("claude", {"claude-agent-sdk": (), **_MCP}, dialects.PORTABLE),
    "mcp": _Target("mcp", _MCP),
    "mcp_legacy": _Target("mcp", _MCP, None, {"legacy": True}),
    "mcp_stdio": _Target("mcp", _MCP, None, {"stdio": True}),
    "mcp_stdio_legacy": _Target("mcp", _MCP, None, {"stdio": True, "legacy": True}),
    "openai_agents": _Target("openai_agents", {"openai-agents": ()}, dialects.OPENAI_STRICT),
    "agency_swarm": _Target("openai_agents", {"agency-swarm": (1,)}, dialects.OPENAI_STRICT, {"swarm": True}),
    "pydantic_ai": _Target("pydantic_ai", {"pydantic-ai-slim": (2,)}),
    "pydantic_deep": _Target("pydantic_ai", {"pydantic-deep": ()}, None, {"deep": True}),
    "langchain": _Target("langchain", _LANGCHAIN),
    "langchain_sync": _Target("langchain", _LANGCHAIN, None, {"sync": True}),
    "langgraph": _Target("langchain", _LANGCHAIN, None, {"node": True}),
    "langgraph_sync": _Target("langchain", _LANGCHAIN, None, {"node": True, "sync": True}),
    "openai_chat": _Target("providers", {}, dialects.OPENAI_STRICT, {"name": "openai_chat"}),
    "openai_responses": _Target("providers", {}, dialects.OPENAI_STRICT, {"name": "openai_responses"}),
    "anthropic": _Target("providers", {}, dialects.PORTABLE, {"name": "anthropic"}),
    "gemini": _Target("providers", {}, dialects.GEMINI, {"name": "gemini"}),
    "bedrock": _Target("providers", {}, dialects.PORTABLE, {"name": "bedrock"}),
}

TARGETS = tuple(_TARGETS)
"""The name of every target that `play` knows."""


def installed_targets() -> list[str]:
    """The targets whose framework is installed here."""
    return [name for name, target in _TARGETS.items() if all(_has(*need) for need in target.needs.items())]


def _has(distribution: str, least: tuple[int, ...]) -> bool:
    try:
        return (int(importlib.metadata.version(distribution).partition(".")[0]),) >= least
    except importlib.metadata.PackageNotFoundError:
        return False


async def aplay(
    target: str,
    tools: Tools,
    steps: Sequence[Step],
    *,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
    user: Callable[[str], bool] | None = None,
    **settings: Any,
) -> Run:
    """Have a scripted model make these calls in a target's real loop, and then end the run. Needs asyncio.

    Args:
        target: One of `TARGETS`.
        tools: A toolset, or a list of tools and functions.
        steps: One for each of the model's turns: `(name, arguments)`, or a list of those to send together.
            Arguments are a dict or JSON text, sent as they are, or `Values`, encoded for the target.
        deps: Given in the framework's own way where it has one, and otherwise to `export`.
        approve: Given to `export`.
        on_progress: Given to `export`.
        user: Answers the framework's own request for approval. It gets the tool's name.
        settings: Further keywords for the target's `export`. For `claude`, `via="server"` or
            `via="sdk_tool"` offers the tools through that function.
    """
    if (found := _TARGETS.get(target.replace("-", "_"))) is None:
        raise ValueError(f"There is no target {target!r}. Choose from: {', '.join(TARGETS)}.")
    toolset = Toolset.of(tools)
    dialect = settings.get("dialect", found.dialect)
    if "strict" in settings:
        strict = (
            dialects.OPENAI_STRICT if found.dialect == dialects.OPENAI_STRICT else dialects.ANTHROPIC_STRICT
        )
        dialect = strict if settings["strict"] else dialects.PORTABLE
    script = Script(
        toolset, steps, dialect, deps, user, {"approve": approve, "on_progress": on_progress, **settings}
    )

    driver = importlib.import_module(f"{__name__}._{found.driver}")
    await driver.drive(script, **found.variant)
    return script.finish()


def play(target: str, tools: Tools, steps: Sequence[Step], **settings: Any) -> Run:
    """`aplay`, from sync code."""
    return Host.wait(aplay(target, tools, steps, **settings))
