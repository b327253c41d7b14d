"""Only a call that the model finished, and that was meant for our tools, runs."""

import itertools
import random
import types

import pytest

from live.conversations import CONVERSATIONS
from providers.exported import each_provider, export, texts
from providers.loopback import PROVIDERS, answers, reply
from providers.streams import accumulated, stream_of
from toolcast import Toolset, tool

CUT_OFF = "The response was cut off, so the call to purge did not run."


@pytest.fixture
def ran():
    return []


@pytest.fixture
def purge(ran):
    async def purge(table: str = "all", days: int = 0, keep: list[int] | None = None) -> str:
        ran.append({"table": table, "days": days, "keep": keep})
        return "done"

    return purge


@pytest.mark.parametrize("provider", ["anthropic", "openai_chat", "openai_responses", "gemini"])
def test_a_stream_cut_at_any_byte_runs_only_its_finished_calls(server, provider, purge, ran):
    pytest.importorskip(CONVERSATIONS[provider].sdk)
    client, api = CONVERSATIONS[provider]("m", "", server.url).client, export(provider, [purge])
    rng = random.Random(provider)
    meant = [
        {
            "table": rng.choice(["größe", 'a"}', "大阪"]),
            "days": rng.randrange(100, 999),
            "keep": [10 + n, 200],
        }
        for n in range(2)
    ]
    events = stream_of(provider, [("purge", arguments) for arguments in meant])
    ends = list(itertools.accumulate(map(len, events)))
    # The SDKs parse whole events, so a cut after each one, and a sample of the bytes between, reach every state.
    for length in sorted({*ends, *rng.sample(range(ends[-1]), 25)}):
        ran.clear()
        server.replies.append(b"".join(events)[:length])
        for response in accumulated(provider, client):
            api.run_sync(response)
        assert ran in ([], meant[:1], meant[1:], meant), length
    assert ran == (meant[1:] if provider == "gemini" else meant)


@each_provider
@pytest.mark.parametrize("reason", ["error", "abort", "a_reason_of_next_year"])
def test_nothing_runs_after_a_reason_that_is_not_listed(provider, reason, purge, ran):
    response = reply(provider, ("purge", {"days": 365}), ("purge", {"days": 3}), stop=reason)
    assert texts(provider, export(provider, [purge]).run_sync(response)) == [CUT_OFF] * 2
    assert ran == []


@pytest.mark.parametrize(("provider", "field"), [("anthropic", "stop_reason"), ("bedrock", "stopReason")])
@pytest.mark.parametrize("reason", ["stop_sequence", None, "left out"])
def test_an_interrupted_response_runs_all_but_its_last_call(provider, field, reason, purge):
    response = reply(provider, ("purge", {"days": 365}), ("purge", {"days": 3})) | {
        field: reason,
        "usage": {},
    }
    if reason == "left out":
        del response[field]
    assert texts(provider, export(provider, [purge]).run_sync(response)) == ["done", CUT_OFF]


def test_calls_of_a_model_that_handed_over_to_a_fallback_do_not_run(purge, ran):
    response = reply("anthropic", ("purge", {"days": 3}), ("purge", {"days": 365}))
    response["content"].insert(2, {"type": "fallback"})
    api = export("anthropic", [purge])
    assert texts("anthropic", api.run_sync(response)) == [CUT_OFF, "done"]
    assert [call["days"] for call in ran] == [365]
    resumed = api.run_sync(response | {"incomplete_content": []})
    assert answers("anthropic", resumed) == [("c1", "done", False)]


def addressed_elsewhere(provider):
    response = reply(provider, ("purge", {}))
    if provider == "anthropic":
        response["content"][-1]["toolset_name"] = "browser"
    elif provider == "openai_responses":
        response["output"][-1]["namespace"] = "crm"
    else:
        custom = {"id": "c0", "type": "custom", "custom": {"name": "purge", "input": "{}"}}
        response["choices"][0]["message"]["tool_calls"] = [custom]
    return response


@pytest.mark.parametrize("provider", ["anthropic", "openai_responses", "openai_chat"])
def test_a_call_to_somebody_elses_tool_of_our_name_is_unknown(provider, purge, ran):
    seen = []
    api = export(provider, Toolset([tool(purge, approval=True)], observe=seen.append))
    assert api.pending_sync(addressed_elsewhere(provider)) == []
    [text] = texts(provider, api.run_sync(addressed_elsewhere(provider), answers={"c0": True}))
    assert text.startswith("Unknown tool")
    assert ran == []
    assert [outcome.status for outcome in seen] == ["unknown"]


@pytest.mark.parametrize(
    ("ours", "called", "runs"),
    [(None, "purge", True), ("crm", "crm", True), ("crm", None, False), ("crm", "erp", False)],
)
def test_responses_runs_the_calls_in_its_own_namespace(ours, called, runs, purge, ran):
    response = reply("openai_responses", ("purge", {}))
    response["output"][-1]["namespace"] = called
    export("openai_responses", [purge], namespace=ours).run_sync(response)
    assert bool(ran) is runs


def test_a_namespace_is_described_by_the_instructions(purge):
    types = pytest.importorskip("openai.types.responses")
    tools = Toolset([purge], instructions="Customer records.")
    [group] = export("openai_responses", tools, namespace="crm").definitions
    assert group["tools"] == export("openai_responses", tools).definitions
    assert types.NamespaceTool.model_validate(group).description == "Customer records."


@each_provider
def test_observers_see_cut_off_and_unknown_calls(provider, purge):
    seen = []
    api = export(provider, Toolset([purge], observe=seen.append))
    api.run_sync(reply(provider, ("purge", {}), stop="error"), deps="ann")
    api.run_sync(reply(provider, ("prune", {})), deps="ann")
    assert [(each.status, each.name, each.context.deps, each.context.call_id) for each in seen] == [
        ("invalid", "purge", "ann", "c0"),
        ("unknown", "prune", "ann", "c0"),
    ]


def message_of(provider, response):
    return {
        "openai_chat": lambda: response["choices"][0]["message"],
        "openai_responses": lambda: response["output"],
        "anthropic": lambda: {"role": "assistant", "content": response["content"]},
        "gemini": lambda: response["candidates"][0]["content"],
        "bedrock": lambda: response["output"]["message"],
    }[provider]()


@pytest.mark.parametrize(("provider", "other"), list(itertools.permutations(PROVIDERS, 2)))
def test_another_providers_response_is_an_error(provider, other, purge):
    response = reply(other, ("purge", {}))
    for wrong in (response, message_of(other, response)):
        with pytest.raises(TypeError, match="whole response"):
            export(provider, [purge]).run_sync(wrong)


@each_provider
@pytest.mark.parametrize(
    "wrong",
    [
        types.SimpleNamespace(status_code=200, content=b"{}"),
        types.SimpleNamespace(content="Hello.", output="Hello.", message="Hello."),
        {"role": "user", "content": [{"type": "text", "text": "Hello."}]},
        {"object": "chat.completion.chunk", "choices": []},
        {"type": "message_start", "message": {"role": "assistant", "content": []}},
        [{"type": "response.created"}],
    ],
)
def test_what_only_resembles_a_response_is_an_error(provider, wrong, purge):
    api = export(provider, [purge])
    for method in (api.run_sync, api.pending_sync):
        with pytest.raises(TypeError, match="whole response"):
            method(wrong)
