"""One pydantic-ai tool as a neutral one."""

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
from pydantic_core import to_json

from toolcast import Call, Context, DefinitionError, Tool, ToolError
from toolcast.adapting import HINTS, Host
from toolcast_adapters._shared.metadata import read_metadata
from toolcast_adapters._shared.not_run import needs_approval_now
from toolcast_adapters._shared.round_trip import recall


def adopt_tool(native: Any, name: str | None) -> Tool:
    if not isinstance(native, ai.Tool):
        raise DefinitionError(f"adopt takes a pydantic-ai Tool, not {native!r}. For a function, use tool().")
    if own := recall(native, name):
        return own
    if native.prepare is not None:
        raise DefinitionError(
            f"Cannot adopt {native.name!r}: its prepare hook needs a pydantic-ai run, and would be lost. "
            "Take it off, and use tool(adopt(...), enabled=...)."
        )
    adopted, schema = _Adopted(native, name or native.name), native.function_schema
    # A sync tool stays sync, so that the core knows that a timeout cannot stop it. But an async validator
    # may hold connections that belong to the caller's event loop.
    needs_loop = schema.is_async or inspect.iscoroutinefunction(native.args_validator)
    hints: dict[str, Any] = {hint: getattr(native.annotations, hint, None) for hint in HINTS}
    return Tool.from_schema(
        adopted.run_async if needs_loop else adopted.run,
        name=name or native.name,
        description=native.description or "",
        input_schema=schema.json_schema,
        approval=adopted.needs_approval if native.args_validator else native.requires_approval,
        timeout=native.timeout,
        deferred=native.defer_loading,
        max_concurrency=1 if native.sequential else None,
        **hints,
        **read_metadata(native.metadata),
    )


def validated(native: ai.Tool[Any], name: str, arguments: dict[str, Any]) -> Any:
    """The values that the tool's own validation makes of these arguments."""
    schema = native.function_schema
    try:
        return schema.validator.validate_json(to_json(arguments))
    except ValidationError as error:
        raise ToolError.invalid(name, error, schema.json_schema) from error


class _Adopted:
    """Does for one tool what a pydantic-ai run would: validation, `args_validator`, and then the function."""

    def __init__(self, native: ai.Tool[Any], name: str) -> None:
        self._native, self._name = native, name
        self._args_validator = native.args_validator
        if hasattr(native.function_schema, "adapt_args_validator"):
            self._args_validator = native.function_schema.adapt_args_validator(native.args_validator)

    async def needs_approval(self, call: Call) -> bool:
        values = validated(self._native, self._name, dict(call.arguments))
        return await self._asks_for_approval(values, call.context) or self._native.requires_approval

    def run(self, arguments: dict[str, Any], ctx: Context) -> Any:
        values = validated(self._native, self._name, arguments)
        if self._args_validator:
            Host.wait(self._check(values, ctx))
        return self._start(values, ctx)

    async def run_async(self, arguments: dict[str, Any], ctx: Context) -> Any:
        values = validated(self._native, self._name, arguments)
        if self._args_validator:
            await self._check(values, ctx)
        if self._native.function_schema.is_async:
            return await self._start(values, ctx)
        return await _to_its_end(lambda: self._start(values, ctx))

    async def _asks_for_approval(self, values: dict[str, Any], ctx: Context[Any]) -> bool:
        """Runs `args_validator`, which refuses a call by raising."""
        assert self._args_validator
        try:
            if inspect.isawaitable(checking := self._args_validator(run_context(ctx, self._name), **values)):
                await checking
        except ai.ApprovalRequired:
            return True
        return False

    async def _check(self, values: dict[str, Any], ctx: Context[Any]) -> None:
        """`args_validator` runs again just before the function, since the deps may have changed."""
        if await self._asks_for_approval(values, ctx):
            raise ToolError(needs_approval_now(self._name))

    def _start(self, values: dict[str, Any], ctx: Context[Any]) -> Any:
        """Calls the function. If that gives an awaitable, so does this."""
        schema = self._native.function_schema
        first = [run_context(ctx, self._name)] if self._native.takes_ctx else []
        first += [values.pop(field) for field in schema.positional_fields]
        first += values.pop(schema.var_positional_field) if schema.var_positional_field else ()
        with _pausing(self._name, ctx):
            output = schema.function(*first, **values)
        return self._finish(output, ctx) if inspect.isawaitable(output) else output

    async def _finish(self, output: Awaitable[Any], ctx: Context[Any]) -> Any:
        with _pausing(self._name, ctx):
            return await output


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
        raise ToolError(
            f"{name} stopped to wait for approval or a result, which it cannot get here."
        ) from error


def run_context(ctx: Context[Any], name: str) -> ai.RunContext[Any]:
    """The run's own context at home. Elsewhere, one that has the deps and the call, but no model or history."""
    approved = ctx.approved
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
