"""The Claude Agent SDK.

The tools are served by an in-process MCP server of our own, because `create_sdk_mcp_server` validates before
we can repair, has no call id, and cannot keep tools out of tool search. The SDK has no per-run deps, so give
them to `export`. Its CLI rounds integers above 2^53, so those are refused.
"""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any, cast

from typing_extensions import TypedDict, is_typeddict

from toolcast import Approve, Call, DefinitionError, Host, OnProgress, Result, Tool, Tools, Toolset, tool
from toolcast.dialects import PORTABLE
from toolcast_adapters._shared.claude_wire import described
from toolcast_adapters._shared.extras import needs
from toolcast_adapters._shared.mcp_wire import annotations_of, hints_of, read_blocks, write_block
from toolcast_adapters._shared.media_types import IMAGES
from toolcast_adapters._shared.round_trip import recall, remember

with needs("claude"):
    from claude_agent_sdk import ClaudeAgentOptions, McpSdkServerConfig, SdkMcpTool, ToolAnnotations

    from toolcast_adapters.claude._permissions import Permissions

_BUFFER_BYTES = 256 << 20  # The CLI echoes each result on one line, and the default 1 MiB ends the run.
_INLINE_CHARACTERS = 500_000  # The most that the CLI allows. By default it moves 50,000 to a file.
# A result with an image ignores that setting, and has its text cut at 25,000 tokens unless this is raised.
_TOKEN_LIMIT = "MAX_MCP_OUTPUT_TOKENS"


