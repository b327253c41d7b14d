"""Each resume here builds the tools and the graph anew, as another process would. Only the checkpoints stay."""

import asyncio
from typing import Annotated

import pytest
from pydantic import AfterValidator

from toolcast import Toolset, tool

pytest.importorskip("langchain")
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send, interrupt

from toolcast_adapters import langchain

THREAD = {"configurable": {"thread_id": "1"}}


class Shop:
    def __init__(self, *, own_tasks=False):
        self.saver, self.own_tasks = InMemorySaver(), own_tasks
        self.paid, self.seen, self.gated, self.rate, self.asks_which = [], [], True, 1, False

    def invoke(self, request):
        @tool(approval=True if self.gated == "always" else lambda call: self.gated)
        def pay(amount: Annotated[int, AfterValidator(lambda n: n * self.rate)]) -> str:
            self.paid.append((amount, interrupt("Which card?")) if self.asks_which else amount)
            return "paid"

        def each_call(state):
            return [Send("tools", [call]) for call in state["messages"][-1].tool_calls]

        tools = Toolset([pay], observe=lambda outcome: self.seen.append(outcome.status))
        graph = StateGraph(MessagesState).add_node("tools", ToolNode(langchain.export(tools)))
        graph.add_conditional_edges(START, each_call if self.own_tasks else lambda state: "tools")
        self.state = graph.compile(checkpointer=self.saver).invoke(request, THREAD)
        return self.state.get("__interrupt__", [])

    def start(self, *amounts, ids="abc"):
        calls = [
            {"name": "pay", "args": {"amount": n}, "id": id} for n, id in zip(amounts, ids, strict=False)
        ]
        return self.invoke({"messages": [AIMessage("", tool_calls=calls)]})

    def answer(self, question, value, by_id=True):
        return self.invoke(Command(resume={question.id: value} if by_id else value))


each_way = pytest.mark.parametrize("by_id", [True, False])


@each_way
@pytest.mark.parametrize(("answer", "paid", "seen"), [("no", [], "refused"), (True, [5], "ok")])
def test_the_answer_counts_though_the_predicate_has_changed_its_mind(answer, paid, seen, by_id):
    shop = Shop()
    [question] = shop.start(5)
    shop.gated = False
    assert shop.answer(question, answer, by_id) == []
    assert (shop.paid, shop.seen) == (paid, [seen])


def test_a_question_stays_open_until_it_has_its_own_answer():
    shop = Shop(own_tasks=True)
    first, second = sorted(shop.start(1, 2), key=lambda question: question.value["call_id"])
    shop.gated = False
    [again] = shop.answer(first, True)
    assert (again.id, again.value, shop.paid) == (second.id, second.value, [1])
    assert (shop.answer(again, False), shop.paid) == ([], [1])


def test_with_two_questions_open_an_answer_must_say_which_it_is_for():
    shop = Shop(own_tasks=True)
    first, _ = shop.start(1, 2)
    with pytest.raises(RuntimeError, match="multiple pending interrupts"):
        shop.answer(first, True, by_id=False)
    assert shop.paid == []


class Model(FakeMessagesListChatModel):
    def bind_tools(self, tools, **settings):
        return self


def subagent(pay, *turns, depth=1, is_async=False, **settings):
    """A function that runs or resumes an agent within other graphs, and gives its open questions' ids by amount."""
    calls = [[{"name": "pay", "args": {"amount": n}, "id": f"c{n}"} for n in turn] for turn in turns]
    responses = [*(AIMessage("", tool_calls=turn) for turn in calls), AIMessage("Done.")]
    graph = create_agent(Model(responses=responses), langchain.export([pay]))
    for saver in [None] * (depth - 1) + [InMemorySaver()]:
        graph = StateGraph(MessagesState).add_node("inner", graph).add_edge(START, "inner").compile(saver)

    def questions(request):
        state = (graph.ainvoke if is_async else graph.invoke)(request, THREAD, **settings)
        state = asyncio.run(state) if is_async else state
        return {each.value["arguments"]["amount"]: each.id for each in state.get("__interrupt__", ())}

    return questions


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
@pytest.mark.parametrize(("depth", "is_async"), [(1, False), (2, True)])
def test_a_resume_without_an_answer_does_not_reuse_the_last_one(durability, depth, is_async, pay, paid):
    questions = subagent(pay, [1], [2], [3], depth=depth, is_async=is_async, durability=durability)
    questions({"messages": [("user", "Go.")]})
    assert list(questions(Command(resume=True))) == [2]
    for no_answer in (None, Command(update={"messages": []})):
        assert (list(questions(no_answer)), paid) == ([2], [1])
    assert (list(questions(Command(resume=True))), paid) == ([3], [1, 2])
    assert (questions(Command(resume=False)), paid) == ({}, [1, 2])


def test_in_an_entrypoint_the_answer_to_another_question_is_no_approval(pay, paid):
    [native] = langchain.export([pay])

    @task
    def call():
        return native.invoke({"type": "tool_call", "name": "pay", "args": {"amount": 1}, "id": "a"}).content

    @entrypoint(checkpointer=InMemorySaver())
    def flow(request):
        interrupt("Shall I start?")
        return call().result()

    for request in ("Go.", Command(resume=True), None):
        assert (len(flow.invoke(request, THREAD)["__interrupt__"]), paid) == (1, [])
    flow.invoke(Command(resume=True), THREAD)
    assert paid == [1]


@pytest.mark.parametrize("durability", ["sync", "exit"])
def test_in_a_subagent_an_earlier_yes_does_not_answer_a_later_question(durability, pay, paid):
    questions = subagent(pay, [1], [2, 3], durability=durability)
    questions({"messages": [("user", "Go.")]})
    ids = questions(Command(resume=True))
    assert (list(questions(Command(resume={ids[2]: False}))), paid) == ([3], [1])
    assert (questions(Command(resume={ids[3]: True})), paid) == ({}, [1, 3])


def test_other_values_than_were_shown_do_not_run():
    shop = Shop()
    [question] = shop.start(5)
    shop.rate = 100
    shop.answer(question, True)
    assert (shop.paid, shop.state["messages"][-1].status) == ([], "error")


@each_way
def test_an_approval_is_not_the_answer_to_the_tools_own_question(by_id):
    shop = Shop()
    shop.asks_which = True
    [question] = shop.start(5)
    shop.gated = False
    [own] = shop.answer(question, True, by_id)
    assert own.value == "Which card?"
    assert (shop.answer(own, "visa", by_id), shop.paid) == ([], [(5, "visa")])


@each_way
def test_the_answer_to_the_tools_own_question_is_no_approval(by_id):
    shop = Shop()
    shop.asks_which, shop.gated = True, False
    [own] = shop.start(5)
    shop.gated = True
    assert (shop.answer(own, True, by_id), shop.paid) == ([], [])
    assert "Call it again" in shop.state["messages"][-1].content


def test_a_batch_that_runs_again_reports_each_call_once():
    shop = Shop()
    shop.gated = "always"
    [question] = shop.start(1, "many", 2)
    shop.answer(question, True)
    assert (shop.paid, sorted(shop.seen)) == ([1], ["invalid", "ok", "refused"])
    assert "amount" in shop.state["messages"][-2].content
    assert "on its own" in shop.state["messages"][-1].content


def test_two_calls_with_one_id_cannot_share_an_answer():
    shop = Shop()
    shop.gated = "always"
    assert (shop.start(1, 900, ids="aa"), shop.paid) == ([], [])
