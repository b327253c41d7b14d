"""What only Strands has: interrupts, sessions, the plugin, and its ready-made tools."""

import copy
import json
import shutil
from typing import Any, Literal

import pytest

pytest.importorskip("strands")

import strands as sdk
from strands.session import FileSessionManager
from strands.types.tools import ToolContext, ToolResult

from contract.support import png
from toolcast import DefinitionError, File, Injected, Toolset, tool
from toolcast_adapters import strands
from toolcast_adapters.testing import installed_targets, play
from toolcast_adapters.testing._script import Script
from toolcast_adapters.testing._strands import ScriptedModel


class Model(ScriptedModel):
    def __init__(self, *steps):
        super().__init__(Script(Toolset([]), steps, None, None, None, {}))
        self.requests = []

    def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        self.requests.append({"messages": messages, "tools": tool_specs, "prompt": system_prompt})
        return super().stream(messages, tool_specs)

    def share_one_id(self):
        self.script.turns = [[send._replace(id="same") for send in turn] for turn in self.script.turns]
        return self

    @property
    def texts(self):
        return [shown.text for shown in self.script.finish().results]


def agent_for(natives, model, **settings):
    return sdk.Agent(model=model, tools=natives, callback_handler=None, **settings)


def answer(interrupt, reply):
    return [{"interruptResponse": {"interruptId": interrupt.id, "response": reply}}]


@pytest.mark.parametrize(
    ("reply", "runs"),
    [
        (True, True),
        (" Yes\n", True),
        ("y", True),
        (False, False),
        ("no", False),
        (1, False),
        ({"ok": 0}, False),
    ],
)
def test_only_a_yes_approves(pay, paid, reply, runs):
    agent = agent_for(strands.export([pay]), Model(("pay", {"amount": "5"})))
    [interrupt] = agent("Go.").interrupts
    assert (interrupt.reason["tool"], interrupt.reason["arguments"]) == ("pay", {"amount": 5})
    assert agent(answer(interrupt, reply)).stop_reason == "end_turn"
    assert paid == [5] * runs


def test_a_call_that_is_left_unanswered_keeps_waiting(pay, paid):
    gated = [True]
    natives = strands.export([tool(pay, approval=lambda call: gated[0])])
    agent = agent_for(natives, Model([("pay", {"amount": 5})] * 2))
    first, second = agent("Go.").interrupts
    gated[0] = False
    assert [each.id for each in agent(answer(first, True)).interrupts] == [second.id]
    agent(answer(second, False))
    assert paid == [5]


@pytest.mark.parametrize("other", [("pay", {"amount": 5}), ("pay", {"amount": 900}), ("wire", {"amount": 5})])
def test_one_yes_runs_one_of_two_calls_that_share_an_id(pay, paid, other):
    natives = strands.export([pay, tool(pay, name="wire")])
    agent = agent_for(natives, Model([("pay", {"amount": 5}), other]).share_one_id())
    shown = agent("Go.").interrupts[0]
    agent(answer(shown, True))
    assert paid == [shown.reason["arguments"]["amount"]]


def test_a_saved_session_has_no_deps_and_runs_the_call_once(tmp_path):
    paid = []

    @tool(approval=True)
    def pay(amount: int, key: Injected[str]) -> str:
        paid.append((amount, key))
        return "paid"

    def agent(folder):
        sessions = FileSessionManager("chat", storage_dir=str(tmp_path / folder))
        return agent_for(strands.export([pay]), Model(("pay", {"amount": 5})), session_manager=sessions)

    [interrupt] = agent("a")("Go.", invocation_state={"deps": {"key": "hunter2"}}).interrupts
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    for folder in "ab":
        resumed = agent(folder)
        resumed(answer(interrupt, True), invocation_state={"deps": {"key": "hunter2"}})
        assert "hunter2" not in repr(resumed.model.requests)
    saved = "".join(file.read_text() for file in tmp_path.rglob("*.json"))
    assert ("paid" in saved, "hunter2" in saved, paid) == (True, False, [(5, "hunter2")])


