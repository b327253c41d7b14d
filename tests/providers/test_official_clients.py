"""Each provider module with its official client, against a loopback server."""

import base64
import json
from collections.abc import Iterator
from decimal import Decimal

import pytest
from pydantic import TypeAdapter

from live.check import EXPECTED, book_delivery, check, variants
from live.conversations import CONVERSATIONS
from providers.loopback import PROVIDERS, answers, reply
from toolcast import Audio, File, Image, ToolError, tool

PNG = b"\x89PNG\r\n\x1a\n\xfb\xff\xfe"  # Its base64 differs between the standard and the URL-safe alphabet.
PDF = b"%PDF-1.7\xff"
PNG64, PDF64 = (base64.b64encode(data).decode() for data in (PNG, PDF))


def price(item_name: str, maxCount: int = 2, extras: dict[str, int] | None = None) -> dict:
    """Price an item."""
    return {"item": item_name, "total": Decimal("1.50") * maxCount, "$ref": "大阪"}


def refuse():
    raise ToolError("Not today.")


def report():
    """A report."""
    return [
        "Here.",
        Image(PNG, "image/png"),
        File(PDF, "application/pdf", "q1.pdf"),
        Audio(b"RIFF", "audio/wav"),
    ]


def exchange(server, provider, tools, calls, **options):
    """One round trip. Gives the API object, the definitions on the wire and the results on the wire."""
    pytest.importorskip(CONVERSATIONS[provider].sdk)
    conversation = CONVERSATIONS[provider]("m", "Go.", server.url)
    api = conversation.adapter.export(tools, **options)
    sent = reply(provider, *calls)
    server.replies += [sent, reply(provider)]
    response = conversation.ask(api.definitions)
    results = api.run_sync(response)
    assert api.run_sync(sent) == results
    if hasattr(response, "model_dump"):
        assert api.run_sync(response.model_dump(warnings=False)) == results
    conversation.history += results
    assert api.run_sync(conversation.ask(api.definitions)) == []
    body = server.requests[-1]
    history = body.get("messages") or body.get("input") or body["contents"]
    return api, body.get("toolConfig", body)["tools"], history[-len(results) :]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_results_and_errors_arrive_in_order(server, provider):
    calls = [
        ("price", {"item_name": "nut", "maxCount": 3}),
        ("refuse", {}),
        ("prise", {}),
        ("price", {"x": 1}),
    ]
    _, _, results = exchange(server, provider, [price, refuse], calls)
    ids, texts, flags = zip(*answers(provider, results), strict=True)
    assert ids == ("c0", "c1", "c2", "c3")
    assert texts[:2] == ('{"item":"nut","total":"4.50","$ref":"大阪"}', "Not today.")
    assert "Unknown tool prise" in texts[2] and "price" in texts[2]
    assert "item_name" in texts[3]
    assert flags == ((None,) * 4 if provider.startswith("openai") else (False, True, True, True))


@pytest.mark.parametrize("provider", ["openai_chat", "openai_responses", "anthropic", "bedrock"])
@pytest.mark.parametrize("strict", [False, True])
def test_definitions_go_out_unchanged(server, provider, strict):
    tools = [price, refuse, tool(report, deferred=True)]
    api, definitions, _ = exchange(server, provider, tools, [("refuse", {})], strict=strict)
    assert definitions == api.definitions


@pytest.mark.parametrize("variant", [0, 1])
def test_gemini_definitions_keep_their_property_names(server, variant):
    options = variants("gemini")[variant]
    api, [group], _ = exchange(server, "gemini", [price, refuse], [("refuse", {})], **options)
    priced, bare = group["functionDeclarations"]
    assert "description" not in bare
    if variant:
        assert list(priced["parameters"]["properties"]) == ["item_name", "maxCount", "extras"]
        assert "parameters" not in bare
    else:
        schema = priced.get("parametersJsonSchema") or priced["parameters_json_schema"]
        assert schema == api.tools["price"].input_schema


LEFT_OUT = "[Left out: audio (audio/wav, 4 bytes), which cannot be sent to this model.]"


