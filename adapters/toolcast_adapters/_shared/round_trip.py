"""Adopting one of our own exports. From outside, its gate could not be told that a call was approved."""

from typing import Any, NamedTuple

from toolcast import Call, Context, Host, Result, Tool, adapting, tool

_KEPT = ("read_only", "destructive", "idempotent", "open_world", "deferred")


class Export(NamedTuple):
    """A tool before any dialect, and the settings that it was exported with."""

    item: Tool
    host: Host

    def adopt(self, name: str) -> Tool:
        item, host = self
        if host.deps is None and host.approve is None and host.on_progress is None:
            return item if name == item.name else tool(item, name=name)

        def prepare(arguments: Any, ctx: Context[Any]) -> Call | Result:
            return item.prepare(
                arguments, host.context(name, ctx.call_id, ctx.native, ctx.deps, ctx.progress)
            )

        async def approval(call: Call) -> bool:
            inner = prepare(dict(call.arguments), call.context)
            return isinstance(inner, Result) or await inner.needs_approval()

        async def handler(arguments: dict[str, Any], ctx: Context) -> Result:
            async with adapting.unstoppable():
                return await host.run(prepare(arguments, ctx), approved=True)

        return Tool.from_schema(
            handler,
            name=name,
            description=item.description,
            input_schema=item.input_schema,
            approval=host.approve is None and (approval if callable(item.approval) else item.approval),
            enabled=(lambda deps: host.offers(item, None, deps)) if item.enabled else None,
            **{option: getattr(item, option) for option in _KEPT},
        )


def remember(native: Any, item: Tool, host: Host) -> None:
    native._toolcast_export = Export(item, host), _settings(native)


def recall(native: Any, name: str | None) -> Tool | None:
    """The tool behind an export, unless the export was changed: the change may be a guard."""
    export, settings = getattr(native, "_toolcast_export", (None, None))
    return export.adopt(name or native.name) if export and settings == _settings(native) else None


def _settings(native: Any) -> dict[str, Any]:
    public = ((key, value) for key, value in vars(native).items() if not key.startswith("_"))
    return {key: list(value) if isinstance(value, list) else value for key, value in public}
