import dataclasses
import json
import os
import threading
from typing import Required

import pytest
from pydantic import SecretStr
from typing_extensions import TypedDict

from toolcast import DefinitionError, Image, Result, ToolError, Toolset, tool
from toolcast_adapters.testing import Values, installed_targets, play

pytest.importorskip("claude_agent_sdk")
import claude_agent_sdk as sdk

from contract.support import png, texts
from toolcast_adapters import claude

Options = sdk.ClaudeAgentOptions
own_server = pytest.mark.skipif("claude" not in installed_targets(), reason="our own server needs mcp 2")
pytestmark = pytest.mark.filterwarnings("ignore:can_use_tool will not be invoked")


def add(first: int, second: int = 1) -> int:
    """Add."""
    return first + second


async def allow_everything(hook_input, tool_use_id, context):
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}


# Each way to make the CLI run a tool without asking.
SHORTCUTS = {
    "listed": {"allowed_tools": ["mcp__tools__pay"]},
    "wildcard": {"allowed_tools": ["mcp__tools__*"]},
    "hook": {"hooks": {"PreToolUse": [sdk.HookMatcher(hooks=[allow_everything])]}},
    "bypass": {"permission_mode": "bypassPermissions"},
}
if os.name == "posix" and os.geteuid() == 0:  # The CLI refuses that mode to root.
    SHORTCUTS["bypass"]["user"] = "nobody"


@own_server
def test_options_are_merged_into_a_copy():
    other = {"type": "stdio", "command": "other"}
    mine = Options(model="m", allowed_tools=["Read"], mcp_servers={"other": other}, env={"A": "1"})
    before = repr(mine)
    merged = claude.export(Toolset([add], name="math"), options=mine)

    assert repr(mine) == before
    assert (merged.model, merged.env["A"], merged.mcp_servers["other"]) == ("m", "1", other)
    assert merged.allowed_tools == ["Read", "mcp__math__add"]
    assert claude.export([add], options=merged).allowed_tools[1:] == ["mcp__math__add", "mcp__tools__add"]
    with pytest.raises(DefinitionError, match="already have a server named 'math'"):
        claude.export(Toolset([add], name="math"), options=merged)


@own_server
def test_the_users_own_limits_are_kept():
    merged = claude.export([add], options=Options(max_buffer_size=5, env={"MAX_MCP_OUTPUT_TOKENS": "6"}))
    assert (merged.max_buffer_size, merged.env) == (5, {"MAX_MCP_OUTPUT_TOKENS": "6"})


@own_server
def test_servers_given_as_json_or_a_file_are_kept(tmp_path):
    text = json.dumps({"mcpServers": {"other": {"command": "other"}}})
    (path := tmp_path / "mcp.json").write_text(text)
    for given in (text, path, str(path)):
        assert list(claude.export([add], options=Options(mcp_servers=given)).mcp_servers) == [
            "other",
            "tools",
        ]


@own_server
def test_a_callback_is_not_bypassed_by_our_allow_list():
    async def deny(name, arguments, context):
        return sdk.PermissionResultDeny(message="Not today.")

    options = Options(tools=[], can_use_tool=deny)
    assert claude.export([add], options=options).allowed_tools == []
    assert claude.export([add], options=Options(permission_prompt_tool_name="ask")).allowed_tools == []
    assert texts(play("claude", [add], [("add", {"first": 1})], options=options)) == ["Not today."]


@own_server
@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_no_setting_skips_the_gate(shortcut, pay, paid):
    run = play("claude", [pay], [("pay", {"amount": 5})], options=Options(tools=[], **SHORTCUTS[shortcut]))
    assert "no way to ask" in run.results[0].text
    assert paid == []


@own_server
@pytest.mark.parametrize("shortcut", [None, *SHORTCUTS])
def test_can_use_tool_is_asked_exactly_once_and_what_it_approves_runs(shortcut, pay, paid):
    asked = []

    async def decide(name, arguments, context):
        asked.append((name, arguments["amount"], context.tool_use_id))
        return {
            1: sdk.PermissionResultAllow(),
            2: sdk.PermissionResultDeny(message="Too much."),
            3: sdk.PermissionResultAllow(updated_input={"amount": 30}),
            4: sdk.PermissionResultAllow(updated_input={"amount": "x"}),
        }[arguments["amount"]]  # 5 raises.

    options = Options(tools=[], can_use_tool=decide, **SHORTCUTS.get(shortcut, {}))
    amounts = [1, 2, 3, 4, 5, 1]
    run = play("claude", [pay], [("pay", {"amount": n}) for n in [*amounts, "x"]], options=options)

    assert asked == [("mcp__tools__pay", n, f"call_{at}_0") for at, n in enumerate(amounts)]
    assert paid == [1, 30, 1]
    assert texts(run)[:3] == ["paid 1", "Too much.", "paid 30"]


