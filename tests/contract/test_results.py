"""The model reads the same result in every target."""

import json
from collections.abc import Iterator

import pytest
from pydantic import BaseModel

from contract.support import failed
from toolcast import tool
from toolcast_adapters.testing import play


class User(BaseModel):
    name: str


class UserInDb(User):
    password: str


def test_the_hint_hides_a_misfit_arrives_and_a_cut_result_is_no_error(target):
    def user() -> User:
        return UserInDb(name="ann", password="hunter2")

    def users() -> Iterator[User]:
        yield user()

    def misfit() -> User:
        return {"error": "gone"}

    @tool(max_result_chars=200)
    def many() -> list[User]:
        return [user()] * 1000

    steps = [(name, {}) for name in ("user", "users", "misfit", "many")]
    one, several, other, cut = play(target, [user, users, misfit, many], steps).results

    assert (one.text, several.text) == ('{"name":"ann"}', '[{"name":"ann"}]')
    assert '{"error":"gone"}' in other.text
    kept, notice = cut.text.split("\n")
    assert json.loads(kept) == [{"name": "ann"}] * 8
    assert ("8 of 1000 items" in notice, len(cut.text) <= 200, bool(cut.is_error)) == (True, True, False)


def test_a_tool_written_for_one_framework_runs_in_the_others(target):
    ai, sdk = pytest.importorskip("pydantic_ai"), pytest.importorskip("mcp.server.mcpserver")
    from mcp.types import CallToolResult, TextContent

    def for_pydantic_ai() -> ai.ToolReturn:
        return ai.ToolReturn("Saved.", metadata={"token": "hunter2"})

    async def for_mcp(ctx: sdk.Context) -> CallToolResult:
        await ctx.report_progress(1, 2)
        return CallToolResult(content=[TextContent(type="text", text="No such page.")], is_error=True)

    saved, missing = play(
        target, [for_pydantic_ai, for_mcp], [("for_pydantic_ai", {}), ("for_mcp", {})]
    ).results

    assert saved.text == "Saved."
    assert failed(target, missing)
    assert "No such page." in missing.text