def export(
    tools: Tools,
    *,
    options: ClaudeAgentOptions | None = None,
    deps: Any = None,
    approve: Approve | None = None,
    on_progress: OnProgress | None = None,
) -> ClaudeAgentOptions:
    """Options for `query` or `ClaudeSDKClient` that offer these tools as `mcp__<toolset name>__<tool>`.

    Args:
        tools: A toolset, or a list of tools and functions.
        options: Your own options. They are copied, and their servers and settings are kept. The tools are
            added to `allowed_tools`, unless there is a `can_use_tool` or a prompt tool, which that would bypass.
        deps: The tools' deps, or `per_call(fn)`.
        approve: Decides about approval, in place of `can_use_tool`.
        on_progress: Hears the tools' progress.
    """
    toolset = Toolset.of(tools).in_dialect(PORTABLE)
    options = options or ClaudeAgentOptions()
    host = Host(deps=deps, approve=approve, on_progress=on_progress)
    servers = _servers(options.mcp_servers)
    if toolset.name in servers:
        raise DefinitionError(
            f"The options already have a server named {toolset.name!r}. Rename the toolset."
        )
    callback, permissions, allowed = options.can_use_tool, None, list(options.allowed_tools)
    if callback is None and options.permission_prompt_tool_name is None:
        allowed = list(dict.fromkeys([*allowed, *(f"mcp__{toolset.name}__{name}" for name in toolset)]))
    elif callback and approve is None and any(item.approval for item in toolset.values()):
        permissions = Permissions(toolset, host, callback)
        callback = permissions.can_use_tool
    return dataclasses.replace(
        options,
        mcp_servers={**servers, toolset.name: _server(toolset, host, permissions)},
        allowed_tools=allowed,
        can_use_tool=callback,
        max_buffer_size=options.max_buffer_size or _BUFFER_BYTES,
        env={_TOKEN_LIMIT: os.environ.get(_TOKEN_LIMIT) or str(_INLINE_CHARACTERS // 2), **options.env},
    )


def server(
    tools: Tools, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> McpSdkServerConfig:
    """An entry for your own `mcp_servers`. What `export` sets in the options is then yours to set."""
    host = Host(deps=deps, approve=approve, on_progress=on_progress)
    return _server(Toolset.of(tools).in_dialect(PORTABLE), host, None)


def sdk_tool(
    item: Any, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> SdkMcpTool[Any]:
    """One tool for your own `create_sdk_mcp_server`, which checks the schema before we can repair anything."""
    item = tool(item)
    spoken = item.in_dialect(PORTABLE)
    host = Host(deps=deps, approve=approve, on_progress=on_progress)

    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await host.run(spoken.prepare(arguments, host.context(spoken.name), rounded=True))
        return {"content": _content(result), "is_error": result.is_error}

    annotations = ToolAnnotations.model_validate(
        {**annotations_of(spoken), "maxResultSizeChars": _INLINE_CHARACTERS}
    )
    native = SdkMcpTool(spoken.name, *described(spoken), handler, annotations)
    remember(native, item, host)
    return native


def adopt(native: SdkMcpTool[Any], *, name: str | None = None) -> Tool:
    """An `SdkMcpTool`, whose schema is a dict of types, a TypedDict or a JSON Schema.

    Args:
        native: The tool.
        name: In place of its own name.
    """
    if not isinstance(native, SdkMcpTool):
        raise DefinitionError(f"adopt takes an SdkMcpTool, not {native!r}. For a function, use tool().")
    if own := recall(native, name):
        return own
    name = name or native.name

    async def handler(arguments: dict[str, Any]) -> Result:
        answer = await native.handler(arguments)
        failed = answer.get("is_error") or answer.get("isError")
        return Result(read_blocks(answer.get("content") or ()), bool(failed), answer)

    return Tool.from_schema(
        handler,
        name=name,
        description=native.description,
        input_schema=_json_schema(native.input_schema, name),
        **hints_of(native.annotations),
    )


def _json_schema(declared: Any, name: str) -> dict[str, Any]:
    if isinstance(declared, dict):
        if isinstance(declared.get("type"), str):
            return declared
        if all(isinstance(value, dict) for value in declared.values()):
            return {"properties": declared, "required": list(declared), "additionalProperties": False}
        hints = {key: str if isinstance(hint, str) else hint for key, hint in declared.items()}
        declared = cast(Any, TypedDict)("Arguments", hints)
    elif not (is_typeddict(declared) or hasattr(declared, "model_json_schema")):
        return {}

    # The SDK's own translation turns any type that it does not know into a string, so read the hints.
    def shape(arguments: Any) -> None: ...

    shape.__annotations__["arguments"] = declared
    outer = tool(shape, name=name).input_schema
    return {**outer["properties"]["arguments"], **({"$defs": outer["$defs"]} if "$defs" in outer else {})}


def _servers(given: Any) -> dict[str, Any]:
    """`mcp_servers` as a dict. The SDK also takes JSON text, or the path of a JSON file."""
    if not isinstance(given, (str, Path)):
        return dict(given or {})
    text = given if isinstance(given, str) and given.lstrip().startswith("{") else Path(given).read_bytes()
    return dict(json.loads(text).get("mcpServers", {}))


def _content(result: Result) -> list[dict[str, Any]]:
    # With an image in it, the CLI would send an error without its flag.
    return [write_block(block) for block in result.content_for(() if result.is_error else IMAGES)]


def _server(toolset: Toolset, host: Host, permissions: Permissions | None) -> McpSdkServerConfig:
    with needs("claude"):  # mcp 1.x, which agency-swarm pins, has no such server. `sdk_tool` works there.
        from mcp import types
        from mcp.server import Server, ServerRequestContext

        from toolcast_adapters._mcp_tracing import skip_idle_tracing

    def definition(item: Tool) -> types.Tool:
        description, schema = described(item)
        meta = {"anthropic/maxResultSizeChars": _INLINE_CHARACTERS, "anthropic/alwaysLoad": not item.deferred}
        wire = {"name": item.name, "description": description, "inputSchema": schema, "_meta": meta}
        return types.Tool.model_validate({**wire, "annotations": annotations_of(item) or None})

    listed = [(item, definition(item)) for item in toolset.values()]

    async def list_tools(ctx: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[wire for item, wire in listed if host.offers(item, ctx)])

    async def call_tool(
        ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call_id: Any = ctx.meta.get("claudecode/toolUseId") if ctx.meta else None
        context = host.context(params.name, call_id, ctx)
        call = toolset.prepare(params.name, params.arguments, context, rounded=True)
        if permissions and isinstance(call, Call):
            result = await permissions.run(call, params.arguments or {})
        else:
            result = await host.run(call)
        # No structured content: the CLI would show it to the model in place of the text.
        return types.CallToolResult.model_validate({"content": _content(result), "isError": result.is_error})

    instance = Server(toolset.name, on_list_tools=list_tools, on_call_tool=call_tool)
    instance.middleware[:] = map(skip_idle_tracing, instance.middleware)
    return McpSdkServerConfig(type="sdk", name=toolset.name, instance=instance)
