"""The one path of every call, in two halves.

`prepare`: decode the dialect, validate, fill the context. `run`: approval, middleware, the function.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from toolcast._arguments.parse import Arguments
from toolcast._call import messages
from toolcast._call.call import Approve, Call
from toolcast._call.execute import Passthrough, contain, execute, execute_limited
from toolcast._call.loop import in_thread, run_blocking
from toolcast._call.progress import Relay
from toolcast._context import Context, PerCall
from toolcast._introspect.callables import is_async
from toolcast._render.render import render
from toolcast._result import Result

if TYPE_CHECKING:
    from toolcast._tool import Tool


def prepare(
    tool: Tool[..., Any], arguments: Arguments, context: Context[Any] | None = None, rounded: bool = False
) -> Call | Result:
    """The first half of `invoke`: a valid call, or the error result. Nothing runs.

    Args:
        arguments: JSON text, bytes or a mapping.
        context: The call's deps, id and native context.
        rounded: Whether the host has put every number through a float, as JavaScript does.
    """
    plan = tool._plan
    try:
        if context is not None or plan.needs_context:
            context = _own(context, plan.name)
            if plan.enabled is not None and not is_enabled(plan.enabled, context.deps):
                return messages.disabled(plan.name)
        read = plan.read  # Python calls a local faster than a slot.
        keywords = values = read(arguments, rounded)
        if plan.hidden:
            keywords = values.copy()
            for hidden in plan.hidden:
                keywords[hidden.name] = hidden.value(context)  # type: ignore[arg-type]
    except Exception as error:
        return messages.failed(plan.name, error, started=False)
    call = Call()  # An `__init__` would be a twentieth of the whole.
    call._tool = tool
    call._plan = plan
    call._sent = arguments
    call._values = values
    call._keywords = keywords
    call._context = context
    return call


def check(tool: Tool[..., Any], arguments: Arguments, *, rounded: bool = False) -> Result | None:
    """The error result if these arguments are invalid. For a host that asks before it has a context."""
    plan = tool._plan
    try:
        plan.read(arguments, rounded)
    except Exception as error:
        return messages.failed(plan.name, error, started=False)
    return None


def is_enabled(predicate: Callable[[Any], object], deps: Any) -> bool:
    if inspect.isawaitable(verdict := predicate(deps)):  # It would count as true.
        getattr(verdict, "close", bool)()
        raise TypeError("enabled= returned an awaitable; it must be a sync predicate")
    return bool(verdict)


def _own(context: Context[Any] | None, name: str) -> Context[Any]:
    """This call's context, with its deps worked out. The caller's own is never changed."""
    if context is None:
        return Context(None, None, name)
    deps = context.deps
    if type(deps) is PerCall:
        deps = deps.fn(context.native)
    elif context.tool_name == name and not context._listeners:
        return context
    own = Context(deps, context.call_id, name, context.native)
    own._listeners = context._listeners
    return own


def run(
    call: Call | Result,
    approve: Approve | None,
    approved: bool,
    passthrough: Passthrough,
    inline: bool = False,
) -> Coroutine[Any, Any, Result]:
    # Not a coroutine itself, so that a tool with no options pays for no layer that it does not use.
    if type(call) is not Call:
        return _ready(call)
    if call._plan.plain and (call._context is None or not call._context._listeners):
        return execute(call, passthrough, None, inline)
    return _run_layers(call, approve, approved, passthrough, inline)


async def _ready(result: Any) -> Any:
    return result


def run_sync(call: Call | Result, approve: Approve | None, passthrough: Passthrough) -> Result:
    if isinstance(call, Call) and (call._plan.is_async or not call._plan.plain):
        return run_blocking(run(call, approve, False, passthrough))
    # Nothing here waits, so the function runs in the caller's thread, without an event loop.
    try:
        run(call, approve, False, passthrough, True).send(None)
    except StopIteration as finished:
        result: Result = finished.value
        return result
    raise AssertionError("an inline call was suspended")


async def _run_layers(
    call: Call, approve: Approve | None, approved: bool, passthrough: Passthrough, inline: bool
) -> Result:
    tool = call._tool
    if tool.approval and approved is not True and (refusal := await _gate(call, approve, passthrough)):
        return refusal
    context = call._context
    if context is None or not (listeners := context._listeners):
        return await _proceed(call, 0, passthrough, inline)
    relay = Relay(listeners, inline)
    context._listeners = (relay,)
    try:
        result = await _proceed(call, 0, passthrough, inline)
        await relay.flush()
        return result
    finally:
        relay.close()


async def _gate(call: Call, approve: Approve | None, passthrough: Passthrough) -> Result | None:
    """The refusal, or None if the call may run. Every failure here refuses."""
    name = call._tool.name
    try:
        if not await call.needs_approval():
            return None
        if approve is None:
            return messages.not_approved(name, asked=False)
        # A sync callback may wait for a person, so it gets a thread.
        verdict = approve(call._fresh()) if is_async(approve) else await in_thread(approve, call._fresh())
        if inspect.isawaitable(verdict):
            verdict = await verdict
    except BaseException as error:
        return contain(error, name, passthrough, started=False)
    return None if verdict is True else messages.not_approved(name, asked=True)


def _proceed(call: Call, depth: int, passthrough: Passthrough, inline: bool) -> Coroutine[Any, Any, Result]:
    tool = call._tool
    if depth < len(tool._middleware):
        return _through(call, depth, passthrough)
    if tool.timeout is None and tool.max_concurrency is None:
        return execute(call, passthrough, None, inline)
    return execute_limited(call, passthrough)


async def _through(call: Call, depth: int, passthrough: Passthrough) -> Result:
    middleware = call._tool._middleware[depth]
    try:
        result = await middleware(
            call._fresh(),
            lambda: _proceed(call, depth + 1, passthrough, False),
        )
        if not isinstance(result, Result):
            raise TypeError(f"middleware {middleware!r} returned {type(result).__name__}, not a Result")
        return render(result)
    except BaseException as error:
        return contain(error, call._tool.name, passthrough, started=True)
