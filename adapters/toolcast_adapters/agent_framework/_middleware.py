"""What a tool cannot do from inside: hide itself, add instructions, end the run, and report calls it never saw."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from agent_framework import (
    AgentContext,
    AgentMiddleware,
    ChatContext,
    ChatMiddleware,
    ChatResponse,
    Content,
    FunctionInvocationContext,
    FunctionMiddleware,
    MiddlewareTermination,
)

from toolcast_adapters._shared.approval_tickets import resume
from toolcast_adapters._shared.hosts import hosts_of
from toolcast_adapters.agent_framework._approval import question_in
from toolcast_adapters.agent_framework._export import ENDS_RUN, ExportedTool

Next = Callable[[], Awaitable[None]]


class ToolcastMiddleware(AgentMiddleware):
    """For `Agent(middleware=[...])`. It serves all the exported tools of a run.

    It hides disabled tools, adds their toolsets' instructions, ends the run after a `return_direct` tool, and tells
    observers of refused and unknown calls.
    """

    async def process(self, context: AgentContext, call_next: Next) -> None:
        run = _Run(context)
        others = context.client_kwargs.get("middleware", [])
        context.client_kwargs["middleware"] = [*others, _AroundRequests(run), _AroundCalls(run)]
        context.stream_cleanup_hooks.append(run.report_refusals)
        await call_next()
        await run.report_refusals()


class _Run:
    """One run. Only agent middleware is given its deps."""

    def __init__(self, context: AgentContext) -> None:
        self.context = context
        self.refusals: list[Content] = []

    def about(self, tool: ExportedTool) -> dict[str, Any]:
        """The `native` and `deps` that a call of this tool would have."""
        kwargs = self.context.function_invocation_kwargs
        native = FunctionInvocationContext(tool, {}, session=self.context.session, kwargs=kwargs)
        return {"native": native, "deps": kwargs.get("deps")}

    def offers(self, tool: object) -> bool:
        return not isinstance(tool, ExportedTool) or tool._host.offers(tool._item, **self.about(tool))

    async def report_refusals(self) -> None:
        while self.refusals:
            response = self.refusals.pop(0)
            call, question = response.function_call, question_in(response)
            for tool in self.context._resolve_run_start_tools():
                if call and question and isinstance(tool, ExportedTool) and tool.name == call.name:
                    about: dict[str, Any] = self.about(tool) | {"call_id": call.call_id}
                    await resume(tool._host, tool._item.name, call.arguments or {}, question, False, **about)

    async def report_unknown(self, response: ChatResponse, tools: Sequence[Any]) -> None:
        names = {getattr(tool, "name", None) for tool in tools}
        one_of_each_export = {tool._host: tool for tool in tools if isinstance(tool, ExportedTool)}
        for call in (content for message in response.messages for content in message.contents):
            if call.type != "function_call" or call.informational_only or call.hosted or call.name in names:
                continue
            for host, tool in one_of_each_export.items():
                if call.name not in host.tools:
                    await host.call(str(call.name), {}, call_id=call.call_id, **self.about(tool))


class _AroundRequests(ChatMiddleware):
    def __init__(self, run: _Run) -> None:
        self._run = run

    async def process(self, context: ChatContext, call_next: Next) -> None:
        await self._run.report_refusals()
        # The loop keeps its own, so a hidden tool still gets its calls.
        options = dict(context.options or {})
        if tools := options.get("tools"):
            options["tools"] = offered = [tool for tool in tools if self._run.offers(tool)]
            texts = [options.get("instructions"), *(host.tools.instructions for host in hosts_of(offered))]
            if any(texts[1:]):
                options["instructions"] = "\n\n".join(dict.fromkeys(filter(None, texts)))
            if not offered:  # Providers refuse these without tools.
                options = {
                    key: value for key, value in options.items() if key not in ("tools", "tool_choice")
                }
            context.options = options

        async def report(response: ChatResponse) -> ChatResponse:
            await self._run.report_unknown(response, tools or ())
            return response

        context.stream_result_hooks.append(report)
        await call_next()
        if isinstance(context.result, ChatResponse):
            await report(context.result)


class _AroundCalls(FunctionMiddleware):
    def __init__(self, run: _Run) -> None:
        self._run = run

    async def process(self, context: FunctionInvocationContext, call_next: Next) -> None:
        await call_next()
        if context.metadata.get(ENDS_RUN):
            raise MiddlewareTermination

    def _on_approval_responses(self, responses: Sequence[Content], *, session: object) -> None:
        """The framework calls this for each no that it has matched with an open question."""
        self._run.refusals += responses
