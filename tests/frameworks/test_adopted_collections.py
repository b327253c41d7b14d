"""`adopt` of many tools at once, and the labels that come along."""

import importlib
from decimal import Decimal

import pytest

from toolcast import DefinitionError, Toolset, tool

NEEDS = {
    "openai_agents": "agents",
    "agency_swarm": "agency_swarm",
    "pydantic_ai": "pydantic_ai",
    "langchain": "langchain",
    "claude": "claude_agent_sdk",
}
LABELS = {"title": "Add up", "tags": {"math"}, "meta": {"team": "core"}, "return_direct": True}


def adapter(name):
    return pytest.importorskip(NEEDS[name]), importlib.import_module(f"toolcast_adapters.{name}")


def add(a: int) -> int:
    """Add one."""
    return a + 1


def native_tool(framework, name):
    sdk, _ = adapter(framework)
    if framework == "claude":

        async def handler(arguments):
            return {"content": [{"type": "text", "text": str(add(**arguments))}]}

        return sdk.SdkMcpTool(name, "Add one.", {"a": int}, handler)
    if framework == "langchain":
        return importlib.import_module("langchain_core.tools").tool(name)(add)
    return (
        sdk.Tool(add, name=name) if framework == "pydantic_ai" else sdk.function_tool(add, name_override=name)
    )


@pytest.mark.parametrize("framework", NEEDS)
def test_a_list_gives_a_toolset_with_names_that_every_target_takes(framework):
    _, module = adapter(framework)
    natives = [native_tool(framework, name) for name in ("math.add", "math_add")]
    for given in (natives, iter(natives), {native.name: native for native in natives}):
        tools = module.adopt(given, name="math")
        assert (type(tools), tools.name, list(tools)) == (Toolset, "math", ["math_add_2", "math_add"])
        assert tools.invoke_sync("math_add_2", {"a": "1"}).text == "2"
    assert len(module.adopt([])) == 0
    with pytest.raises(DefinitionError, match="Two tools are named"):
        module.adopt(natives * 2)
    with pytest.raises(DefinitionError, match=r"(?s)not 7.*not None"):
        module.adopt([7, *natives, None])


@pytest.mark.parametrize("settings", [{}, {"deps": {}}])
@pytest.mark.parametrize("framework", [name for name in NEEDS if name != "claude"])
def test_labels_and_instructions_survive_an_export_and_its_adoption(framework, settings):
    _, module = adapter(framework)
    tools = Toolset([tool(add, **LABELS)], name="math", instructions="Add first.")
    back = module.adopt(module.export(module.adopt(module.export(tools, **settings))))
    assert (back.name, back.instructions) == ("math", "Add first.")
    assert {label: getattr(back["add"], label) for label in LABELS} == LABELS


def test_an_exported_pydantic_ai_toolset_comes_back_with_a_gate_that_opens(pay, paid):
    ai, pydantic_ai = adapter("pydantic_ai")
    seen = []
    native = pydantic_ai.toolset(Toolset([pay], observe=seen.append))
    ai.Agent("test", toolsets=[native]).run_sync("Go.")
    back = pydantic_ai.adopt(native)
    for amount in (1, 2):
        back.invoke_sync("pay", {"amount": amount}, approve=lambda call: call.arguments["amount"] == 2)
    assert (paid, [each.status for each in seen]) == ([2], ["refused", "refused", "ok"])


def test_a_langchain_toolkit_brings_its_tools_and_their_labels():
    _, langchain = adapter("langchain")
    from langchain_core.tools import BaseToolkit, StructuredTool

    metadata = {"title": "Add up", "team": "core", "readOnlyHint": True, "client": object()}

    class Kit(BaseToolkit):
        def get_tools(self):
            return [StructuredTool.from_function(add, return_direct=True, tags=["math"], metadata=metadata)]

    [item] = langchain.adopt(Kit()).values()
    assert ({label: getattr(item, label) for label in LABELS}, item.read_only) == (LABELS, True)
    [again] = langchain.export([item])
    assert (again.return_direct, again.tags, again.metadata) == (
        True,
        ["math"],
        {"title": "Add up", "team": "core"},
    )


def test_a_pydantic_ai_toolset_brings_its_name_instructions_timeout_and_metadata():
    ai, pydantic_ai = adapter("pydantic_ai")
    native = ai.FunctionToolset(
        [add], id="math", instructions="Add first.", timeout=9, metadata={"team": "core"}
    )
    tools = pydantic_ai.adopt(native)
    assert (tools.name, tools.instructions) == ("math", "Add first.")
    assert (tools["add"].timeout, tools["add"].meta) == (9, {"team": "core"})

    again = pydantic_ai.toolset(Toolset([tools, tool(add, name="labelled", **LABELS)]))
    assert ai.Agent("test", toolsets=[again]).run_sync("Go.").all_messages()[0].instructions == "Add first."
    assert again.tools["labelled"].metadata.items() >= {"title": "Add up", "team": "core"}.items()
    assert again.tools["labelled"].metadata["tags"] == ["math"]


def test_what_pydantic_ais_wrappers_do_comes_along():
    ai, pydantic_ai = adapter("pydantic_ai")

    def refund(amount: Decimal) -> str:
        return "refunded"

    money = (
        ai.FunctionToolset([refund])
        .approval_required(lambda ctx, definition, values: values["amount"] > ctx.deps["limit"])
        .filtered(lambda ctx, definition: definition.name == "refund" and ctx.deps["limit"] > 0)
        .prefixed("shop")
    )
    math = ai.FunctionToolset([add]).renamed({"plus": "add"}).defer_loading().with_metadata(team="core")
    tools = pydantic_ai.adopt([ai.CombinedToolset([money, math]), ai.Tool(add)])

    def text(amount, limit):
        return tools.invoke_sync("shop_refund", {"amount": amount}, deps={"limit": limit}).text

    assert list(tools) == ["shop_refund", "plus", "add"]
    assert (tools["plus"].deferred, tools["plus"].meta, tools["add"].deferred) == (
        True,
        {"team": "core"},
        False,
    )
    assert (text("9.5", 10), "needs approval" in text("10.5", 10)) == ("refunded", True)
    assert text("0", 0) != "refunded"


def test_a_pydantic_ai_toolset_whose_guard_would_be_lost_is_refused():
    ai, pydantic_ai = adapter("pydantic_ai")

    class Guarded(ai.FunctionToolset):
        async def call_tool(self, *arguments):
            raise ai.ModelRetry("Not today.")

    async def keeps(ctx, definition):
        return False

    plain = ai.FunctionToolset([add])
    for native in (Guarded([add]), plain.prepared(lambda ctx, definitions: []), plain.filtered(keeps)):
        with pytest.raises(DefinitionError, match="Cannot adopt"):
            pydantic_ai.adopt(native)


def test_a_list_may_mix_langchains_toolkits_and_tools():
    pytest.importorskip("langchain")
    from langchain_core.tools import BaseToolkit, Tool

    from toolcast_adapters import langchain

    class Kit(BaseToolkit):
        def get_tools(self):
            return [Tool("upper", lambda text: text.upper(), "Shout.")]

    tools = langchain.adopt([Kit(), Tool("lower", lambda text: text.lower(), "Whisper.")])
    assert [tools.invoke_sync(name, {"__arg1": "Ab"}).text for name in tools] == ["AB", "ab"]
