import importlib
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "framework", "extra"),
    [
        ("claude", "claude_agent_sdk", "claude"),
        ("openai_agents", "agents", "openai-agents"),
        ("agency_swarm", "agency_swarm", "agency-swarm"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
        ("langchain", "langchain.agents.middleware", "langchain"),
        ("google_adk", "google.adk.models.llm_request", "google-adk"),
        ("agent_framework", "agent_framework", "agent-framework"),
        ("smolagents", "smolagents", "smolagents"),
    ],
)
def test_a_missing_framework_names_its_extra(module, framework, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, framework, None)
    for name in [name for name in sys.modules if name.startswith(f"toolcast_adapters.{module}")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ImportError, match=rf"toolcast\[{extra}\]"):
        importlib.import_module(f"toolcast_adapters.{module}")
