"""The three ways to give tools to Claude: whole options, one server, or one tool."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, McpSdkServerConfig, SdkMcpTool, ToolAnnotations

from toolcast import Approve, DefinitionError, OnProgress, Tools, tool
from toolcast.adapting import Host
from toolcast.dialects import PORTABLE
from toolcast_adapters._shared.claude_wire import described
from toolcast_adapters._shared.mcp_wire import annotations_of
from toolcast_adapters._shared.round_trip import remember
from toolcast_adapters.claude._approval import Permissions
from toolcast_adapters.claude._observing import TurnedAway
from toolcast_adapters.claude._server import INLINE_CHARACTERS, build_server, content_of

_BUFFER_BYTES = 256 << 20  # The CLI echoes each result on one line, and the default 1 MiB ends the run.
# A result with an image ignores `INLINE_CHARACTERS`, and has its text cut at 25,000 tokens unless this is raised.
_TOKEN_LIMIT = "MAX_MCP_OUTPUT_TOKENS"
# The CLI hides the tools of the first two, and ignores `allowed_tools` for the others.
_RESERVED_NAMES = ("ide", "__proto__", "Claude_Browser", "Claude_Preview")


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

    Raises:
        DefinitionError: If the toolset's name is taken, by one of your servers or by the CLI.
    """
    options = options or ClaudeAgentOptions()
    # The CLI moves a longer result to a file, which a model without `Read` could never open.
    can_read = not isinstance(options.tools, list) or "Read" in options.tools
    host = _host(tools, deps, approve, on_progress, max_result_chars=None if can_read else INLINE_CHARACTERS)
    name, servers = host.tools.name, _servers(options.mcp_servers)
    if name in servers:
        raise DefinitionError(f"The options already have a server named {name!r}. Rename the toolset.")
    if name in _RESERVED_NAMES:
        raise DefinitionError(f"Claude's CLI keeps the server name {name!r} for itself. Rename the toolset.")

    callback, allowed, hooks = options.can_use_tool, list(options.allowed_tools), options.hooks
    permissions = turned_away = None
    if callback is None and options.permission_prompt_tool_name is None:
        allowed = list(dict.fromkeys([*allowed, *(f"mcp__{name}__{each}" for each in host.tools)]))
    elif callback and any(map(host.may_ask, host.tools.values())):
        permissions = Permissions(host, callback)
        callback = permissions.can_use_tool
    if host.observed:
        turned_away = TurnedAway(host)
        hooks = _with_hook(hooks or {}, "PostToolBatch", turned_away.report)
    return dataclasses.replace(
        options,
        mcp_servers={**servers, name: build_server(host, permissions, turned_away)},
        allowed_tools=allowed,
        can_use_tool=callback,
        hooks=hooks,
        max_buffer_size=options.max_buffer_size or _BUFFER_BYTES,
        env={_TOKEN_LIMIT: os.environ.get(_TOKEN_LIMIT) or str(INLINE_CHARACTERS // 2), **options.env},
    )


def server(
    tools: Tools, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> McpSdkServerConfig:
    """An entry for your own `mcp_servers`. What `export` sets in the options is then yours to set."""
    return build_server(_host(tools, deps, approve, on_progress))


def sdk_tool(
    item: Any, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> SdkMcpTool[Any]:
    """One tool for your own `create_sdk_mcp_server`, which checks the schema before we can repair anything."""
    original = tool(item)
    host = _host([original], deps, approve, on_progress)
    item = host.tools[original.name]

    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await host.call(item.name, arguments)
        return {"content": content_of(result), "is_error": result.is_error}

    annotations = ToolAnnotations.model_validate(
        {**annotations_of(item), "title": item.title, "maxResultSizeChars": INLINE_CHARACTERS}
    )
    native = SdkMcpTool(item.name, *described(item), handler, annotations)
    remember(native, original, host)
    return native


def _host(
    tools: Tools, deps: Any, approve: Approve | None, on_progress: OnProgress | None, **limits: Any
) -> Host:
    return Host(
        tools,
        dialect=PORTABLE,
        deps=deps,
        approve=approve,
        on_progress=on_progress,
        rounds_numbers=True,
        **limits,
    )


def _servers(given: Any) -> dict[str, Any]:
    """`mcp_servers` as a dict. The SDK also takes JSON text, or the path of a JSON file."""
    if not isinstance(given, (str, Path)):
        return dict(given or {})
    text = given if isinstance(given, str) and given.lstrip().startswith("{") else Path(given).read_bytes()
    return dict(json.loads(text).get("mcpServers", {}))


def _with_hook(hooks: dict[Any, list[HookMatcher]], event: str, hook: Any) -> dict[Any, list[HookMatcher]]:
    return {**hooks, event: [*hooks.get(event, ()), HookMatcher(hooks=[hook])]}
