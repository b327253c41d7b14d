"""The one path of every call, in two halves.

`prepare`: preprocess, decode the dialect, validate, fill the context.
`run`: approval, middleware, dependencies and the function, the result's budget, observers.
"""

from __future__ import annotations

import dataclasses
import inspect
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any

from toolcast._arguments.parse import Arguments, as_text, parse_arguments, reserved_names
from toolcast._call import messages, observers
from toolcast._call.approval import refusal_of
from toolcast._call.call import Call
from toolcast._call.caller import INLINE, NO_LAYERS, NOBODY, Answer, Caller, Layers
from toolcast._call.concurrency import in_thread, is_cancellation, run_blocking, run_without_loop
from toolcast._call.crash_log import Sent, logger
from toolcast._call.execute import execute
from toolcast._call.failures import result_for
from toolcast._call.limits import execute_within_limits
from toolcast._call.outcome import Failure, Outcome, Status, status_of
from toolcast._call.plan import Plan
from toolcast._call.progress import Relay
from toolcast._context import Context, PerCall
from toolcast._render.budget import cut
from toolcast._render.render import render
from toolcast._result import Result

_LARGE = 256 << 10  # Longer arguments are read and copied in a thread, so as not to hold up other callers.


def attempt(
    plan: Plan, arguments: Arguments, context: Context[Any] | None, caller: Caller
) -> Coroutine[Any, Any, Result]:
    """Both halves. Neither this nor `run` is a coroutine itself, so a plain tool pays for no step that it skips."""
    if type(arguments) is not str:
        try:
            arguments = as_text(arguments)
        except Exception:  # `prepare` meets the same fault, and words it.
            return run(prepare(plan, arguments, context, caller.rounds_numbers), caller)
    if len(arguments) > _LARGE:
        return _attempt_large(plan, arguments, context, caller)
    call = prepare(plan, arguments, context, caller.rounds_numbers)
    if context is None and plan.is_awaited_directly and caller.is_plain and type(call) is Call:
        return execute(call, caller)  # As `run` would, a twentieth sooner.
    return run(call, caller)


async def _attempt_large(
    plan: Plan, arguments: Arguments, context: Context[Any] | None, caller: Caller
) -> Result:
    try:
        call = await in_thread(prepare, plan, arguments, context, caller.rounds_numbers)
    except BaseException as error:
        if is_cancellation(error):
            await run(rejected(Failure("cancelled", ""), plan.name, context, plan.layers), caller)
        raise
    return await run(call, caller)


def attempt_sync(plan: Plan, arguments: Arguments, context: Context[Any], caller: Caller) -> Result:
    """Both halves, from sync code."""
    return run_sync(prepare(plan, arguments, context, caller.rounds_numbers), caller)


def check(plan: Plan, arguments: Arguments, rounded: bool) -> Result | None:
    """The error result if these arguments are invalid. It needs no context."""
    try:
        plan.read(_preprocessed(plan, arguments) if plan.layers.preprocess else arguments, rounded)
    except (Exception, SystemExit) as error:
        return messages.failed(plan.name, error, "before", Sent(arguments, plan.reader))
    return None


def prepare(plan: Plan, arguments: Arguments, context: Context[Any] | None, rounded: bool) -> Call | Result:
    """A valid call, or the error result. Nothing runs."""
    hidden = None
    try:
        if context is not None or plan.needs_context:
            context = own_context(context, plan.name, copy=plan.approval is not False)
            if plan.enabled is not None and not is_enabled(plan.enabled, context.deps):
                return rejected(messages.disabled(plan.name), plan.name, context, plan.layers)
            if plan.layers.preprocess:
                arguments = _preprocessed(plan, arguments)
        read = plan.read  # Python calls a local faster than a slot.
        values = read(arguments, rounded)
        if plan.needs_context:
            assert context is not None
            if plan.forward:
                return plan.forward(values, context, rounded)
            if plan.bound and (taken := plan.bound.intersection(values)):
                raise reserved_names(taken)
            hidden = {}
            for each in plan.hidden:
                hidden[each.name] = each.value(context)
    except (Exception, SystemExit) as error:
        failure = messages.failed(plan.name, error, "before", Sent(arguments, plan.reader))
        return rejected(failure, plan.name, context, plan.layers)
    call = Call()  # An `__init__` would be a twentieth of the whole.
    call._plan = plan
    call._sent = arguments
    call._values = values
    call._hidden = hidden
    call._context = context
    return call


def _preprocessed(plan: Plan, arguments: Arguments) -> Arguments:
    """The arguments after each `preprocess`. If none changed them, they keep their exact digits."""
    text = as_text(arguments)
    if not isinstance(current := parse_arguments(text), dict):
        return text
    before = as_text(current)
    for preprocess in plan.layers.preprocess:
        changed = preprocess(plan.name, current)
        if not isinstance(changed, Mapping):
            raise TypeError(f"preprocess must return the arguments, and returned {type(changed).__name__}")
        current = dict(changed)
    return text if (after := as_text(current)) == before else after


def is_enabled(predicate: Callable[[Any], object], deps: Any) -> bool:
    if inspect.isawaitable(verdict := predicate(deps)):  # It would count as true.
        getattr(verdict, "close", bool)()
        raise TypeError("enabled= returned an awaitable; it must be a sync predicate")
    return bool(verdict)


def is_offered(name: str, enabled: Callable[[Any], object] | None, deps: Any, native: Any) -> bool:
    """Whether the model may know of a tool. A predicate that raises hides it."""
    try:
        return enabled is None or is_enabled(enabled, deps.fn(native) if type(deps) is PerCall else deps)
    except Exception:
        logger().exception("Hiding %s, because its enabled predicate failed", name)
        return False


