"""The Claude SDK's bundled CLI, against a Messages API on loopback."""

import contextlib
import dataclasses
import json
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from toolcast_adapters import claude  # isort: skip  (First, because it names the extra.)

from claude_agent_sdk import (
    ClaudeAgentOptions,
    PermissionResultAllow,
    PermissionResultDeny,
    create_sdk_mcp_server,
    query,
)

from toolcast_adapters._shared.mcp_wire import read_blocks
from toolcast_adapters.testing._script import Script

_QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
)
_INHERITED = ("PATH", "SYSTEMROOT")
_REMINDER = re.compile(r"\s*<system-reminder>.*?</system-reminder>\s*", re.S)  # The CLI's own additions.


async def drive(script: Script) -> None:
    toolset, prefix = script.toolset, f"mcp__{script.toolset.name}__"
    options = script.settings.pop("options", None) or ClaudeAgentOptions(tools=[])
    via, settings = script.settings.pop("via", "export"), {"deps": script.deps, **script.settings}
    if user := script.user:
        # The CLI consults this about every call, but `user` hears only of those that need approval.
        async def can_use_tool(name: str, arguments: Any, context: Any) -> Any:
            if not isinstance(context, claude.ApprovalContext) or user(context.call.tool.name):
                return PermissionResultAllow()
            return PermissionResultDeny(message="The user said no.")

        options = dataclasses.replace(options, can_use_tool=can_use_tool)
    if via == "export":
        await converse(script, claude.export(toolset, options=options, **settings))
        return
    if via == "server":
        server = claude.server(toolset, **settings)
    elif via == "sdk_tool":
        server = create_sdk_mcp_server(
            toolset.name, tools=[claude.sdk_tool(t, **settings) for t in toolset.values()]
        )
    else:
        raise ValueError(f"via is export, server or sdk_tool, not {via!r}.")
    allowed = [*options.allowed_tools, f"{prefix}*"]
    await converse(
        script, dataclasses.replace(options, mcp_servers={toolset.name: server}, allowed_tools=allowed)
    )


async def converse(script: Script, options: ClaudeAgentOptions) -> None:
    """Run the CLI with ready options, in a clean environment with a temporary home and a dummy key."""
    with _messages_api(script) as url, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # The SDK lays `env` over this process's own, so each inherited variable has to be blanked.
        env = {name: "" for name in os.environ if name not in _INHERITED} | dict.fromkeys(_QUIET, "1")
        env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}
        env |= dict.fromkeys(("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "TMPDIR"), home)
        if options.user:
            os.chmod(home, 0o777)
        isolated = dataclasses.replace(
            options, env=env | options.env, cwd=home, setting_sources=[], strict_mcp_config=True
        )
        async for _ in query(prompt="Follow the script.", options=isolated):
            pass


@contextlib.contextmanager
def _messages_api(script: Script) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "count_tokens" in self.path:
                kind, body = "application/json", json.dumps({"input_tokens": 1})
            else:
                events = _reply(script, request)
                kind, body = (
                    "text/event-stream",
                    "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events),
                )
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _reply(script: Script, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    prefix = f"mcp__{script.toolset.name}__"
    offered = (
        item
        for item in request.get("tools", ())
        if item["name"].startswith(prefix) and not item.get("defer_loading")
    )
    script.offer(
        (item["name"].removeprefix(prefix), item.get("description"), item["input_schema"]) for item in offered
    )
    for block in (
        b
        for message in request["messages"]
        if isinstance(message["content"], list)
        for b in message["content"]
    ):
        if block["type"] == "tool_result":
            content = block.get("content", "")
            blocks = [content] if isinstance(content, str) else read_blocks(content)
            own = [_REMINDER.sub("", b) if isinstance(b, str) else b for b in blocks]
            script.show(block["tool_use_id"], [b for b in own if b], bool(block.get("is_error")))
    turn = script.next_turn()
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{os.urandom(6).hex()}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
    }
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    parts: list[tuple[dict[str, Any], dict[str, Any]]] = [
        (
            {"type": "tool_use", "id": send.id, "name": prefix + send.name, "input": {}},
            {"type": "input_json_delta", "partial_json": send.text},
        )
        for send in turn
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})]
    for index, (start, delta) in enumerate(parts):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if turn else "end_turn"},
        "usage": usage,
    }
    yield {"type": "message_stop"}
