import uuid
from typing import Annotated, Any

import pytest
from pydantic import BaseModel, Field, SecretStr

from contract.support import texts
from toolcast import Context, DefinitionError, per_call, tool
from toolcast.dialects import PORTABLE
from toolcast_adapters.testing import Values, play

pytest.importorskip("langchain")
from langchain_core import tools as lc
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, InjectedStore, ToolNode, ToolRuntime
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt

from toolcast_adapters import langchain

THREAD = {"configurable": {"thread_id": "1"}}


class State(MessagesState):
    topic: str


def graph(node, **settings):
    return StateGraph(State).add_node("tools", node).add_edge(START, "tools").compile(**settings)


def calling(*calls):
    made = [{"name": name, "args": args, "id": f"c{at}"} for at, (name, args) in enumerate(calls)]
    return {"messages": [AIMessage("", tool_calls=made)], "topic": "tea"}


def shown(state):
    return [message.content for message in state["messages"][1:]]


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(ran):
    def note() -> str:
        ran.append("note")
        return "noted"

    def pay(amount: int) -> str:
        """Pay."""
        ran.append(amount)
        return "paid"

    gated = [tool(pay, name=name, approval=True) for name in ("pay", "wire", "gift")]
    return [note, *gated, tool(pay, name="tip", approval=lambda call: call.arguments["amount"] > 5)]


@pytest.mark.parametrize("target", ["langchain", "langchain_sync"])
def test_in_create_agent_each_parallel_call_gets_its_own_answer(target, tools, ran):
    turn = [("pay", {"amount": 1}), ("note", {}), ("wire", {"amount": 2}), ("gift", {"amount": 3})]
    run = play(target, tools, [turn], user=lambda name: name != "wire")
    assert sorted(map(str, ran)) == ["1", "3", "note"]
    assert [shown.is_error for shown in run.results] == [False, False, True, False]


@pytest.mark.parametrize("target", ["langgraph", "langgraph_sync"])
@pytest.mark.parametrize(
    ("others", "runs"),
    [
        ([], [1]),
        ([("wire", {"amount": 2}), ("gift", {"amount": 3})], [1]),
        ([("note", {})], ["note"]),
        ([("tip", {"amount": 2})], [2]),
    ],
)
def test_a_plain_tool_node_pauses_only_if_nothing_would_run_twice(target, others, runs, tools, ran):
    play(target, tools, [[("pay", {"amount": 1}), *others]], user=lambda name: True)
    assert ran == runs


@pytest.mark.parametrize(
    ("answer", "runs"), [(True, [5]), (False, []), ("no", []), ({"approved": False}, [])]
)
def test_the_interrupt_shows_the_call_and_only_true_approves(answer, runs, tools, ran):
    app = graph(ToolNode(langchain.export(tools)), checkpointer=InMemorySaver())
    (request,) = app.invoke(calling(("pay", {"amount": "5"})), THREAD)["__interrupt__"]
    assert request.value == {"tool": "pay", "call_id": "c0", "arguments": {"amount": 5}}
    assert len(shown(app.invoke(Command(resume={request.id: answer}), THREAD))) == 1
    assert ran == runs


def test_the_interrupt_shows_all_that_was_sent_and_no_value_that_will_not_run():
    class Payment(BaseModel):
        to: str = Field(exclude=True)
        pin: SecretStr
        currency: str = "EUR"
        key: uuid.UUID = Field(default_factory=uuid.uuid4)

    @tool(approval=True)
    def pay(payment: Payment) -> None: ...

    app = graph(ToolNode(langchain.export([pay])), checkpointer=InMemorySaver())
    (request,) = app.invoke(calling(("pay", {"payment": {"to": "eve", "pin": "1234"}})), THREAD)[
        "__interrupt__"
    ]
    payment = request.value["arguments"]["payment"]
    assert "1234" not in payment.pop("pin")
    assert payment == {"to": "eve", "currency": "EUR"}


def test_a_thread_id_without_a_checkpointer_is_no_way_to_ask(tools):
    state = graph(ToolNode(langchain.export(tools))).invoke(calling(("pay", {"amount": 5})), THREAD)
    assert "no way to ask" in shown(state)[0]


def test_in_the_users_own_node_deps_arrive_and_the_gate_holds(tools, ran):
    def who(ctx: Context[dict]) -> str:
        return ctx.deps["user"]

    natives = {native.name: native for native in langchain.export([who, *tools])}

    def node(state):
        return {"messages": [natives[c["name"]].invoke(c) for c in state["messages"][-1].tool_calls]}

    app = graph(node, checkpointer=InMemorySaver())
    state = app.invoke(calling(("who", {}), ("pay", {"amount": 5})), THREAD, context={"user": "ann"})
    assert (shown(state)[0], "no way to ask" in shown(state)[1], ran) == ("ann", True, [])


