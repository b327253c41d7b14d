"""What only LlamaIndex has: waiters, saved contexts, the store, and tool specs."""

import asyncio
import copy
import json
import threading

import pytest

pytest.importorskip("llama_index.core")

from llama_index.core import Document
from llama_index.core.agent.workflow import AgentWorkflow, ToolCallResult
from llama_index.core.base.llms.types import ImageBlock, TextBlock
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.query_engine import CustomQueryEngine
from llama_index.core.tools import FunctionTool, QueryEngineTool, ToolOutput
from llama_index.core.tools.calling import call_tool
from llama_index.core.tools.tool_spec.base import BaseToolSpec
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

from contract.support import png
from toolcast import DefinitionError, Injected, Toolset, tool
from toolcast_adapters import llama_index
from toolcast_adapters.testing import play
from toolcast_adapters.testing._llama_index import scripted_agent
from toolcast_adapters.testing._script import Script

pytestmark = pytest.mark.anyio


def agent_for(tools, *steps, **settings):
    script = Script(Toolset([]), steps, None, None, None, {})
    return scripted_agent(script, llama_index.export(tools, **settings))


def texts(agent):
    return [shown.text for shown in agent.llm.script.finish().results]


class Run:
    def __init__(self, agent, **settings):
        self.handler = agent.run(**settings or {"user_msg": "Go."})
        self.events = self.handler.stream_events()

    async def take(self, count, kind=InputRequiredEvent):
        found = []
        async with asyncio.timeout(60):
            while len(found) < count:
                if isinstance(event := await anext(self.events), kind):
                    found.append(event)
        return found

    def answer(self, question, response):
        self.handler.ctx.send_event(HumanResponseEvent(**question.to_dict(), response=response))

    async def end(self):
        async with asyncio.timeout(60):
            return await self.handler

    async def save(self):
        saved = json.dumps(self.handler.ctx.to_dict())
        await self.handler.cancel_run()
        return saved


async def restore(agent, saved):
    run = Run(agent, ctx=Context.from_dict(agent, json.loads(saved)))
    await run.handler.ctx.store.set(
        "memory", ChatMemoryBuffer.from_defaults()
    )  # LlamaIndex does not save it.
    return run


@pytest.mark.parametrize("one_id", [False, True])
async def test_one_yes_approves_one_of_two_equal_calls(pay, paid, one_id):
    agent = agent_for([pay], [("pay", {"amount": "5"})] * 2)
    if one_id:
        agent.llm.script.turns[0][1] = agent.llm.script.turns[0][0]
    run = Run(agent)
    first, second = await run.take(2)
    assert (first.tool, first.arguments, first.prefix) == ("pay", {"amount": 5}, 'Run pay({"amount":5})? ')
    run.handler.ctx.send_event(HumanResponseEvent(response="yes"))  # It is about neither.
    run.answer(first, "yes")
    await run.take(1, ToolCallResult)
    run.answer(second, "no")
    await run.end()
    assert paid == [5]


@pytest.mark.parametrize("replies", [("yes", "yes"), ("no", "yes"), ("no", *["yes"] * 9), ("yes",) * 30])
async def test_a_second_answer_changes_nothing(pay, paid, replies):
    agent = agent_for([pay], [("pay", {"amount": 1}), ("pay", {"amount": 2})])
    run = Run(agent)
    first, second = sorted(await run.take(2), key=lambda event: event.call_id)
    for reply in replies:
        run.answer(first, reply)
    run.answer(second, "yes")
    await run.end()
    assert sorted(paid) == [1] * (replies[0] == "yes") + [2]
    assert texts(agent)[1] == "paid 2"


@pytest.mark.parametrize("calls", [1, 2, 7])
async def test_a_saved_context_has_no_deps_and_each_answer_runs_its_own_call_once(calls):
    paid, deps = [], {"key": "hunter2", "lock": threading.Lock()}

    @tool(approval=True)
    def pay(amount: int, key: Injected[str]) -> str:
        paid.append((amount, key))
        return "paid"

    turn = [("pay", {"amount": amount}) for amount in range(calls)]
    with llama_index.using_deps(deps):
        run = Run(agent_for([pay], turn))
        questions = await run.take(calls)
        saved = await run.save()
        for _ in range(2):
            run = await restore(agent_for([pay], turn), saved)
            for question in questions:
                run.answer(question, "no" if question.arguments["amount"] % 2 else "yes")
            await run.end()
    assert sorted(paid) == [(amount, "hunter2") for amount in range(0, calls, 2)]
    assert "hunter2" not in saved + json.dumps(run.handler.ctx.to_dict())


async def test_an_answer_from_an_earlier_run_of_a_context_approves_nothing(pay, paid):
    context, earlier = Context(agent_for([pay])), []
    for reply in ("yes", "no"):
        run = Run(agent_for([pay], ("pay", {"amount": 5})), user_msg="Go.", ctx=context)
        [question] = await run.take(1)
        for each in earlier:
            run.answer(each, "yes")
        run.answer(question, reply)
        earlier.append(question)
        await run.end()
    assert paid == [5]


async def test_an_approved_tool_may_ask_a_question_of_its_own():
    @tool(approval=True)
    async def paint(ctx: Context) -> str:
        question = InputRequiredEvent(about="colour")
        reply = await ctx.wait_for_event(HumanResponseEvent, question, requirements={"about": "colour"})
        return reply.response

    run = Run(agent := agent_for([paint], ("paint", {})))
    for reply in ("yes", "red"):
        run.answer(*await run.take(1), reply)
    await run.end()
    assert texts(agent) == ["red"]


