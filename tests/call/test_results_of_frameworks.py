"""A framework's own result gives its text, media and error flag, and never what is meant for the application."""

import base64
import importlib

import pytest

from toolcast import Audio, File, Image, Result, Toolset, tool

PNG = Image(b"\x89PNG", "image/png")
PDF = File(b"%PDF", "application/pdf", "a.pdf")
PRIVATE = {"token": "hunter2", "handle": object()}


def mcp_image(module):
    # The helper moved between versions 1 and 2 of the SDK.
    moved = importlib.util.find_spec("mcp.server.mcpserver")
    return importlib.import_module(moved.name if moved else "mcp.server.fastmcp").Image(
        data=PNG.data, format="png"
    )


def mcp_result(types):
    blocks = [
        {"type": "text", "text": "No."},
        {"type": "audio", "data": base64.b64encode(b"RIFF").decode(), "mimeType": "audio/wav"},
        {
            "type": "resource",
            "resource": {"uri": "file:///a.pdf", "blob": PDF.base64, "mimeType": PDF.media_type},
        },
    ]
    return types.CallToolResult.model_validate({"content": blocks, "isError": True, "_meta": PRIVATE})


def handoff(types):
    from langchain_core.messages import ToolMessage

    history = [ToolMessage("hunter2", tool_call_id="old"), ToolMessage("ok", tool_call_id="new")]
    return types.Command(goto=[types.Send("worker", PRIVATE)], update={"messages": history, "state": PRIVATE})


CASES = [
    (
        "pydantic_ai",
        lambda m: m.ToolReturn(
            {"a": 1}, content=["See", m.BinaryContent(PNG.data, media_type="image/png")], metadata=PRIVATE
        ),
        ['{"a":1}', "See", PNG],
        False,
    ),
    (
        "pydantic_ai",
        lambda m: m.ImageUrl("https://example.com/a.png"),
        ["[image: https://example.com/a.png]"],
        False,
    ),
    (
        "agents",
        lambda m: [m.ToolOutputText(text="See"), m.ToolOutputImage(image_url=PNG.data_url)],
        ["See", PNG],
        False,
    ),
    ("agents", lambda m: m.ToolOutputFileContent(file_data=PDF.data_url, filename="a.pdf"), [PDF], False),
    ("agents", lambda m: m.ToolOutputFileContent(file_data=PDF.base64, filename="a.pdf"), [PDF], False),
    ("mcp.types", mcp_result, ["No.", Audio(b"RIFF", "audio/wav"), PDF], True),
    (
        "mcp.types",
        lambda m: m.CallToolResult.model_validate({"content": [], "structuredContent": {"a": 1}}),
        ['{"a":1}'],
        False,
    ),
    ("mcp", mcp_image, [PNG], False),
    ("fastmcp.tools", lambda m: m.ToolResult("No.", meta=PRIVATE, is_error=True), ["No."], True),
    (
        "fastmcp.utilities.types",
        lambda m: [m.Image(data=PNG.data), m.File(data=PDF.data, format="pdf", name="a")],
        [PNG, PDF],
        False,
    ),
    (
        "langchain_core.messages",
        lambda m: m.ToolMessage("No.", tool_call_id="1", artifact=PRIVATE, status="error"),
        ["No."],
        True,
    ),
    (
        "langchain_core.messages",
        lambda m: m.ToolMessage(
            [
                {"type": "text", "text": "See"},
                {"type": "image", "base64": PNG.base64, "mime_type": "image/png"},
                {"type": "image_url", "image_url": {"url": PNG.data_url}},
            ],
            tool_call_id="1",
        ),
        ["See", PNG, PNG],
        False,
    ),
    ("langgraph.types", handoff, ["ok"], False),
    ("langgraph.types", lambda m: [m.Command(update=PRIVATE), handoff(m)], ["ok"], False),
    ("langgraph.types", lambda m: m.Command(update=PRIVATE), ["(no output)"], False),
]


@pytest.mark.parametrize(("module", "make", "content", "is_error"), CASES)
def test_the_neutral_reading(module, make, content, is_error):
    value = make(pytest.importorskip(module))

    def f():
        return value

    f.__annotations__ = {"return": list[type(value[0])] if isinstance(value, list) else type(value)}
    result = tool(f).invoke_sync()
    assert (result.content, result.is_error) == (content, is_error)
    assert result.value is result.native is value
    assert tool(f).output_schema is None


def test_inside_another_value_it_gives_only_its_text():
    ai = pytest.importorskip("pydantic_ai")
    assert (
        tool(lambda: {"a": ai.ToolReturn("ok", metadata=PRIVATE)}, name="f").invoke_sync().text
        == '{"a":"ok"}'
    )


def test_it_is_no_longer_native_once_the_text_has_changed():
    value = pytest.importorskip("pydantic_ai").ToolReturn("hunter2 " * 100)
    plain = tool(lambda: value, name="f")

    async def redact(call, proceed):
        return Result("****", value=(await proceed()).value)

    for options in ({"middleware": [redact]}, {"max_result_chars": 100}):
        result = Toolset([plain], **options)["f"].invoke_sync()
        assert (result.value, result.native) == (value, None)