@pytest.mark.anyio
async def test_outside_a_graph_a_tool_is_an_ordinary_runnable(tools):
    note, pay, *_ = langchain.export(tools)
    assert note.invoke({}) == await note.ainvoke({}) == "noted"
    message = await pay.ainvoke({"type": "tool_call", "name": "pay", "id": "c", "args": {"amount": 1}})
    assert (message.status, message.tool_call_id) == ("error", "c")


def injected(
    word: str,
    runtime: ToolRuntime,
    user: Annotated[str, lc.InjectedToolArg],
    state: Annotated[dict, InjectedState],
    topic: Annotated[str, InjectedState("topic")],
    store: Annotated[Any, InjectedStore()],
    call_id: Annotated[str, lc.InjectedToolCallId],
    tone: Annotated[str, lc.InjectedToolArg] = "calm",
) -> str:
    """Take every kind of injection."""
    of_graph = f"{len(state['messages'])} {topic} {type(store).__name__}"
    return f"{word} {runtime.context['user']} {user} {of_graph} {call_id} {tone}"


@pytest.mark.filterwarnings("error:Pydantic serializer")  # That warning would print the deps.
@pytest.mark.parametrize(
    "item", [tool(injected), langchain.adopt(lc.tool(injected))], ids=["function", "adopted"]
)
def test_injected_parameters_are_hidden_and_filled(item):
    app = graph(ToolNode(langchain.export([item])), store=InMemoryStore())
    calls = calling(("injected", {"word": "hi"}), ("injected", {"word": "hi", "user": "eve"}))
    filled, forged = shown(app.invoke(calls, context={"user": "ann"}))
    assert list(item.input_schema["properties"]) == ["word"]
    assert (filled, "did not run" in forged) == ("hi ann ann 1 tea InMemoryStore c0 calm", True)


def test_a_tools_own_interrupt_and_command_pass_through():
    def choose(runtime: ToolRuntime):
        done = ToolMessage("chosen", tool_call_id=runtime.tool_call_id)
        return Command(update={"topic": interrupt("Which?"), "messages": [done]})

    app = graph(ToolNode(langchain.export([choose])), checkpointer=InMemorySaver())
    assert app.invoke(calling(("choose", {})), THREAD)["__interrupt__"][0].value == "Which?"
    state = app.invoke(Command(resume="coffee"), THREAD)
    assert (state["topic"], shown(state)) == ("coffee", ["chosen"])


def test_a_dialect_gives_its_schema_and_reads_it():
    def cut(größe: int) -> int:
        return größe

    run = play("langchain", [cut], [("cut", Values(größe=3))], dialect=PORTABLE)
    assert all(name.isascii() for name in run.tools["cut"].schema["properties"])
    assert texts(run) == ["3"]


def test_a_gated_tool_handed_straight_to_a_tool_node_does_not_run(tools, ran):
    with pytest.raises(DefinitionError, match="needs approval"):
        graph(ToolNode([tools[1]])).invoke(calling(("pay", {"amount": 5})))
    assert ran == []


def test_every_kind_of_tool_can_be_adopted():
    class Shout(lc.BaseTool):
        name: str = "shout"
        description: str = "Shout."

        def _run(self, text: str, run_manager=None) -> str:
            return text.upper()

    schema = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
    natives = [
        Shout(),
        lc.Tool(name="shout it", func=str.upper, description="Shout."),
        lc.StructuredTool(name="s", description="Shout.", args_schema=schema, func=lambda text: text.upper()),
    ]
    for native in natives:
        adopted = langchain.adopt(native, name="shout")
        (key,) = adopted.input_schema["properties"]
        assert adopted.invoke_sync({key: "hi"}).text == "HI"


def test_an_adopted_artifact_is_the_value_and_is_not_shown():
    @lc.tool(response_format="content_and_artifact")
    def search() -> tuple:
        """Search."""
        return "2 hits", ["a", "b"]

    result = langchain.adopt(search).invoke_sync()
    assert (result.text, result.value) == ("2 hits", ["a", "b"])


def test_per_call_deps_see_the_config_of_a_direct_call():
    def whoami(ctx: Context[str]) -> str:
        return ctx.deps

    [native] = langchain.export([whoami], deps=per_call(lambda _: ensure_config()["configurable"]["user"]))
    assert native.invoke({}, {"configurable": {"user": "u7"}}) == "u7"