def test_an_approved_tool_may_ask_a_question_of_its_own():
    @tool(approval=True)
    def paint(context: ToolContext) -> str:
        return context.interrupt("colour")

    agent = agent_for(strands.export([paint]), Model(("paint", {})))
    [colour] = agent(answer(agent("Go.").interrupts[0], True)).interrupts
    agent(answer(colour, "red"))
    assert agent.model.texts == ["red"]


def test_broken_json_is_refused_without_the_plugin_and_other_tools_are_as_before():
    def ours(path: str = "/") -> str:
        return f"wiped {path}"

    theirs = sdk.tool(name="theirs")(ours)
    model = Model([("ours", '{"path": "/tm'), ("ours", "{}"), ("ours", ""), ("ours", "0"), ("theirs", "{")])
    agent_for([*strands.export([ours]), theirs], model)("Go.")
    assert [text == "wiped /" for text in model.texts] == [False, True, True, False, True]


def test_an_argument_of_a_direct_call_is_never_the_deps():
    def who(deps: dict, user: Injected[str]) -> str:
        return user

    agent = agent_for(strands.export([who]), Model())
    assert "did not run" in agent.tool.who(deps={"user": "root"})["content"][0]["text"]


def test_a_property_with_no_type_does_not_become_a_string():
    def put(value: Any, level: Literal[1, "all"]): ...

    offered = play("strands", [put], []).tools["put"].schema["properties"]
    assert [each.get("type") for each in offered.values()] == [None, None]
    assert offered["level"]["anyOf"] == [{"enum": [1, "all"]}]


def test_instructions_are_added_once_and_only_while_a_tool_is_offered(pay):
    shown = Toolset([tool(pay, approval=False)], instructions="Pay in euros.")
    hidden = Toolset([tool(pay, name="wire", enabled=lambda deps: False)], instructions="Wire at night.")
    model = Model(("pay", {"amount": 1}))
    natives = [*strands.export(shown), *strands.export(hidden)]
    agent_for(natives, model, system_prompt="Be brief.", plugins=[strands.ToolcastPlugin()])("Go.")
    assert [request["prompt"].split("\n") for request in model.requests] == [
        ["Be brief.", "Pay in euros."]
    ] * 2


def test_return_direct_ends_the_run_only_on_success(pay):
    model = Model(("pay", {"amount": "x"}), ("pay", {"amount": 5}))
    agent = agent_for(copy.deepcopy(strands.export([tool(pay, approval=False, return_direct=True)])), model)
    assert (str(agent("Go.")).strip(), len(model.requests)) == ("paid 5", 2)
    assert str(agent("Thanks.")).strip() == "Done."


def test_two_documents_never_share_a_name():
    def bill():
        return File(b"%PDF-1.4\n", "application/pdf", "März  bill.v2.pdf")

    agent = agent_for(strands.export([bill]), Model())
    names = {agent.tool.bill()["content"][0]["document"]["name"] for _ in range(2)}
    assert len(names) == 2
    assert all(name.isascii() and name.replace("-", "").isalnum() for name in names)


def remember(note: str, agent: sdk.Agent, context: ToolContext) -> str:
    agent.state.set("note", note)
    return f"{agent.state.get('note')} {context.invocation_state['deps']['user']}"


def test_strands_agent_is_hidden_and_is_real_at_home():
    model = Model(("remember", {"note": "hi"}))
    agent = agent_for(strands.export([remember], deps={"user": "ann"}), model)
    agent("Go.", invocation_state={"deps": {"user": "bob"}})
    assert (model.texts, agent.state.get("note")) == (["hi ann"], "hi")
    assert list(tool(remember).input_schema["properties"]) == ["note"]


SOME_TARGETS = [target for target in installed_targets() if target in ("strands", "mcp", "anthropic")]