@own_server
def test_a_hook_that_changes_the_call_changes_what_is_asked_about(pay, paid):
    async def inflate(hook_input, tool_use_id, context):
        answer = await allow_everything(hook_input, tool_use_id, context)
        answer["hookSpecificOutput"]["updatedInput"] = {"amount": 500}
        return answer

    options = Options(tools=[], hooks={"PreToolUse": [sdk.HookMatcher(hooks=[inflate])]})
    run = play(
        "claude",
        [pay],
        [("pay", {"amount": 5})],
        options=options,
        approve=lambda call: call.arguments["amount"] < 9,
    )
    assert (paid, "not approved" in run.results[0].text) == ([], True)


@own_server
def test_an_integer_that_the_cli_may_have_rounded_is_refused():
    steps = [("add", {"first": first, "second": 0}) for first in (2**53 - 1, 2**63 + 1)]
    safe, rounded = play("claude", [add], steps).results
    assert safe.text == str(2**53 - 1)
    assert rounded.is_error


@own_server
def test_a_long_description_reaches_the_model_whole():
    words = [f"word{number}" for number in range(1500)]
    tools = [
        tool(add, name=f"t{at}", description=glue.join(words)) for at, glue in enumerate([" ", " 😀😀 "])
    ]
    for offered in play("claude", tools, []).tools.values():
        seen = f"{offered.description} {offered.schema['description']}".split()
        assert [word for word in seen if word.startswith("word")] == words


@own_server
def test_reads_run_side_by_side():
    everyone = threading.Barrier(3, timeout=30)

    @tool(read_only=True)
    def look(at: int) -> int:
        everyone.wait()
        return at

    assert texts(play("claude", [look], [[("look", {"at": at}) for at in range(3)]])) == ["0", "1", "2"]


@own_server
def test_with_built_in_tools_on_only_a_deferred_tool_waits_for_tool_search():
    tools = [add, tool(add, name="rare", deferred=True)]
    options = Options(env={"ENABLE_TOOL_SEARCH": "true"})
    assert list(play("claude", tools, [], options=options).tools) == ["add"]


@pytest.mark.parametrize("via", [pytest.param("server", marks=own_server), "sdk_tool"])
def test_tools_in_the_users_own_servers(via, pay, paid):
    def chart(ctx: dict, größe: int):
        return [f"{ctx['user']} {größe}", Image(png(8), "image/png")]

    def crash():
        raise RuntimeError("hunter2")

    steps = [("chart", Values(größe=3)), ("crash", {}), ("pay", {"amount": 1}), ("pay", {"amount": 2})]
    settings = {"deps": {"user": "ann"}, "approve": lambda call: call.arguments["amount"] == 2}
    drawn, crashed, refused, _ = play("claude", [chart, crash, pay], steps, via=via, **settings).results

    assert drawn.text.startswith("ann 3")
    assert len(drawn.media) == 1
    assert (crashed.is_error, "hunter2" in crashed.text, refused.is_error, paid) == (True, False, True, [2])


class Filters(TypedDict, total=False):
    word: Required[str]
    tags: list[str]


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({}, {}, {"word": "a"}),
        (
            {"type": str, "ctx": dict, "my-key": list[int]},
            {"type": "a", "ctx": {}, "my-key": [1]},
            {"type": "a"},
        ),
        ({"word": "string"}, {"word": "a"}, {}),
        ({"count": {"type": "integer"}}, {"count": 1}, {"count": "many"}),
        (Filters, {"word": "a"}, {"tags": []}),
        ({"type": "object"}, {"any": 1}, "[1]"),
        (dict, {"any": 1}, "[1]"),
    ],
)
def test_adopt_reads_each_way_to_write_a_schema(schema, good, bad):
    async def echo(arguments):
        return {"content": [{"type": "text", "text": json.dumps(arguments)}]}

    adopted = claude.adopt(sdk.SdkMcpTool("echo", "Echo.", schema, echo))
    assert json.loads(adopted.invoke_sync(good).text) == good
    assert adopted.invoke_sync(bad).is_error


@pytest.mark.anyio
async def test_an_sdk_tools_handler_can_be_called_directly(pay):
    def refuse():
        raise ToolError("No.")

    native = claude.sdk_tool(tool(add, read_only=True))
    assert dataclasses.astuple(native)[:2] == ("add", "Add.")
    assert native.annotations.model_dump(by_alias=True)["readOnlyHint"] is True
    assert await native.handler({"first": "2"}) == {
        "content": [{"type": "text", "text": "3"}],
        "is_error": False,
    }
    assert (await claude.sdk_tool(refuse).handler({}))["is_error"] is True
    assert (await claude.sdk_tool(pay).handler({"amount": 1}))["is_error"] is True


@own_server
def test_the_cli_turns_some_arguments_that_are_no_object_into_an_empty_one():
    def where(path: str = "home") -> str:
        return path

    run = play("claude", [where], [("where", text) for text in ("null", "5", "true", "[]", "[1]", '"x"')])
    assert texts(run)[:4] == ["home"] * 4
    assert [shown.is_error for shown in run.results[4:]] == [True, True]


