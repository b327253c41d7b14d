"""The provider modules on plain dicts. No SDK is needed."""

import json
import pickle
import subprocess
import sys

import anyio
import pytest

from providers.exported import each_provider, export, texts
from providers.loopback import PROVIDERS, answers, reply
from toolcast import Context, ToolError, Toolset, per_call, tool
from toolcast.dialects import LOCAL
from toolcast_adapters import anthropic, bedrock, gemini, openai_chat, openai_responses

CUT_OFF = "The response was cut off, so the call to purge did not run."


def purge(folder: str = "everything") -> str:
    """Purge a folder."""
    return f"purged {folder}"


def test_no_sdk_is_imported():
    code = f"import sys; from toolcast_adapters import {', '.join(PROVIDERS)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"openai", "anthropic", "google.genai", "boto3", "mcp"}.isdisjoint(loaded.split())


@each_provider
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_calls_overlap_and_keep_their_order(provider, anyio_backend):
    done = [anyio.Event() for _ in range(4)]
    done[3].set()

    async def relay(at: int) -> int:
        await done[at + 1].wait()  # So they finish last to first, and only if they overlap.
        done[at].set()
        return at

    with anyio.fail_after(10):
        messages = await export(provider, [relay]).run(
            reply(provider, *(("relay", {"at": n}) for n in range(3)))
        )
    assert [answer[:2] for answer in answers(provider, messages)] == [("c0", "0"), ("c1", "1"), ("c2", "2")]


@each_provider
@pytest.mark.anyio
async def test_run_sync_works_under_a_running_loop_with_every_setting(provider):
    @tool(approval=True)
    def pay(ctx: Context) -> str:
        ctx.progress(1, 2, "half")
        return f"{ctx.deps} {ctx.call_id}"

    api, response, heard = export(provider, [pay]), reply(provider, ("pay", {})), []
    assert "did not run" in texts(provider, api.run_sync(response, deps=1))[0]
    messages = api.run_sync(
        response,
        deps=per_call(lambda native: native is response),
        approve=lambda call: True,
        on_progress=lambda *report: heard.append(report),
    )
    assert texts(provider, messages) == ["True c0"]
    assert heard == [(1, 2, "half")]


@pytest.mark.parametrize("provider", ["openai_chat", "openai_responses"])
@pytest.mark.parametrize("broken", ['{"folder": "tm', "[1]", "{bad"])
def test_broken_json_gets_its_own_result(provider, broken):
    response = reply(provider, ("purge", broken), ("purge", {"folder": "tmp"}))
    first, second = texts(provider, export(provider, [purge]).run_sync(response))
    assert "did not run" in first
    assert second == "purged tmp"


@pytest.mark.parametrize(
    ("provider", "stop", "nothing"),
    [
        ("openai_chat", "length", ""),
        ("openai_chat", "content_filter", ""),
        ("openai_responses", "incomplete", ""),
        ("anthropic", "max_tokens", {}),
        ("anthropic", "model_context_window_exceeded", {}),
        ("bedrock", "max_tokens", {}),
        ("gemini", "MAX_TOKENS", {}),
        ("openai_chat", "length", '{"folder": "tm'),
        ("openai_responses", "incomplete", '{"folder": "tm'),
    ],
)
def test_a_call_that_was_cut_off_does_not_run_on_its_defaults(provider, stop, nothing):
    api, calls = export(provider, [purge]), [("purge", {"folder": "tmp"}), ("purge", nothing)]
    whole, cut = texts(provider, api.run_sync(reply(provider, *calls, stop=stop)))
    assert whole == "purged tmp"
    assert cut == CUT_OFF
    finished = texts(provider, api.run_sync(reply(provider, *calls)))[1]
    assert "not valid JSON" in finished if nothing else finished == "purged everything"


@pytest.mark.parametrize(
    ("provider", "stop"),
    [
        ("anthropic", "schema_enforcement_failed"),
        ("anthropic", "refusal"),
        ("bedrock", "malformed_tool_use"),
        ("bedrock", "guardrail_intervened"),
        ("gemini", "MALFORMED_FUNCTION_CALL"),
        ("gemini", "SAFETY"),
    ],
)
def test_no_call_of_a_void_response_runs(provider, stop):
    response = reply(provider, ("purge", {"folder": "a"}), ("purge", {"folder": "b"}), stop=stop)
    assert texts(provider, export(provider, [purge]).run_sync(response)) == [CUT_OFF] * 2


