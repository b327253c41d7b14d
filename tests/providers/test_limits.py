"""What goes back to a provider is within its hard limits."""

import io
import json

import pytest

from providers.exported import export, texts
from providers.loopback import answers, reply
from toolcast import File, Image, Result, ToolError, Toolset, tool
from toolcast_adapters import bedrock
from toolcast_adapters._shared.image_header import read_header

REQUEST_BYTES = {
    "openai_chat": 50_000_000,
    "openai_responses": 50_000_000,
    "anthropic": 32_000_000,
    "gemini": 20 * 2**20,
    "bedrock": 20_000_000,
}
WITH_MEDIA = ["openai_responses", "anthropic", "gemini", "bedrock"]


def sent(provider, *values, **options):
    """The messages for a turn whose calls return these values."""

    async def give(at: int):
        return values[at]

    calls = [("give", {"at": at}) for at in range(len(values))]
    return export(provider, [give], **options).run_sync(reply(provider, *calls))


def on_the_wire(messages):
    return json.dumps(messages, ensure_ascii=False, default=lambda data: "A" * (len(data) * 4 // 3))


def picture(kind, size, **options):
    pillow = pytest.importorskip("PIL.Image")
    pillow.new(options.pop("mode", "RGB"), size).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("provider", ["openai_chat", "openai_responses"])
@pytest.mark.parametrize("as_file", [False, True])
def test_a_text_is_cut_to_the_longest_string_that_openai_takes(provider, as_file):
    log = "a line of the log\n" * 600_000
    [text] = texts(provider, sent(provider, File(log.encode(), "text/plain") if as_file else log))
    assert 10_000_000 < len(text) <= 10_485_760
    assert text.splitlines()[-2] == "a line of the log" and text.endswith("Narrow the call.]")


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "bedrock"])
def test_long_results_share_the_request_and_short_ones_stay_whole(provider):
    long = "大阪" * 2_000_000
    messages = sent(provider, long, "Paid.", long, long)
    assert len(on_the_wire(messages).encode()) < REQUEST_BYTES[provider]
    first, short, *others = texts(provider, messages)
    assert short == "Paid."
    assert all(text.startswith("大阪") and "[Cut:" in text[-80:] for text in (first, *others))
    assert not any(flag for _, _, flag in answers(provider, messages))


@pytest.mark.parametrize("provider", WITH_MEDIA)
def test_media_that_overfill_the_request_are_left_out(provider):
    wire = on_the_wire(sent(provider, *[Image(bytes(3_500_000), "image/png")] * 12))
    assert 10_000_000 < len(wire) < REQUEST_BYTES[provider]
    assert "this turn has no room" in wire


@pytest.mark.parametrize("provider", WITH_MEDIA)
@pytest.mark.parametrize("size", [0, 25_000_000])
def test_an_image_that_would_be_refused_is_left_out_and_the_text_stays(provider, size):
    wire = on_the_wire(sent(provider, ["Here.", Image(bytes(size), "image/png")]))
    assert len(wire) < 500 and "Here." in wire and "Left out: image" in wire


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
@pytest.mark.parametrize("height", [8000, 8001])
def test_a_screenshot_of_a_long_page_is_left_out(provider, height):
    wire = on_the_wire(sent(provider, Image(picture("PNG", (2, height)), "image/png")))
    assert ("2 by 8001 pixels" in wire) is ("Left out" in wire) is (height > 8000)


@pytest.mark.parametrize(
    ("message_id", "arrives"), [("msg_1", True), ("msg_bdrk_1", False), ("msg_vrtx_1", False)]
)
def test_claude_takes_smaller_images_on_other_platforms(message_id, arrives):
    def scan():
        return Image(bytes(5_000_000), "image/png")

    messages = export("anthropic", [scan]).run_sync(reply("anthropic", ("scan", {})) | {"id": message_id})
    assert ("Left out" not in on_the_wire(messages)) is arrives


def test_an_image_goes_out_under_its_real_type():
    [message] = sent("anthropic", Image(picture("JPEG", (2, 2)), "image/png"))
    assert message["content"][0]["content"][0]["source"]["media_type"] == "image/jpeg"


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("PNG", {}),
        ("GIF", {}),
        ("JPEG", {}),
        ("JPEG", {"progressive": True, "icc_profile": bytes(99_000)}),
        ("WEBP", {}),
        ("WEBP", {"lossless": True}),
        ("WEBP", {"mode": "RGBA"}),
    ],
)
def test_an_images_header_is_read_and_a_broken_one_raises_nothing(kind, options):
    data = picture(kind, (301, 7), **options)
    whole = (f"image/{kind.lower()}", 301, 7)
    assert read_header(data) == whole
    assert {read_header(data[:length]) for length in range(200)} <= {None, whole}


@pytest.mark.parametrize("provider", WITH_MEDIA)
def test_media_can_be_turned_off(provider):
    [text] = texts(provider, sent(provider, Image(b"png", "image/png"), media=False))
    assert text.startswith("[Left out: image")


def test_bedrocks_status_can_be_turned_off():
    def refuse():
        raise ToolError("Not today.")

    [message] = bedrock.export([refuse], status=False).run_sync(reply("bedrock", ("refuse", {})))
    assert message["content"] == [
        {"toolResult": {"toolUseId": "c0", "content": [{"text": "Error: Not today."}]}}
    ]


def test_tools_past_the_most_in_a_request_get_a_note():
    def ping(): ...

    api = export("openai_chat", Toolset([tool(ping, name=f"t{n}") for n in range(129)]))
    assert api.tools["t127"].notes == []
    assert "128 tools" in api.tools["t128"].notes[0]
    assert len(api.definitions) == 129


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
def test_an_error_holds_only_text(provider):
    def fail():
        return Result([Image(b"png", "image/png")], is_error=True)

    [(_, text, flag)] = answers(provider, export(provider, [fail]).run_sync(reply(provider, ("fail", {}))))
    assert flag and text.startswith("[Left out: image")


def test_bedrock_keeps_to_its_limits_on_media():
    def scan(size: int):
        return Image(bytes(size), "image/png")

    def sheet():
        return File(b"x", "application/vnd.ms-excel", "a.xls")

    calls = [("scan", {"size": 4_000_000}), *[("scan", {"size": 1})] * 21, *[("sheet", {})] * 6]
    [message] = bedrock.export([scan, sheet]).run_sync(reply("bedrock", *calls))
    contents = [block["toolResult"]["content"] for block in message["content"]]
    kinds = [[kind for block in content for kind in block] for content in contents]
    assert kinds == [["text"], *[["image"]] * 20, ["text"], *[["text", "document"]] * 5, ["text"]]
    assert all("Left out" in contents[at][0]["text"] for at in (0, 21, 27))
    assert len({content[1]["document"]["name"] for content in contents[22:27]}) == 5
