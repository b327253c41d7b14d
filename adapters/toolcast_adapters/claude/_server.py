"""The in-process MCP server that Claude's CLI talks to."""

from typing import Any

from claude_agent_sdk import McpSdkServerConfig

from toolcast import Result, Tool
from toolcast.adapting import Host
from toolcast_adapters._shared.claude_wire import described
from toolcast_adapters._shared.extras import needs
from toolcast_adapters._shared.mcp_wire import annotations_of, labels_meta, write_block
from toolcast_adapters._shared.media_types import IMAGES
from toolcast_adapters.claude._approval import Permissions
from toolcast_adapters.claude._observing import TurnedAway

INLINE_CHARACTERS = 500_000  # The most that the CLI allows. By default it moves 50,000 to a file.


def build_server(
    host: Host, permissions: Permissions | None = None, turned_away: TurnedAway | None = None
) -> McpSdkServerConfig:
    with needs("claude"):  # mcp 1.x, which agency-swarm pins, has no such server. `sdk_tool` works there.
        from mcp import types
        from mcp.server import ServerRequestContext
        from mcp.types.version import MODERN_PROTOCOL_VERSIONS

        from toolcast_adapters._shared.mcp_tracing import skip_idle_tracing
        from toolcast_adapters.claude._handshake_server import HandshakeServer

    listed = {name: types.Tool.model_validate(_definition(item)) for name, item in host.tools.items()}
    run = permissions.call if permissions else host.call

    async def list_tools(ctx: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[listed[item.name] for item in host.offered(native=ctx)])

    async def call_tool(ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Any:
        call_id: Any = ctx.meta.get("claudecode/toolUseId") if ctx.meta else None
        if turned_away:
            turned_away.arrived(call_id)
        result = await run(params.name, params.arguments or {}, call_id=call_id, native=ctx)
        # No structured content: the CLI would show it to the model in place of the text.
        # Plain data, because the SDK would dump a model again before it validates the result.
        answer = {"content": content_of(result), "isError": bool(result.is_error)}
        return (
            answer | {"resultType": "complete"}
            if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
            else answer
        )

    name = host.tools.name
    instance = HandshakeServer(
        name, instructions=host.tools.instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )
    instance.middleware[:] = map(skip_idle_tracing, instance.middleware)
    return McpSdkServerConfig(type="sdk", name=name, instance=instance)


def content_of(result: Result) -> list[dict[str, Any]]:
    # With an image in it, the CLI would send an error without its flag.
    return [write_block(block) for block in result.content_for(() if result.is_error else IMAGES)]


def _definition(item: Tool) -> dict[str, Any]:
    description, schema = described(item)
    for_cli = {"anthropic/maxResultSizeChars": INLINE_CHARACTERS, "anthropic/alwaysLoad": not item.deferred}
    return {
        "name": item.name,
        "title": item.title,
        "description": description,
        "inputSchema": schema,
        "annotations": annotations_of(item) or None,
        "_meta": for_cli | labels_meta(item),
    }