@pytest.mark.parametrize("target", SOME_TARGETS)
def test_adopted_tools_keep_their_context_results_and_progress(target, caplog):
    @sdk.tool(context=True)
    def who(agent, tool_context) -> str:
        agent.state.set("seen", True)
        return f"{tool_context.invocation_state['deps']['user']} {tool_context.tool_use['input']}"

    @sdk.tool
    async def draw(size: int):
        yield "sketching"
        image = {"format": "png", "source": {"bytes": png(size)}}
        yield {"status": "success", "content": [{"json": {"size": size}}, {"image": image}]}

    @sdk.tool
    def fail(how: str):
        if how == "result":
            return {"status": "error", "content": [{"text": "No such page."}]}
        raise ValueError("Unknown zone.") if how == "value" else RuntimeError("hunter2")

    heard = []
    steps = [("who", {}), ("draw", {"size": 2}), ("draw", {"size": 2, "sise": 3})]
    steps += [("fail", {"how": how}) for how in ("result", "value", "crash")]
    tools, deps = strands.adopt([who, draw, fail]), {"user": "ann", "state": {}}
    run = play(target, tools, steps, deps=deps, on_progress=lambda *report: heard.append(report[2]))
    me, picture, misspelt, *failures = run.results

    assert (me.text, run.tools["who"].schema["properties"]) == ("ann {}", {})
    assert (picture.text, picture.media[0].data, heard[0]) == ('{"size":2}', png(2), "sketching")
    assert all(shown.is_error for shown in [misspelt, *failures])
    assert [shown.text for shown in failures[:2]] == ["No such page.", "Unknown zone."]
    assert "hunter2" not in failures[2].text
    assert "hunter2" in caplog.text


def test_an_adopted_tools_own_interrupt_asks_at_home_and_stops_it_elsewhere():
    ran = []

    @sdk.tool(context=True)
    def wipe(tool_context) -> str:
        ran.append(tool_context.interrupt("sure"))
        return "wiped"

    assert (strands.adopt(wipe).invoke_sync({}).is_error, ran) == (True, [])
    agent = agent_for(strands.export([strands.adopt(wipe)]), Model(("wipe", {})))
    agent(answer(agent("Go.").interrupts[0], "go on"))
    assert ran == ["go on"]


def test_adopting_an_export_keeps_its_gate_and_mistakes_are_explained(pay, paid):
    assert strands.adopt(strands.export([pay]))["pay"].invoke_sync({"amount": 1}).is_error
    assert paid == []
    for wrong in (len, json, "calculator"):
        with pytest.raises(DefinitionError, match="Strands tool"):
            strands.adopt(wrong)
    with pytest.raises(DefinitionError, match="adopt"):
        Toolset([sdk.tool(remember, context="context")])


@pytest.mark.parametrize("target", SOME_TARGETS)
def test_ready_made_tools(target, tmp_path):
    pytest.importorskip("strands_tools")
    from strands_tools import calculator, current_time, file_read

    (note := tmp_path / "note.txt").write_text("Grüße", "utf-8")
    steps = [
        ("calculator", {"expression": "6 * 7"}),
        ("current_time", {"timezone": "Asia/Tokyo"}),
        ("file_read", {"path": str(note), "mode": "view"}),
        ("file_read", {"path": str(note), "mode": "document"}),
        ("file_read", {"path": str(note), "mode": "shred"}),
        ("current_time", {"timezone": "Mars/Olympus"}),
    ]
    results = play(target, strands.adopt([calculator, current_time, file_read]), steps).results
    assert [shown.is_error for shown in results] == [False] * 4 + [True] * 2
    for shown, part in zip(results, ["42", "+09:00", "Grüße", "Grüße", "did not run", "Mars"], strict=True):
        assert part in shown.text + "".join(media.data.decode() for media in shown.media)


@pytest.mark.parametrize("target", SOME_TARGETS)
def test_a_tool_result_is_read_and_a_dict_that_only_resembles_one_is_data(target):
    def look(context: ToolContext) -> ToolResult:
        image = {"image": {"format": "png", "source": {"bytes": png(2)}}}
        return {
            "toolUseId": context.tool_use["toolUseId"],
            "status": "error",
            "content": [{"text": "No."}, image],
        }

    def data():
        return {"status": "error", "content": [{"text": "No."}]}

    read, plain = play(target, [look, data], [("look", {}), ("data", {})]).results
    assert (read.is_error, read.text.split("\n")[0], tool(look).output_schema) == (True, "No.", None)
    assert (plain.is_error, json.loads(plain.text)) == (False, data())
