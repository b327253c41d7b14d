"""A pydantic-ai tool as a neutral one."""

import asyncio
import contextlib
import contextvars
import dataclasses
import inspect
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import anyio
import pydantic_ai as ai
from pydantic import ValidationError
from pydantic_ai.messages import FileUrl
from pydantic_core import to_json

from toolcast import Call, Context, DefinitionError, Host, Media, Result, Tool, ToolError, adapting
from toolcast_adapters._shared.round_trip import recall

HINTS = ("read_only", "destructive", "idempotent", "open_world")
# The context of the call that the gate last let through without asking anyone.
_UNASKED: contextvars.ContextVar[object] = contextvars.ContextVar("unasked", default=None)


def adopt(native: ai.Tool[Any], *, name: str | None = None) -> Tool:
    """A pydantic-ai `Tool`, with its approval, validators and timeout. One with a `prepare` hook is refused.

    Args:
        native: The tool. A `FunctionToolset` has them in `.tools`.
        name: In place of its own name.
    """
    if not isinstance(native, ai.Tool):
        raise DefinitionError(f"adopt takes a pydantic-ai Tool, not {native!r}. For a function, use tool().")
    if own := recall(native, name):
        return own
    if native.prepare is not None:
        raise DefinitionError(
            f"Cannot adopt {native.name!r}: its prepare hook needs a pydantic-ai run, and would be lost. "
            "Take it off, and use tool(adopt(...), enabled=...)."
        )
    name = name or native.name
    schema, check = native.function_schema, native.args_validator
    if hasattr(schema, "adapt_args_validator"):
        check = schema.adapt_args_validator(check)

    def validate(arguments: dict[str, Any]) -> Any:
        try:
            return schema.validator.validate_json(to_json(arguments))
        except ValidationError as error:
            raise ToolError.invalid(name, error, schema.json_schema) from error

    async def passes(values: dict[str, Any], ctx: Context[Any], *, approved: bool) -> bool:
        """Runs `args_validator`, which refuses by raising. False if it asks for approval."""
        try:
            if check and inspect.isawaitable(checking := check(_run_context(ctx, name, approved), **values)):
                await checking
        except ai.ApprovalRequired:
            if approved:
                raise
            return False
        return True

    async def approval(call: Call) -> bool:
        free = await passes(validate(dict(call.arguments)), call.context, approved=False)
        _UNASKED.set(call.context if free else None)
        return native.requires_approval or not free

    async def admit(values: dict[str, Any], ctx: Context[Any]) -> bool:
        """Runs `args_validator` just before the function. Says whether the call counts as approved."""
        if await passes(values, ctx, approved=native.requires_approval):
            return native.requires_approval
        if _UNASKED.get() is ctx:
            raise adapting.newly_gated(name)
        return await passes(values, ctx, approved=True)

    def start(values: dict[str, Any], ctx: Context[Any], approved: bool) -> Any:
        """Calls the function. If that gives an awaitable, so does this."""
        first = [_run_context(ctx, name, approved)] if native.takes_ctx else []
        first += [values.pop(field) for field in schema.positional_fields]
        first += values.pop(schema.var_positional_field) if schema.var_positional_field else ()
        with _pausing(name, ctx):
            output = schema.function(*first, **values)
        return finish(output, ctx) if inspect.isawaitable(output) else _read_output(output)

    async def finish(output: Awaitable[Any], ctx: Context[Any]) -> Any:
        with _pausing(name, ctx):
            return _read_output(await output)

    def run(arguments: dict[str, Any], ctx: Context) -> Any:
        values = validate(arguments)
        return start(values, ctx, Host.wait(admit(values, ctx)) if check else native.requires_approval)

    async def run_async(arguments: dict[str, Any], ctx: Context) -> Any:
        values = validate(arguments)
        approved = await admit(values, ctx) if check else native.requires_approval
        if schema.is_async:
            return await start(values, ctx, approved)
        return await _to_its_end(lambda: start(values, ctx, approved))

    # A sync tool stays sync, so that the core knows that a timeout cannot stop it. But an async validator
    # may hold connections that belong to the caller's event loop.
    needs_loop = schema.is_async or inspect.iscoroutinefunction(native.args_validator)
    return Tool.from_schema(
        run_async if needs_loop else run,
        name=name,
        description=native.description or "",
        input_schema=schema.json_schema,
        approval=approval if check else native.requires_approval,
        timeout=native.timeout,
        deferred=native.defer_loading,
        max_concurrency=1 if native.sequential else None,
        **{hint: getattr(native.annotations, hint, None) for hint in HINTS},
    )


async def _to_its_end(work: Callable[[], Any]) -> Any:
    """Runs sync work in a thread. A cancellation waits for it, so the call keeps its slot as long as it runs."""
    future = asyncio.get_running_loop().run_in_executor(None, contextvars.copy_context().run, work)
    try:
        return await asyncio.shield(future)
    finally:
        while not future.done():
            with anyio.CancelScope(shield=True), contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([future])


@contextlib.contextmanager
def _pausing(name: str, ctx: Context[Any]) -> Iterator[None]:
    try:
        yield
    except (ai.ApprovalRequired, ai.CallDeferred) as error:
        if isinstance(ctx.native, ai.RunContext):
            raise
        raise adapting.cannot_pause(name) from error


def _run_context(ctx: Context[Any], name: str, approved: bool) -> ai.RunContext[Any]:
    if isinstance(run := ctx.native, ai.RunContext):
        approved = approved or run.tool_call_approved
        if run.deps is ctx.deps and run.tool_call_approved == approved:
            return run
        return dataclasses.replace(run, deps=ctx.deps, tool_call_approved=approved)
    return ai.RunContext(
        deps=ctx.deps,
        model=None,  # type: ignore[arg-type]
        usage=ai.RunUsage(),
        tool_call_id=ctx.call_id,
        tool_name=name,
        tool_call_approved=approved,
    )


def _read_output(output: Any) -> Any:
    if type(output) is str:
        return output
    if isinstance(output, ai.ToolReturn):
        value, extra = output.return_value, output.content
        if not extra:
            return _read_output(value)
        parts = (
            [*_parts(value), *_parts(extra)]
            if any(map(_is_media, _parts(value)))
            else [value, *_parts(extra)]
        )
        return Result([*map(_read_part, parts)], value=value)
    parts = _parts(output)
    return Result([*map(_read_part, parts)], value=output) if any(map(_is_media, parts)) else output


def _parts(output: Any) -> list[Any]:
    return list(output) if isinstance(output, (list, tuple)) else [output]


def _is_media(part: Any) -> bool:
    return isinstance(part, (ai.BinaryContent, FileUrl))


def _read_part(part: Any) -> str | Media:
    if isinstance(part, ai.BinaryContent):
        return Media.of(part.data, part.media_type)
    if isinstance(part, FileUrl):
        return part.url
    return part if isinstance(part, str) else "" if part is None else to_json(part).decode()