def test_chat_says_what_it_left_out(server):
    _, _, [message] = exchange(server, "openai_chat", [report], [("report", {})])
    assert message["content"].startswith("Here.\n")
    assert message["content"].count("Left out") == 3


@pytest.mark.parametrize("audio", [False, True])
def test_responses_media(server, audio):
    _, _, [item] = exchange(server, "openai_responses", [report], [("report", {})], audio=audio)
    sound = {"type": "input_audio", "audio_url": "data:audio/wav;base64,UklGRg=="}
    assert item["output"] == [
        {"type": "input_text", "text": "Here."},
        {"type": "input_image", "image_url": f"data:image/png;base64,{PNG64}"},
        {"type": "input_file", "file_data": f"data:application/pdf;base64,{PDF64}", "filename": "q1.pdf"},
        sound if audio else {"type": "input_text", "text": LEFT_OUT},
    ]


def test_anthropic_media(server):
    _, _, [message] = exchange(server, "anthropic", [report], [("report", {})])
    assert message["content"][0]["content"] == [
        {"type": "text", "text": "Here."},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG64}},
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": PDF64}},
        {"type": "text", "text": LEFT_OUT},
    ]


def test_gemini_media_and_thought_signature(server):
    _, _, [message] = exchange(server, "gemini", [report], [("report", {})])
    from google.genai import types

    answer = types.Content.model_validate_json(json.dumps(message)).parts[0].function_response
    assert [(p.inline_data.mime_type, p.inline_data.data) for p in answer.parts] == [
        ("image/png", PNG),
        ("application/pdf", PDF),
    ]
    assert answer.response["output"].startswith("Here.") and LEFT_OUT in answer.response["output"]
    assert server.requests[-1]["contents"][1]["parts"][0]["thoughtSignature"] == "c2lnbmVk"


def test_bedrock_media(server):
    _, _, [message] = exchange(server, "bedrock", [report], [("report", {})])
    assert message["content"][0]["toolResult"]["content"] == [
        {"text": "Here."},
        {"image": {"format": "png", "source": {"bytes": PNG64}}},
        {"document": {"format": "pdf", "name": "c0-2", "source": {"bytes": PDF64}}},
        {"text": LEFT_OUT},
    ]


def _settled(value):
    """pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {key: _settled(item) for key, item in value.items()}
    return [*map(_settled, value)] if isinstance(value, (list, Iterator)) else value


@pytest.mark.parametrize(
    ("provider", "module", "definition", "result"),
    [
        ("openai_chat", "openai.types.chat", "ChatCompletionToolParam", "ChatCompletionToolMessageParam"),
        ("openai_responses", "openai.types.responses", "ToolParam", "ResponseInputItemParam"),
        ("anthropic", "anthropic.types", "ToolUnionParam", "MessageParam"),
    ],
)
def test_shapes_fit_the_types_of_clients_that_check_nothing(server, provider, module, definition, result):
    types = pytest.importorskip(module)
    tools = [price, refuse, tool(report, deferred=True)]
    _, definitions, results = exchange(server, provider, tools, [("report", {}), ("refuse", {})], strict=True)
    for name, items in ((definition, definitions), (result, results)):
        adapter = TypeAdapter(list[getattr(types, name)])
        assert _settled(adapter.validate_python(items)) == items  # An unknown key would be dropped.


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("variant", [0, 1])
def test_the_live_check_passes_with_a_good_model(server, provider, variant):
    pytest.importorskip(CONVERSATIONS[provider].sdk)
    options = variants(provider)[variant]
    adapter = pytest.importorskip(f"toolcast_adapters.{provider}")
    values = dict(zip(("items", "position", "day", "insured", "box"), EXPECTED, strict=False))
    arguments = adapter.export([book_delivery], **options).tools["book_delivery"].encode(**values)
    server.replies += [reply(provider, ("book_delivery", arguments)), reply(provider)]
    check(provider, "m", server.url, **options)
    assert "Booked." in json.dumps(server.requests[1])


def test_the_live_check_fails_if_the_model_calls_nothing(server):
    pytest.importorskip("openai")
    server.replies.append(reply("openai_chat"))
    with pytest.raises(AssertionError):
        check("openai_chat", "m", server.url)