@pytest.mark.parametrize(("after", "shown"), [("", CUT_OFF), ("And then", "purged everything")])
def test_gemini_has_finished_a_call_only_if_it_said_something_after_it(after, shown):
    response = reply("gemini", ("purge", {}), stop="MAX_TOKENS")
    response["candidates"][0]["content"]["parts"].append({"text": after})
    assert texts("gemini", gemini.export([purge]).run_sync(response)) == [shown]


@pytest.mark.parametrize(("stop", "shown"), [("MAX_TOKENS", CUT_OFF), ("STOP", "purged everything")])
def test_geminis_reason_is_read_from_the_sdks_object_too(stop, shown):
    sdk = pytest.importorskip("google.genai.types")
    response = sdk.GenerateContentResponse.model_validate(reply("gemini", ("purge", {}), stop=stop))
    assert texts("gemini", gemini.export([purge]).run_sync(response)) == [shown]


def test_a_streamed_piece_of_a_call_does_not_run():
    part = {"functionCall": {"id": "c0", "name": "purge", "willContinue": True}}
    item = {
        "type": "function_call",
        "call_id": "c0",
        "name": "purge",
        "arguments": "",
        "status": "in_progress",
    }
    assert "did not run" in texts("gemini", gemini.export([purge]).run_sync({"parts": [part]}))[0]
    assert "did not run" in openai_responses.export([purge]).run_sync([item])[0]["output"]
    with pytest.raises(TypeError, match="chunk"):
        openai_chat.export([purge]).run_sync({"choices": [{"delta": {}}]})


@pytest.mark.parametrize(
    ("provider", "response"),
    [
        *((provider, reply(provider)) for provider in PROVIDERS),
        ("openai_chat", {"choices": []}),
        ("openai_responses", {"output": []}),
        ("anthropic", {"content": [{"type": "server_tool_use", "id": "s", "name": "purge", "input": {}}]}),
        ("anthropic", {"role": "assistant", "content": "Plain text."}),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}),
        ("gemini", {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}),
        (
            "bedrock",
            {"content": [{"toolUse": {"toolUseId": "s", "name": "purge", "type": "server_tool_use"}}]},
        ),
    ],
)
def test_no_calls_give_no_messages(provider, response):
    assert export(provider, [purge]).run_sync(response) == []


@each_provider
@pytest.mark.parametrize("wrong", [None, '{"choices": []}', iter(()), {"error": {"message": "overloaded"}}])
def test_what_is_no_response_is_an_error_and_not_the_end_of_the_loop(provider, wrong):
    with pytest.raises(TypeError, match="whole response"):
        export(provider, [purge]).run_sync(wrong)


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        ("openai_chat", ("choices", 0, "message")),
        ("openai_responses", ("output",)),
        ("gemini", ("candidates", 0, "content")),
        ("bedrock", ("output", "message")),
    ],
)
def test_the_message_alone_is_enough(provider, path):
    part = reply(provider, ("purge", {"folder": "tmp"}))
    for step in path:
        part = part[step]
    assert texts(provider, export(provider, [purge]).run_sync(part)) == ["purged tmp"]


def test_results_repeat_what_routes_them():
    routing = {"caller": {"type": "program", "caller_id": "p"}, "namespace": "purge"}
    response = reply("openai_responses", ("purge", {}))
    response["output"][-1].update(routing)
    assert routing.items() <= openai_responses.export([purge]).run_sync(response)[0].items()
    response = reply("anthropic", ("purge", {}))
    response["content"][-1]["toolset_name"] = "files"
    assert anthropic.export([purge]).run_sync(response)[0]["content"][0]["toolset_name"] == "files"


def test_gemini_makes_up_no_id_and_refuses_a_rounded_integer():
    def fetch(key: int) -> int:
        return key

    parts = [{"functionCall": {"name": "fetch", "args": {"key": key}}} for key in (3.0, 2**53 + 2)]
    small, large = (
        p["functionResponse"] for p in gemini.export([fetch]).run_sync({"parts": parts})[0]["parts"]
    )
    assert small == {"name": "fetch", "response": {"output": "3"}}
    assert "error" in large["response"]


