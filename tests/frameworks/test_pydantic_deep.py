import pytest

from contract.support import texts
from toolcast import tool
from toolcast_adapters.testing import play

pytest.importorskip("pydantic_deep")
import pydantic_deep as deep
from pydantic_ai import RunContext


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