async def test_approval_works_in_a_workflow_of_agents(pay, paid):
    run = Run(AgentWorkflow([agent_for([pay], ("pay", {"amount": 5}))]))
    run.answer(*await run.take(1), "yes")
    await run.end()
    assert paid == [5]


async def count(ctx: Context) -> str:
    await ctx.store.set("state.count", await ctx.store.get("state.count", 0) + 1)
    return f"{await ctx.store.get('deps.user')} {await ctx.store.get('state.count')}"


@pytest.mark.parametrize(("settings", "user"), [({}, "store"), ({"deps": {"user": "export"}}, "export")])
async def test_the_export_wins_over_the_store_and_the_store_over_using_deps(settings, user):
    agent = agent_for([count], ("count", {}), ("count", {}), **settings)
    context = Context(agent)
    await context.store.set("deps", {"user": "store"})
    with llama_index.using_deps({"user": "around"}):
        await agent.run(user_msg="Go.", ctx=context)
    assert texts(agent) == [f"{user} 1", f"{user} 2"]
    assert (await context.store.get("deps"), await context.store.get("state.count")) == ({"user": "store"}, 2)


def test_elsewhere_the_store_is_the_deps():
    for item in (count, llama_index.adopt(FunctionTool.from_defaults(async_fn=count))):
        deps = {"user": "ann"}
        run = play("anthropic", [item], [("count", {})] * 2, deps=deps)
        assert ([shown.text for shown in run.results], deps["state"]) == (["ann 1", "ann 2"], {"count": 2})


async def test_return_direct_ends_the_run_only_on_success(pay):
    tools = [tool(pay, approval=False, return_direct=True), tool(pay, name="free", approval=False)]
    agent = agent_for(tools, [("pay", {"amount": "x"}), ("free", {"amount": 1})], ("pay", {"amount": 5}))
    assert str(await agent.run(user_msg="Go.")) == "paid 5"
    assert [send.name for send in agent.llm.script.next_turn()] == ["pay"]
    assert agent.tools[0].metadata.return_direct


def test_outside_an_agent_the_schema_is_whole_and_the_gate_holds(pay, paid):
    gated, free = copy.deepcopy(llama_index.export([pay, tool(pay, name="free", approval=False)]))
    assert gated.metadata.to_openai_tool()["function"]["parameters"] == pay.input_schema
    assert gated.metadata.fn_schema.model_json_schema() == pay.input_schema
    assert call_tool(gated, {"amount": 1}).is_error
    assert call_tool(free, {"amount": 1, free.ctx_param_name: {}}).is_error
    assert (call_tool(free, {"amount": "2"}).content, free.fn(amount=3), paid) == ("paid 2", "paid 3", [2, 3])
    assert llama_index.adopt(gated).invoke_sync({"amount": 4}).is_error
    with pytest.raises(DefinitionError, match="handoff"):
        llama_index.export([tool(pay, name="handoff")])


@pytest.mark.parametrize("target", ["llama_index", "anthropic"])
def test_its_result_types_are_read(target):
    def give(at: int):
        return [
            [TextBlock(text="Look."), ImageBlock(image=png(2))],
            ToolOutput("give", content="No.", raw_input={}, raw_output="hunter2", is_error=True),
            [Document(text="One.", metadata={"key": "hunter2"}), Document(text="Two.")],
        ][at]

    run = play(target, [give], [("give", {"at": at}) for at in range(3)])
    assert [shown.text for shown in run.results] == ["Look.", "No.", "One.\nTwo."]
    assert run.results[0].media[0].data == png(2)
    assert run.results[1].is_error is (True if target == "anthropic" else None)


def test_a_url_in_a_block_is_not_fetched():
    def link():
        return ImageBlock(url="http://127.0.0.1:9/a.png")

    assert tool(link).invoke_sync({}).text == "[image: http://127.0.0.1:9/a.png]"


@pytest.mark.parametrize("target", ["llama_index", "anthropic"])
def test_adopting_a_spec_a_query_engine_and_a_tool_with_pinned_arguments(target):
    class Shop(BaseToolSpec):
        spec_functions = ("stock", "crash")

        def stock(self, sku: str) -> dict:
            """Count an item.

            It may be slow.
            """
            return {"sku": sku, "left": None}

        async def crash(self):
            raise RuntimeError("hunter2")

    class Echo(CustomQueryEngine):
        def custom_query(self, query_str):
            return f"About {query_str}."

    def whoami(user: str) -> str:
        return user

    pinned = FunctionTool.from_defaults(whoami, partial_params={"user": "ann"})
    tools = llama_index.adopt([Shop(), QueryEngineTool.from_defaults(Echo(), name="ask docs"), pinned])
    good = [("stock", {"sku": "A"}), ("ask_docs", {"input": "tea"}), ("whoami", {})]
    run = play(target, tools, [*good, ("whoami", {"user": "root"}), ("stock", {}), ("crash", {})])

    shown = [each.text for each in run.results]
    assert run.tools["stock"].description == "Count an item.\n\nIt may be slow."
    assert shown[:3] == ['{"sku":"A","left":null}', "About tea.", "ann"]
    assert all("did not run" in text for text in shown[3:5])
    assert "internal error" in shown[5]
    with pytest.raises(DefinitionError, match="adopt"):
        Toolset([pinned])
    with pytest.raises(DefinitionError, match="use tool"):
        llama_index.adopt(whoami)
