"""The tools that MCP's conformance suite calls by name, served by `mcp.app`."""

import base64
import io
import warnings
import wave
from typing import Annotated

import anyio
from mcp import types
from mcp.shared.exceptions import MCPDeprecationWarning
from pydantic import Field

from toolcast import Audio, Context, File, Image, Tool, ToolError, Toolset, tool

# Logging and sampling belong to the older revisions, which the suite tests too.
warnings.simplefilter("ignore", MCPDeprecationWarning)

PIXEL = Image(
    base64.b64decode(
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
    ),
    "image/png",
)


@tool
def test_simple_text() -> str:
    """Return text."""
    return "Some text."


@tool
def test_image_content() -> Image:
    """Return an image."""
    return PIXEL


@tool
def test_audio_content() -> Audio:
    """Return a moment of silence."""
    with wave.open(buffer := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16))
    return Audio(buffer.getvalue(), "audio/wav")


@tool
def test_embedded_resource() -> File:
    """Return a file."""
    return File(b"A note.", "text/plain", "note.txt")


@tool
def test_multiple_content_types() -> list[str | Image | File]:
    """Return text, an image and a file."""
    return ["Three kinds:", PIXEL, File(b'{"n":1}', "application/json", "n.json")]


@tool
def test_error_handling() -> str:
    """Fail."""
    raise ToolError("This tool always fails.")


@tool
async def test_tool_with_progress(ctx: Context) -> str:
    """Report progress three times."""
    for done in (0, 50, 100):
        ctx.progress(done, 100)
        await anyio.sleep(0.05)
    return "Done."


@tool
async def test_tool_with_logging(ctx: Context) -> str:
    """Send three log messages."""
    for step in ("started", "processing data", "completed"):
        await ctx.native.session.send_log_message("info", step, related_request_id=ctx.native.request_id)
        await anyio.sleep(0.05)
    return "Done."


@tool
async def test_sampling(ctx: Context, prompt: str) -> str:
    """Ask the client's model."""
    message = types.SamplingMessage(role="user", content=types.TextContent(text=prompt))
    session, request_id = ctx.native.session, ctx.native.request_id
    answer = await session.create_message([message], max_tokens=100, related_request_id=request_id)
    return f"The model said: {answer.content.text}"


async def ask(ctx, message, **fields):
    form = {"type": "object", "properties": fields}
    answer = await ctx.native.session.elicit_form(message, form, ctx.native.request_id)
    return f"{answer.action}: {answer.content}"


TEXT = {"type": "string"}


@tool
async def test_elicitation(ctx: Context, message: str) -> str:
    """Ask the user."""
    return await ask(ctx, message, username=TEXT, email=TEXT)


@tool
async def test_elicitation_sep1034_defaults(ctx: Context) -> str:
    """Ask with defaults."""
    return await ask(
        ctx,
        "Who are you?",
        name=TEXT | {"default": "John Doe"},
        age={"type": "integer", "default": 30},
        score={"type": "number", "default": 95.5},
        status=TEXT | {"enum": ["active", "inactive", "pending"], "default": "active"},
        verified={"type": "boolean", "default": True},
    )


@tool
async def test_elicitation_sep1330_enums(ctx: Context) -> str:
    """Ask with each kind of choice."""
    plain = TEXT | {"enum": ["option1", "option2", "option3"]}
    titled = [{"const": f"value{n}", "title": f"Choice {n}"} for n in (1, 2, 3)]
    return await ask(
        ctx,
        "Choose.",
        untitledSingle=plain,
        titledSingle=TEXT | {"oneOf": titled},
        legacyEnum=TEXT | {"enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
        untitledMulti={"type": "array", "items": plain},
        titledMulti={"type": "array", "items": {"anyOf": titled}},
    )


@tool
def test_custom_header(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    """Take an argument that is mirrored in a header."""
    return region


contact = Tool.from_schema(
    lambda arguments: "Saved.",
    name="json_schema_2020_12_tool",
    description="Take a schema that uses the whole of draft 2020-12.",
    input_schema={
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": TEXT}}},
        "properties": {
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": TEXT | {"enum": ["phone", "email"]},
            **dict.fromkeys(("name", "phone", "email"), TEXT),
        },
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": False,
    },
)

tools = Toolset([item for item in list(globals().values()) if isinstance(item, Tool)], name="conformance")
