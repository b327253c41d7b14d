"""Observers see each attempt once, also where the framework answers it without entering our tool."""

import pytest

from toolcast import Toolset, tool
from toolcast_adapters.testing import installed_targets, play

FRAMEWORKS = (
    "google_adk",
    "agent_framework",
    "strands",
    "llama_index",
    "claude",
    "openai_agents",
    "agency_swarm",
    "pydantic_",
    "langchain",
    "langgraph",
)
each_target = pytest.mark.parametrize("target", [t for t in installed_targets() if t.startswith(FRAMEWORKS)])


@each_target
def test_each_attempt_is_seen_once(target, pay):
    seen, answers = [], iter([False, True])
    hidden = tool(pay, name="hidden", approval=False, enabled=lambda deps: False)
    tools = Toolset([pay, hidden], observe=seen.append)
    steps = [("pay", {"amount": amount}) for amount in (1, "x", 2)]
    steps[1:1] = [("pya", {}), ("hidden", {"amount": 1})]
    play(target, tools, steps, user=lambda name: next(answers))

    assert [(each.name, each.status, each.context.call_id) for each in seen] == [
        ("pay", "refused", "call_0_0"),
        ("pya", "unknown", "call_1_0"),
        ("hidden", "disabled", "call_2_0"),
        ("pay", "invalid", "call_3_0"),
        ("pay", "ok", "call_4_0"),
    ]
    assert seen[0].call.arguments == {"amount": 1}


@each_target
def test_calls_beside_a_pause_are_seen_once(target, pay):
    seen = []
    tools = Toolset([pay, tool(pay, name="free", approval=False)], observe=seen.append)
    play(
        target,
        tools,
        [[("pya", {}), ("pay", {"amount": 1}), ("free", {"amount": 2})]],
        user=lambda name: False,
    )
    assert sorted(each.status for each in seen) == ["ok", "refused", "unknown"]


@each_target
def test_preprocess_comes_before_any_check(target, pay, paid):
    tools = Toolset([pay], preprocess=lambda name, arguments: {"amount": arguments["sum"]})
    play(target, tools, [("pay", {"sum": 5})], user=lambda name: True)
    assert paid == [5]