def test_strict_defaults():
    assert openai_chat.export([purge]).definitions[0]["function"]["strict"] is True
    assert openai_responses.export([purge]).definitions[0]["strict"] is True
    # Responses would try strict mode if the flag were left out.
    assert openai_responses.export([purge], strict=False).definitions[0]["strict"] is False
    assert "strict" not in anthropic.export([purge]).definitions[0]
    assert "strict" not in bedrock.export([purge]).definitions[0]["toolSpec"]


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
@pytest.mark.parametrize("deferred", [False, True])
def test_tools_over_a_request_wide_limit_go_out_non_strict_and_still_run(provider, deferred):
    def tally(counts: dict[str, int]) -> int:
        return sum(counts.values())

    api = export(provider, [tool(tally, name=f"t{n}", deferred=deferred) for n in range(22)], strict=True)
    flags = [item.get("toolSpec", item).get("strict", False) for item in api.definitions]
    assert flags[:22] == [True] * 20 + [False] * 2
    assert any("non-strict" in note for note in api.tools["t21"].notes)
    calls = [(name, api.tools[name].encode(counts={"a": 1, "b": 2})) for name in ("t0", "t21")]
    assert calls[0][1] != calls[1][1]
    assert texts(provider, api.run_sync(reply(provider, *calls))) == ["3", "3"]


def test_optional_parameters_count_across_the_request():
    def wide(a: int = 0, b: int = 0, c: int = 0, d: int = 0, e: int = 0): ...

    api = anthropic.export([tool(wide, name=f"t{n}") for n in range(6)], strict=True)
    assert ["strict" in item for item in api.definitions] == [True] * 4 + [False] * 2


@each_provider
def test_enabled_hides_and_refuses(provider):
    api = export(provider, [tool(purge, enabled=lambda user: user == "admin", deferred=True)])
    assert api.definitions_for("admin") == api.definitions != []
    assert api.definitions_for("guest") == []  # With no tool to find, there is no tool search either.
    assert "did not run" in texts(provider, api.run_sync(reply(provider, ("purge", {})), deps="guest"))[0]


@each_provider
def test_deferred_loading(provider):
    eager = export(provider, [purge]).definitions
    deferred = export(provider, [tool(purge, deferred=True)]).definitions
    if provider in ("anthropic", "openai_responses"):
        assert deferred[0] == eager[0] | {"defer_loading": True}
        assert deferred[1]["type"].startswith("tool_search")
    else:
        assert deferred == eager


@each_provider
@pytest.mark.parametrize("description", ["", " \n"])
def test_an_empty_description_is_left_out(provider, description):
    def ping(): ...

    assert "description" not in json.dumps(
        export(provider, [tool(ping, description=description)]).definitions
    )


@each_provider
def test_definitions_are_the_callers_to_change(provider):
    api = export(provider, [purge])
    before = json.dumps(api.definitions)
    api.definitions[0]["cache_control"] = {"type": "ephemeral"}
    assert json.dumps(api.definitions) == before


@pytest.mark.parametrize("provider", ["openai_chat", "openai_responses", "anthropic"])
def test_a_dialect_replaces_strict_mode(provider):
    def tally(counts: dict[str, int]) -> int:
        return sum(counts.values())

    api = export(provider, [tally], dialect=LOCAL)
    assert api.tools["tally"].dialect is LOCAL
    assert '"strict": true' not in json.dumps(api.definitions)
    call = ("tally", api.tools["tally"].encode(counts={"a": 1, "b": 2}))
    assert texts(provider, api.run_sync(reply(provider, call))) == ["3"]
    with pytest.raises(ValueError, match="contradicts"):
        export(provider, [tally], dialect=LOCAL, strict=True)
    with pytest.raises(TypeError, match="LOCAL"):
        export(provider, [tally], dialect="local")


@each_provider
def test_a_loop_gets_the_instructions_and_a_direct_result(provider):
    @tool(return_direct=True)
    def finish(fail: bool):
        if fail:
            raise ToolError("Not yet.")
        return 7

    api = export(provider, Toolset([purge, finish], instructions="Be careful."))
    assert api.instructions == "Be careful."
    assert api.run_sync(reply(provider, ("purge", {}), ("finish", {"fail": True}))).direct is None
    messages = api.run_sync(reply(provider, ("purge", {}), ("finish", {"fail": False})))
    assert messages.direct.value == 7
    assert pickle.loads(pickle.dumps(messages)) == json.loads(json.dumps(messages)) == messages
