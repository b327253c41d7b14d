"""LangChain and LangGraph.

Deps are the runtime's `context`. Approval is an `interrupt`, which needs a checkpointer: resume it with
`Command(resume=True)`. Progress goes to the stream writer. `Context.native` is the `ToolRuntime`.
"""

import contextvars
import inspect
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from toolcast import Approve, Call, Context, Host, Media, OnProgress, Result, Tool, ToolError, Tools, Toolset
from toolcast_adapters._extras import needs
from toolcast_adapters._media_types import IMAGES_AND_PDF

with needs("langchain"):
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import BaseTool
    from langchain_core.tools.base import get_all_basemodel_annotations
    from langgraph.errors import GraphBubbleUp
    from langgraph.prebuilt import ToolRuntime
    from langgraph.types import Command, interrupt

_RUNTIME = "toolcast_runtime_"
# LangChain hands `_run` nothing but the model's arguments, so the call's id and runtime travel beside it.
_CURRENT: contextvars.ContextVar[tuple[str | None, Any]] = contextvars.ContextVar("toolcast call")


def export(
    tools: Tools, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> list[BaseTool]:
    """Tools for `create_agent`, `ToolNode` or `bind_tools`, sync and async.

    Args:
        tools: A toolset, or a list of tools and functions.
        deps: In place of the runtime's `context`.
        approve: Decides about approval, in place of an interrupt.
        on_progress: Hears progress, as the stream writer also does.
    """
    host = Host(deps=deps, approve=approve, on_progress=on_progress, passthrough=(GraphBubbleUp,))
    return [
        _Exported(
            name=name,
            description=item.description,
            args_schema=item.input_schema,
            extras={"defer_loading": True} if item.deferred else None,
            source=(item, host),
        )
        for name, item in Toolset.of(tools).items()
    ]


class _Exported(BaseTool):
    source: Any

    @staticmethod
    def func(toolcast_runtime_: ToolRuntime) -> None:
        """Never called. `ToolNode` reads its hints to learn under which key to pass the runtime."""

    def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        tool_input, token = _enter(tool_input, kwargs)
        try:
            return super().run(tool_input, *args, **kwargs)
        finally:
            _CURRENT.reset(token)

    async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        tool_input, token = _enter(tool_input, kwargs)
        try:
            return await super().arun(tool_input, *args, **kwargs)
        finally:
            _CURRENT.reset(token)

    def _run(self, /, **arguments: Any) -> Any:
        call, ask = self._prepare(arguments)
        return self._message(self.source[1].run_sync(call, ask=ask))

    async def _arun(self, /, **arguments: Any) -> Any:
        call, ask = self._prepare(arguments)
        return self._message(await self.source[1].run(call, ask=ask))

    def _prepare(self, arguments: dict[str, Any]) -> tuple[Call | Result, Approve | None]:
        (item, host), (call_id, runtime) = self.source, _CURRENT.get()
        if runtime is None:
            return item.prepare(arguments, host.context(item.name, call_id)), None

        def write(done: float, total: float | None, message: str | None) -> None:
            report = {"tool": item.name, "call_id": call_id, "done": done, "total": total, "message": message}
            runtime.stream_writer(report)

        context = host.context(
            item.name, call_id, runtime, runtime.context, write if item.context_parameters else None
        )
        resumable = runtime.config.get("configurable", {}).get("thread_id") is not None
        return item.prepare(arguments, context), _interrupt if resumable else None

    def _message(self, result: Result) -> Any:
        if isinstance(result.value, Command):
            return result.value
        content: Any = [*map(_block, result.content_for(IMAGES_AND_PDF))] if result.has_media else result.text
        if (call_id := _CURRENT.get()[0]) is None:
            return content
        return ToolMessage(
            content, tool_call_id=call_id, name=self.name, status="error" if result.is_error else "success"
        )


def _enter(tool_input: Any, options: dict[str, Any]) -> tuple[Any, contextvars.Token[Any]]:
    runtime = None
    if isinstance(tool_input, dict) and isinstance(tool_input.get(_RUNTIME), ToolRuntime):
        tool_input = dict(tool_input)
        runtime = tool_input.pop(_RUNTIME)
    return tool_input, _CURRENT.set((options.get("tool_call_id"), runtime))


async def _interrupt(call: Call) -> bool:
    if not _has_own_turn(call.context.native, call.context.call_id):
        raise ToolError(
            f"{call.tool.name} did not run: only one call at a time can be approved. Call it on its own."
        )
    arguments = to_jsonable_python(dict(call.arguments), serialize_unknown=True)
    return (
        interrupt({"tool": call.tool.name, "call_id": call.context.call_id, "arguments": arguments}) is True
    )


def _has_own_turn(runtime: Any, call_id: str | None) -> bool:
    """Whether this is the only call of its graph task that may interrupt.

    A plain `ToolNode` runs a message's calls in one task. Its answers go to the interrupts in whichever order
    they come, and each resume runs the approved calls again. `create_agent` gives each call its own task.
    """
    if "__pregel_push" in runtime.config.get("metadata", {}).get("langgraph_triggers", ()):
        return True
    state = runtime.state
    lists = (
        [state] if isinstance(state, list) else (state if isinstance(state, dict) else vars(state)).values()
    )
    gated = {tool.name for tool in runtime.tools if isinstance(tool, _Exported) and tool.source[0].approval}
    for message in (m for held in lists if isinstance(held, list) for m in reversed(held)):
        ids = [call["id"] for call in getattr(message, "tool_calls", ()) if call["name"] in gated]
        if call_id in ids:
            return bool(ids[0] == call_id)
    return True


def _block(block: str | Media) -> dict[str, Any]:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    kind = "image" if block.media_type.startswith("image/") else "file"
    named = {"filename": block.name or "file.pdf"} if kind == "file" else {}
    return {"type": kind, "base64": block.base64, "mime_type": block.media_type, **named}


def adopt(native: BaseTool) -> Tool:
    """A LangChain tool. Its `ToolRuntime` carries the deps, and each `InjectedToolArg` is a field of them."""
    visible: Any = native.tool_call_schema
    if not isinstance(visible, dict):
        visible = {"additionalProperties": False, **visible.model_json_schema()}
    schema = {key: value for key, value in visible.items() if key not in ("title", "description")}
    declared = native.args_schema
    hints = (
        get_all_basemodel_annotations(declared)
        if isinstance(declared, type) and issubclass(declared, BaseModel)
        else {}
    )
    shown = getattr(native.tool_call_schema, "model_fields", hints)
    hidden = {name: hint for name, hint in hints.items() if name not in shown}

    async def handler(arguments: dict[str, Any], toolcast_context_: Context, **injected: Any) -> Any:
        ctx = toolcast_context_
        for name in runtimes:
            injected[name] = (
                ctx.native
                if getattr(ctx.native, "context", ...) is ctx.deps and isinstance(ctx.native, ToolRuntime)
                else _runtime(ctx)
            )
        request = {
            "type": "tool_call",
            "name": native.name,
            "id": ctx.call_id or "call",
            "args": arguments | injected,
        }
        try:
            answer = await native.ainvoke(request)
        except ValidationError as error:
            if error.title != getattr(declared, "__name__", None):
                raise  # From the tool's body, so it is a crash.
            raise ToolError.invalid(native.name, error) from error
        if not isinstance(answer, ToolMessage):
            return answer
        blocks = (
            [answer.content] if isinstance(answer.content, str) else map(_read_block, answer.content_blocks)
        )
        return Result(list(blocks), answer.status == "error", answer.artifact)

    # The other injected parameters join the handler's signature, so that toolcast fills them as its own.
    runtimes = [name for name, hint in hidden.items() if getattr(hint, "__origin__", hint) is ToolRuntime]
    own = list(inspect.signature(handler).parameters.values())[:2]
    keyword = inspect.Parameter.KEYWORD_ONLY
    more = [
        inspect.Parameter(name, keyword, annotation=hint)
        for name, hint in hidden.items()
        if name not in runtimes
    ]
    handler.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
    deferred = (native.extras or {}).get("defer_loading") is True
    return Tool.from_schema(
        handler, name=native.name, description=native.description, input_schema=schema, deferred=deferred
    )


def _runtime(ctx: Context[Any]) -> ToolRuntime[Any, Any]:
    def write(chunk: Any) -> None:
        ctx.progress(0, None, str(chunk))

    return ToolRuntime(
        state={}, context=ctx.deps, config={}, stream_writer=write, tool_call_id=ctx.call_id, store=None
    )


def _read_block(block: Any) -> str | Media:
    if data := block.get("base64") or (str(block.get("url")).startswith("data:") and block["url"]):
        return Media.of(data, block.get("mime_type"), block.get("filename"))
    return str(block.get("text") or block.get("url") or to_jsonable_python(block))