def unknown(
    name: object, tools: Iterable[tuple[str, Any]], context: Context[Any] | None, layers: Layers
) -> Failure:
    """The result for a name that is none of these tools, which are given by name and `enabled`."""
    deps, native = (context.deps, context.native) if context else (None, None)
    offered = (known for known, enabled in tools if is_offered(known, enabled, deps, native))
    return rejected(messages.unknown_tool(name, offered), str(name), context, layers)


def own_context(context: Context[Any] | None, name: str, *, copy: bool = False) -> Context[Any]:
    """This call's context, with its deps worked out. The caller's own is never changed."""
    if context is None:
        return Context(None, None, name)
    deps = context._deps
    if type(deps) is PerCall:
        deps = deps.fn(context.native)
    elif context.tool_name == name and not (context._listeners or copy or context._approved):
        return context
    own = Context(deps, context.call_id, name, context.native)
    own._listeners = context._listeners
    return own


def rejected(failure: Failure, name: str, context: Context[Any] | None, layers: Layers) -> Failure:
    """A failure from before there was a `Call`, with what `run` needs to cut it and to report it."""
    if layers.observers or layers.max_result_chars:
        try:
            context = own_context(context, name)
        except Exception:  # `per_call` could not tell who is calling.
            context = Context(None, context.call_id, name, context.native) if context else Context()
        failure.attempt = name, context, layers
    return failure


def run(call: Call | Result, caller: Caller) -> Coroutine[Any, Any, Result]:
    """The result of what `prepare` gave."""
    if type(call) is Call and caller.is_plain:
        plan, context = call._plan, call._context
        if plan.is_plain and not (plan.sees_context and context and context._listeners):
            return (
                execute(call, caller)
                if plan.slots is None or caller.inline
                else execute_within_limits(call, caller)
            )
    return _run_and_report(call, caller)


def run_sync(call: Call | Result, caller: Caller) -> Result:
    """`run`, from sync code. Where nothing has to wait, a sync tool runs in the caller's thread."""
    if isinstance(call, Call):
        plan = call._plan
        if not plan.can_run_inline:
            return run_blocking(run(call, caller))
        if plan.dependencies and plan.dependencies.may_await:
            return run_blocking(run(call, dataclasses.replace(caller, inline=True)))
    return run_without_loop(
        run(call, INLINE if caller is NOBODY else dataclasses.replace(caller, inline=True))
    )


async def _run_and_report(call: Call | Result, caller: Caller) -> Result:
    began = time.perf_counter()
    if isinstance(call, Call):
        name, context, layers = call._plan.name, call.context, call._plan.layers
    elif isinstance(call, Failure) and call.attempt:
        (name, context, layers), call.attempt = call.attempt, None
    else:
        name, context, layers = "", Context(), NO_LAYERS

    async def report(status: Status, result: Result | None) -> None:
        if layers.observers:
            valid = call if isinstance(call, Call) else None
            outcome = Outcome(status, name, context, valid, result, time.perf_counter() - began)
            await observers.notify(layers.observers, outcome, inline=caller.inline)

    running = set() if caller.running is None else caller.running
    running.add(report)
    try:
        result = await _run_if_approved(call, caller) if isinstance(call, Call) else call
    except BaseException as error:
        # A pause is not the end of a call, so it is not reported. A framework's own tool error is.
        if is_cancellation(error) or isinstance(error, KeyboardInterrupt):
            await report("cancelled", None)
        elif messages.text_for_model(error) is not None:
            await report("error", messages.failed(name, error, "running"))
        raise
    else:
        status = status_of(result)
        if limits := [limit for limit in (layers.max_result_chars, caller.max_result_chars) if limit]:
            result = cut(result, min(limits))
        await report(status, None if status == "cancelled" else result)
        return result
    finally:
        running.discard(report)


async def _run_if_approved(call: Call, caller: Caller) -> Result:
    is_gated = call._plan.approval or caller.answer is Answer.REFUSED
    if is_gated and (refusal := await _gate(call, caller)):
        return refusal
    context = call.context
    if not (listeners := context._listeners):
        return await _proceed(call, 0, caller)
    relay = Relay(listeners, caller.inline)
    context._listeners = (relay,)
    try:
        result = await _proceed(call, 0, caller)
        await relay.flush()
        return result
    finally:
        relay.close()


async def _gate(call: Call, caller: Caller) -> Failure | None:
    try:
        return await refusal_of(call, caller)
    except BaseException as raised:  # Every failure here refuses.
        error = raised
    failure = result_for(error, call, caller.passthrough, "before")
    if failure.status == "error":  # An approver's `ToolError` is a no with a reason.
        failure.status = "refused"
    return failure


def _proceed(call: Call, depth: int, caller: Caller) -> Coroutine[Any, Any, Result]:
    if depth < len(call._plan.layers.middleware):
        return _through_middleware(call, depth, caller)
    if depth or call._plan.layers.observers:
        if not caller.inline and isinstance(call._sent, (str, bytes)) and len(call._sent) > _LARGE:
            return _run_large(call, caller)
        call = call._for_one_run()
    return execute(call, caller) if caller.inline else execute_within_limits(call, caller)


async def _run_large(call: Call, caller: Caller) -> Result:
    return await execute_within_limits(await in_thread(call._for_one_run), caller)


async def _through_middleware(call: Call, depth: int, caller: Caller) -> Result:
    middleware = call._plan.layers.middleware[depth]
    try:
        result = await middleware(call._fresh(), lambda: _proceed(call, depth + 1, caller))
        if not isinstance(result, Result):
            raise TypeError(f"middleware {middleware!r} returned {type(result).__name__}, not a Result")
        return result if isinstance(result, Failure) else render(result)
    except BaseException as raised:
        error = raised
    return result_for(error, call, caller.passthrough, "running")
