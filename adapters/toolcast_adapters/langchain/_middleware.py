"""What a LangChain tool cannot do for itself, because it is not asked."""

from collections.abc import Coroutine, Iterable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain_core.messages import SystemMessage

from toolcast.adapting import Answer, Host
from toolcast_adapters._shared.round_trip import export_of


class ToolcastMiddleware(AgentMiddleware[Any, Any]):
    """For `create_agent(middleware=...)`, beside exported tools.

    It keeps the tools that are not `enabled` out of each model request, and adds their toolsets' instructions to
    the system message. It tells observers of calls to unknown tools and of calls whose JSON is broken.
    """

    def wrap_model_call(self, request: ModelRequest[Any], handler: Any) -> Any:
        response = handler(_prepared(request))
        for report in _unreadable_calls(request, response):
            Host.wait(report)
        return response

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Any) -> Any:
        response = await handler(_prepared(request))
        for report in _unreadable_calls(request, response):
            await report
        return response

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        output = handler(request)
        for report in _unknown_call(request, output):
            Host.wait(report)
        return output

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        output = await handler(request)
        for report in _unknown_call(request, output):
            await report
        return output


HideDisabled = ToolcastMiddleware


def _hosts(tools: Iterable[Any]) -> list[Host]:
    return list(dict.fromkeys(export.host for export in map(export_of, tools) if export))


def _prepared(request: ModelRequest[Any]) -> ModelRequest[Any]:
    def is_offered(native: Any) -> bool:
        export, runtime = export_of(native), request.runtime
        return export is None or export.host.offers(export.item, native=runtime, deps=runtime.context)

    tools = [*filter(is_offered, request.tools)]
    instructions = "\n\n".join(
        dict.fromkeys(filter(None, (host.tools.instructions for host in _hosts(tools))))
    )
    if not instructions:
        return request.override(tools=tools)
    system = request.system_message or SystemMessage("")
    content: Any = system.content
    if isinstance(content, str):
        content = f"{content}\n\n{instructions}" if content else instructions
    else:
        content = [*content, {"type": "text", "text": instructions}]
    return request.override(tools=tools, system_message=system.model_copy(update={"content": content}))


def _unknown_call(request: Any, output: Any) -> Iterable[Coroutine[Any, Any, Any]]:
    # Another middleware may supply a tool that the agent does not know, so the answer counts too.
    if request.tool is None and getattr(output, "status", None) == "error":
        yield from _reports(_hosts(request.runtime.tools), request.tool_call, request.runtime)


def _unreadable_calls(request: ModelRequest[Any], response: Any) -> Iterable[Coroutine[Any, Any, Any]]:
    for message in getattr(response, "result", [response]):
        for call in getattr(message, "invalid_tool_calls", ()):
            owners = [host for host in _hosts(request.tools) if call["name"] in host.tools]
            yield from _reports(owners, call, request.runtime)


def _reports(hosts: list[Host], call: Any, runtime: Any) -> Iterable[Coroutine[Any, Any, Any]]:
    about = {"call_id": call["id"], "native": runtime, "deps": runtime.context}
    for host in (host for host in hosts if host.observed):
        yield host.call(call["name"], call["args"], answer=Answer.REFUSED, **about)
