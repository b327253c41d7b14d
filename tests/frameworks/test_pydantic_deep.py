import pytest

from contract.support import texts
from toolcast import tool
from toolcast_adapters.testing import play

pytest.importorskip("pydantic_deep")
import pydantic_ai as ai
import pydantic_deep as deep
from pydantic_ai import RunContext
from pydantic_ai.models.function import FunctionModel

from toolcast_adapters import pydantic_ai


def test_run_context_reaches_the_real_workspace():
    async def save(ctx: RunContext[deep.DeepAgentDeps], text: str) -> str:
        await ctx.workspace.write_text("note.txt", text)
        return type(ctx.deps).__name__

    steps = [("save", {"text": "remember me"}), ("read_file", {"path": "note.txt"})]
    saved, read = texts(play("pydantic_deep", [save], steps, deps=deep.DeepAgentDeps()))
    assert (saved, "remember me" in read) == ("DeepAgentDeps", True)


def test_loop_detection_leaves_alternating_and_equal_results_alone():
    def up() -> str:
        return "ok"

    steps = [("up", {}), ("down", {})] * 4
    assert texts(play("pydantic_deep", [up, tool(up, name="down")], steps)) == ["ok"] * 8


def test_a_long_result_can_be_read_back_from_the_workspace():
    def report() -> str:
        return "\n".join(f"row{number:06}" for number in range(20_000))

    page = {"path": ".deep/large_tool_results/call_0_0", "offset": 12_340, "limit": 10}
    notice, read = texts(play("pydantic_deep", [report], [("report", {}), ("read_file", page)]))
    assert (page["path"] in notice, "row012345" in read) == (True, True)


def test_calls_that_all_need_approval_are_asked_about_together():
    @tool(approval=True)
    def pay(amount: int) -> int:
        return amount

    turn = [("pay", {"amount": 1}), ("pay", {"amount": 2})]
    assert texts(play("pydantic_deep", [pay], [turn], user=lambda name: True)) == ["1", "2"]


def test_without_patch_tool_calls_a_mixed_turn_is_deferred_and_its_result_is_shown():
    def pay() -> str:
        return "paid"

    def respond(messages, info):
        results = [part.content for m in messages for part in m.parts if isinstance(part, ai.ToolReturnPart)]
        calls = [ai.ToolCallPart("free", {}), ai.ToolCallPart("pay", {})]
        return ai.ModelResponse([ai.TextPart(" ".join(results))] if results else calls)

    agent = deep.create_deep_agent(
        model=FunctionModel(respond),
        tools=pydantic_ai.export([tool(pay, name="free"), tool(pay, approval=True)]),
        output_type=[str, ai.DeferredToolRequests],
        patch_tool_calls=False,
        **dict.fromkeys(
            ("web_search", "web_fetch", "include_subagents", "include_skills", "cost_tracking"), False
        ),
    )
    paused = agent.run_sync("go", deps=deep.DeepAgentDeps())
    answers = paused.output.build_results(approve_all=True)
    done = agent.run_sync(
        message_history=paused.all_messages(), deferred_tool_results=answers, deps=deep.DeepAgentDeps()
    )
    assert done.output == "paid paid"