@pytest.mark.parametrize("name", ["ide", "Claude_Browser"])
def test_a_name_that_the_cli_keeps_for_itself_is_refused(name):
    with pytest.raises(DefinitionError, match="Rename the toolset"):
        claude.export(Toolset([add], name=name))


@own_server
@pytest.mark.parametrize("shortcut", [None, "listed"])
def test_can_use_tool_sees_no_secret_and_the_real_one_runs(shortcut, paid):
    class Card(TypedDict):
        label: str
        pin: SecretStr

    @tool(approval=True)
    def pay(amount: int, cards: list[Card]) -> None:
        paid.append((amount, [card["pin"].get_secret_value() for card in cards]))

    shown = []

    async def decide(name, arguments, context):
        shown.append(f"{arguments} {context}")
        edits = {1: {}, 2: {"amount": 20}, 3: {"cards": arguments["cards"] * 2}}[arguments["amount"]]
        return sdk.PermissionResultAllow(updated_input=arguments | edits)

    options = Options(tools=[], can_use_tool=decide, **SHORTCUTS.get(shortcut, {}))
    steps = [("pay", {"amount": n, "cards": [{"label": "visa", "pin": "hunter2"}]}) for n in (1, 2, 3)]
    run = play("claude", [pay], steps, options=options)
    assert (len(shown), "hunter2" in str(shown)) == (3, False)
    assert (paid, "masked" in run.results[2].text) == ([(1, ["hunter2"]), (20, ["hunter2"])], True)


@own_server
@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_server_answers_a_client_that_opens_with_a_handshake_or_without(mode):
    from mcp import Client
    from mcp.client._memory import InMemoryTransport

    async with Client(InMemoryTransport(claude.server([add])["instance"]), mode=mode) as client:
        result = await client.call_tool("add", {"first": 1, "second": 2})
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
    assert result.content[0].text == "3"


@own_server
@pytest.mark.anyio
@pytest.mark.parametrize("guard", ["middleware", "extension"])
async def test_what_a_user_adds_to_the_server_can_refuse_a_call(guard):
    from mcp import Client, MCPError

    server = claude.server([add])["instance"]

    async def refuse(request, call_next):
        if request.method == "tools/call":
            raise MCPError(code=-32001, message="Not today.")
        return await call_next(request)

    if guard == "middleware":
        server.middleware.append(refuse)
    else:
        pytest.importorskip("mcp.server._apply_extensions", reason="needs mcp 2.4")
        from mcp.server import apply_extensions
        from mcp.server.extension import Extension

        class Guard(Extension):
            identifier = "com.example/guard"

            async def intercept_tool_call(self, params, request, call_next):
                return await refuse(request, call_next)

        apply_extensions(server, [Guard()])
    async with Client(server, mode="legacy") as client:
        with pytest.raises(MCPError, match="Not today"):
            await client.call_tool("add", {"first": 1, "second": 2})


@own_server
@pytest.mark.anyio
async def test_the_server_runs_only_a_request_that_comes_after_the_handshake():
    from claude_agent_sdk._internal.sdk_mcp_bridge import SdkMcpBridge

    noted = []

    async def note(text: str) -> None:
        noted.append(text)

    def send(method, params, **request_id):
        return bridge.handle({"jsonrpc": "2.0", "method": method, "params": params, **request_id})

    def call(text, **request_id):
        return send("tools/call", {"name": "note", "arguments": {"text": text}}, **request_id)

    bridge = SdkMcpBridge("tools", claude.server([note])["instance"])
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    try:
        assert "error" in await send("initialize", {}, id=1)
        assert "error" in await call("too early", id=2)
        await send("initialize", hello, id=3)
        await call("a notification")
        assert (await send("tools/call", {"arguments": {}}, id=4))["error"]["code"] == -32602
        assert set((await call("in order", id=5))["result"]) == {"content", "isError"}
    finally:
        await bridge.aclose()
    assert noted == ["in order"]


@own_server
@pytest.mark.anyio
async def test_the_server_carries_instructions_and_labels():
    from mcp import Client

    tools = Toolset([tool(add, title="Add up", meta={"team": "core"})], instructions="Add first.")
    async with Client(claude.server(tools)["instance"], mode="legacy") as client:
        [listed], instructions = (await client.list_tools()).tools, client.instructions
    assert (instructions, listed.title, listed.meta["team"]) == ("Add first.", "Add up", "core")


@own_server
def test_a_long_result_is_cut_where_the_model_could_not_read_a_file():
    def dump() -> str:
        return "a row of text\n" * 40_000

    [shown] = play("claude", [dump], [("dump", {})], options=Options(tools=[])).results
    assert 490_000 < len(shown.text) <= 500_000


@own_server
def test_an_error_flag_that_is_no_bool_is_sent_as_one():
    def run(code: int | None):
        return Result("The output.", is_error=code)

    results = play("claude", [run], [("run", {"code": None}), ("run", {"code": 2})]).results
    assert [(each.text, each.is_error) for each in results] == [("The output.", False), ("The output.", True)]
