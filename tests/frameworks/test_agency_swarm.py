import json

import pytest
from pydantic import field_validator, model_validator

from contract.support import texts
from toolcast import Context, DefinitionError
from toolcast_adapters.testing import play

pytest.importorskip("agency_swarm")
import agency_swarm as swarm
from agency_swarm.context import MasterContext
from agents import RunContextWrapper

from toolcast_adapters import agency_swarm

TOOLS_FILE = '''
from toolcast import Context
from toolcast_adapters import agency_swarm

def greet(ctx: Context[dict], word: str) -> str:
    """Greet the user."""
    return f"{word} {ctx.deps['user']}"

(greet_tool,) = agency_swarm.export([greet])
'''


class Restock(swarm.BaseTool):
    """Add stock."""

    sku: str
    count: int = 1

    class ToolConfig:
        one_call_at_a_time = True

    @field_validator("sku")
    @classmethod
    def upper(cls, sku):
        return sku.upper()

    @model_validator(mode="after")
    def positive(self):  # As in the wild, with no `return self`.
        if self.count < 1:
            raise ValueError("count must be positive")

    def run(self):
        self.context.set("last", self.sku)
        return f"{self.sku} {self.count} {self.context.get('user')} {bool(self.tool_call_id)}"


forgetful = pytest.mark.filterwarnings("ignore:A custom validator is returning")


def test_deps_are_the_user_context_and_a_master_context_is_real():
    def remember(ctx: RunContextWrapper[MasterContext]) -> str:
        ctx.context.set("seen", ctx.context.current_agent_name)
        return type(ctx.context).__name__

    def recall(ctx: Context[dict]) -> str:
        return f"{ctx.deps['user']} {ctx.deps['seen']}"

    run = play("agency_swarm", [remember, recall], [("remember", {}), ("recall", {})], deps={"user": "ann"})
    assert texts(run) == ["MasterContext", "ann scripted"]


@pytest.mark.anyio
async def test_a_module_in_a_tools_folder_is_loaded_and_can_be_tested_by_hand(tmp_path):
    (tmp_path / "greetings.py").write_text(TOOLS_FILE)
    (native,) = swarm.Agent(name="a", instructions="Greet.", tools_folder=str(tmp_path)).tools
    wrapper = RunContextWrapper(MasterContext(thread_manager=None, agents={}, user_context={"user": "ann"}))
    assert (native.name, native.description) == ("greet", "Greet the user.")
    assert await native.on_invoke_tool(wrapper, json.dumps({"word": "hi"})) == "hi ann"


@forgetful
def test_an_adopted_base_tool_keeps_its_validators_context_and_limit():
    adopted, deps = agency_swarm.adopt(Restock), {"user": "ann"}
    assert adopted.invoke_sync({"sku": "a"}, deps=deps).text == "A 1 ann True"
    assert (deps["last"], adopted.max_concurrency) == ("A", 1)
    assert "count must be positive" in adopted.invoke_sync({"sku": "a", "count": 0}).text
    with pytest.raises(DefinitionError, match="BaseTool subclass"):
        agency_swarm.adopt(swarm.BaseTool)


@forgetful
def test_a_base_tool_reaches_claude_through_sdk_tool():
    pytest.importorskip("claude_agent_sdk")
    steps = [("Restock", {"sku": "a", "count": count}) for count in (2, 0)]
    run = play("claude", [agency_swarm.adopt(Restock)], steps, via="sdk_tool", deps={"user": "ann"})
    assert (run.tools["Restock"].description, run.results[0].text) == ("Add stock.", "A 2 ann True")
    assert run.results[1].is_error
