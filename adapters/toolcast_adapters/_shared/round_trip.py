"""Adopting one of our own exports. From outside, its gate could not be told that a call was approved."""

from typing import Any, NamedTuple

from toolcast import Call, Context, Result, Tool, adapting, tool
from toolcast.adapting import Answer, Host

_KEPT = (*adapting.HINTS, "deferred", "title", "tags", "meta", "return_direct")


class Export(NamedTuple):
    """A tool before any dialect, and the settings that it was exported with."""

    item: Tool
    host: Host

    def adopt(self, name: str) -> Tool:
        item, host = self
        if host.deps is None and host.approve is None and host.on_progress is None:
            return item if name == item.name else tool(item, name=name)

        own = Host([item], deps=host.deps, approve=host.approve, on_progress=host.on_progress)

        def about(ctx: Context[Any]) -> dict[str, Any]:
            return {"call_id": ctx.call_id, "native": ctx.native, "deps": ctx.deps}

        async def approval(call: Call) -> bool:
            real = await own.question(item.name, adapting.handler_arguments(call), **about(call.context))
            if real is None:
                return False
            is_forwarded = real.tool.name != item.name  # Through `call_tool`.
            shown = {"name": real.tool.name, "arguments": real.shown} if is_forwarded else real.shown
            adapting.show_as(call, shown, real.fingerprint)
            return True

        async def handler(arguments: dict[str, Any], ctx: Context) -> Result:
            answer = Answer.APPROVED if ctx.approved else Answer.NOT_ASKED
            async with adapting.unstoppable():
                return await own.call(
                    item.name,
                    arguments,
                    on_progress=ctx.progress,
                    answer=answer,
                    fingerprint=adapting.real_fingerprint(ctx),
                    **about(ctx),
                )

        return Tool.from_schema(
            handler,
            name=name,
            description=item.description,
            input_schema=item.input_schema,
            approval=approval if own.may_ask(item) else False,
            enabled=(lambda deps: own.offers(item, deps=deps)) if item.enabled else None,
            **{option: getattr(item, option) for option in _KEPT},
        )


def remember(native: Any, item: Tool, host: Host) -> None:
    """Note on a framework's tool what it was exported from, and what its attributes are now."""
    native._toolcast_export, native._toolcast_attributes = Export(item, host), _attributes(native)


def export_of(native: Any) -> Export | None:
    """What a framework's tool was exported from, if it is one of ours."""
    return getattr(native, "_toolcast_export", None)


def recall(native: Any, name: str | None) -> Tool | None:
    """The tool behind an export, unless the export was changed: the change may be a guard."""
    export = export_of(native)
    if export is None or native._toolcast_attributes != _attributes(native):
        return None
    return export.adopt(name or native.name)


def _attributes(native: Any) -> dict[str, Any]:
    public = ((key, value) for key, value in vars(native).items() if not key.startswith("_"))
    return {key: list(value) if isinstance(value, list) else value for key, value in public}
