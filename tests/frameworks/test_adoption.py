"""Every source, into every target that is installed beside it.

Each source writes the same tool in its own style: `stock(sku, count)` gives text, or an error, a crash or a
picture for the SKUs of those names. Where the style has a way, the tool is read-only and a copy needs approval.
"""

import base64
import contextlib
from typing import Annotated, NamedTuple, TypedDict

import pytest
from pydantic import Field

from contract.support import failed, is_same, png, supports
from toolcast import Image, Tool, ToolError, tool
from toolcast_adapters.testing import aplay, installed_targets

ABOUT, SKU, MISSING = "Count the stock.", "The item's code.", "No such item."
PICTURE = png(8)
ENCODED = base64.b64encode(PICTURE).decode()


class Adopted(NamedTuple):
    stock: Tool
    gated: Tool | None = None
    has_hints: bool = False


def answer(sku, count, error, picture):
    if sku == "error":
        raise error(MISSING)
    if sku == "crash":
        raise RuntimeError("hunter2")
    return picture if sku == "picture" else f"{count + 1} of {sku}"


class Fields(TypedDict):
    sku: Annotated[str, SKU]
    count: int


CLAUDE_SCHEMAS = {
    "claude_types": {"sku": Annotated[str, SKU], "count": int},
    "claude_typed_dict": Fields,
    "claude_json_schema": {
        "type": "object",
        "properties": {"sku": {"type": "string", "description": SKU}, "count": {"type": "integer"}},
        "required": ["sku", "count"],
    },
}


def from_claude(schema):
    sdk = pytest.importorskip("claude_agent_sdk")
    from toolcast_adapters import claude

    @sdk.tool("stock", ABOUT, schema, annotations=sdk.ToolAnnotations(readOnlyHint=True))
    async def stock(args):
        try:
            text = answer(args["sku"], args["count"], LookupError, "Look.")
        except LookupError as error:
            return {"content": [{"type": "text", "text": str(error)}], "is_error": True}
        picture = [{"type": "image", "data": ENCODED, "mimeType": "image/png"}] * (text == "Look.")
        return {"content": [{"type": "text", "text": text}, *picture]}

    return Adopted(claude.adopt(stock), has_hints=True)


def sdk_picture(agents):
    return [
        agents.ToolOutputText(text="Look."),
        agents.ToolOutputImage(image_url=f"data:image/png;base64,{ENCODED}"),
    ]


def from_base_tool():
    swarm, agents = pytest.importorskip("agency_swarm"), pytest.importorskip("agents")
    from toolcast_adapters import agency_swarm

    class Stock(swarm.BaseTool):
        """Count the stock."""

        sku: str = Field(description=SKU)
        count: int

        async def run(self):
            return answer(self.sku, self.count, ToolError, sdk_picture(agents))

    return Adopted(agency_swarm.adopt(Stock, name="stock"))


def from_function_tool():
    agents = pytest.importorskip("agents")
    from toolcast_adapters import openai_agents

    def stock(sku: Annotated[str, SKU], count: int):
        """Count the stock."""
        return answer(sku, count, LookupError, sdk_picture(agents))

    def word(ctx, error):
        return MISSING if isinstance(error, LookupError) else "It broke."

    plain = agents.function_tool(stock, failure_error_function=word)
    gated = agents.function_tool(stock, needs_approval=True)
    return Adopted(openai_agents.adopt(plain), openai_agents.adopt(gated, name="gated"))


def from_pydantic_ai():
    ai = pytest.importorskip("pydantic_ai")
    from pydantic_ai.tools import ToolAnnotations

    from toolcast_adapters import pydantic_ai

    def stock(sku: Annotated[str, Field(description=SKU)], count: int):
        """Count the stock."""
        return answer(sku, count, ai.ModelRetry, ["Look.", ai.BinaryContent(PICTURE, media_type="image/png")])

    plain, gated = (
        ai.Tool(stock, annotations=ToolAnnotations(read_only=True)),
        ai.Tool(stock, requires_approval=True),
    )
    return Adopted(pydantic_ai.adopt(plain), pydantic_ai.adopt(gated, name="gated"), has_hints=True)


def from_langchain():
    pytest.importorskip("langchain")
    from langchain_core import tools

    from toolcast_adapters import langchain

    @tools.tool
    def stock(sku: Annotated[str, SKU], count: int):
        """Count the stock."""
        picture = [
            {"type": "text", "text": "Look."},
            {"type": "image", "base64": ENCODED, "mime_type": "image/png"},
        ]
        return answer(sku, count, tools.ToolException, picture)

    stock.metadata = {"readOnlyHint": True}
    return Adopted(langchain.adopt(stock), has_hints=True)


@contextlib.asynccontextmanager
async def from_mcp():
    if "mcp" not in installed_targets():
        pytest.skip("needs mcp 2")
    from toolcast_adapters import mcp

    @tool(read_only=True)
    def stock(sku: Annotated[str, SKU], count: int):
        """Count the stock."""
        return answer(sku, count, ToolError, ["Look.", Image(PICTURE, "image/png")])

    async with mcp.connect(mcp.export([stock])) as remote:
        yield Adopted(remote["stock"], has_hints=True)


SOURCES = {
    **{name: lambda schema=schema: from_claude(schema) for name, schema in CLAUDE_SCHEMAS.items()},
    "base_tool": from_base_tool,
    "function_tool": from_function_tool,
    "pydantic_ai": from_pydantic_ai,
    "langchain": from_langchain,
}


@pytest.mark.anyio
@pytest.mark.parametrize("target", installed_targets())
@pytest.mark.parametrize("source", [*SOURCES, "mcp"])
async def test_an_adopted_tool_arrives_intact(source, target):
    async with from_mcp() if source == "mcp" else contextlib.nullcontext(SOURCES[source]()) as adopted:
        steps = [("stock", {"sku": sku, "count": "2"}) for sku in ("A", "picture", "error", "crash")]
        steps += [("stock", {"sku": "A", "count": "many"})]
        steps += [("gated", {"sku": "A", "count": count}) for count in (1, 2) if adopted.gated]
        tools = [item for item in adopted[:2] if item]
        run = await aplay(target, tools, steps, approve=lambda call: call.arguments["count"] == 2)

    offered = run.tools["stock"]
    assert offered.description == ABOUT
    assert offered.schema["properties"]["sku"]["description"] == SKU
    assert offered.schema["properties"]["count"]["type"] == "integer"
    assert sorted(offered.schema["required"]) == ["count", "sku"]
    assert adopted.stock.read_only is (adopted.has_hints or None)

    text, picture, error, crash, invalid, *gated = run.results
    assert text.text == "3 of A"
    assert picture.text.startswith("Look.")
    same = [is_same(target, media, Image(PICTURE, "image/png")) for media in picture.media]
    assert same == [True] * supports(target, "Images")
    assert error.text.startswith(MISSING)
    assert "hunter2" not in crash.text
    assert all(failed(target, shown) for shown in (invalid, error, crash))
    assert "count" in invalid.text
    if adopted.gated:
        assert ("not approved" in gated[0].text, gated[1].text) == (True, "3 of A")
