"""LlamaIndex's workflow context, and its result blocks."""

import contextlib
import functools
from collections.abc import AsyncIterator, Mapping, MutableMapping
from typing import Any

from toolcast._context import Context
from toolcast._frameworks.contexts import StandIn
from toolcast._frameworks.names import is_instance
from toolcast._frameworks.results import Content, linked
from toolcast._media import Media


def _follow(value: Any, path: str, default: Any) -> Any:
    """What a store's dotted path leads to."""
    try:
        for step in filter(None, path.split(".")):
            if isinstance(value, (list, tuple)):
                value = value[int(step)]
            else:
                value = value[step] if isinstance(value, Mapping) else getattr(value, step)
    except (LookupError, AttributeError, ValueError):
        if default is ...:
            raise ValueError(f"Path '{path}' not found in state") from None
        return default
    return value


class _DepsAsStore:
    """`ctx.store` outside LlamaIndex: the deps are the state."""

    def __init__(self, deps: Any) -> None:
        self._deps = deps

    async def get(self, path: str, default: Any = ...) -> Any:
        return _follow(self._deps, path, default)

    async def set(self, path: str, value: Any) -> None:
        *parents, last = path.split(".")
        state = await self.get_state()
        for step in parents:
            state = state.setdefault(step, {}) if isinstance(state, MutableMapping) else getattr(state, step)
        if isinstance(state, MutableMapping):
            state[last] = value
        else:
            setattr(state, last, value)

    async def get_state(self) -> Any:
        if self._deps is None:
            raise TypeError(
                "Outside LlamaIndex the deps are the workflow's state, and none were given: pass deps="
            )
        return self._deps

    @contextlib.asynccontextmanager
    async def edit_state(self) -> AsyncIterator[Any]:
        yield await self.get_state()


class _StoreWithDeps:
    """A store that also answers for `"deps"`. They are not written to it, since it is saved."""

    def __init__(self, store: Any, deps: Any) -> None:
        self._store, self._deps = store, deps

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_store"), name)

    async def get(self, path: str, default: Any = ...) -> Any:
        if path.partition(".")[0] == "deps" and self._deps is not None:
            return _follow({"deps": self._deps}, path, default)
        return await self._store.get(path, default)


@functools.cache
def _with_own_store(cls: type) -> type:
    return type(cls.__name__, (cls,), {"store": None})  # In place of a read-only property.


def workflow_context(context: Context[Any]) -> Any:
    native, deps = context.native, context.deps
    if not is_instance(native, "llama_index", "Context"):
        return StandIn(
            "Context",
            store=_StoreWithDeps(_DepsAsStore(deps), deps),
            write_event_to_stream=lambda event: context.progress(0, None, str(event) or repr(event)),
        )
    if deps is None:
        return native
    own_class: type = type(native)
    view: Any = object.__new__(_with_own_store(own_class))
    vars(view).update(vars(native), store=_StoreWithDeps(native.store, deps))
    return view


def tool_output(output: Any) -> Content:
    return Content(output.blocks, output.is_error)


def node(text_node: Any) -> Content:
    """A `Document` or a node, of which LlamaIndex shows a model only the text."""
    return Content([text_node.get_content()])


def citable_block(block: Any) -> Content:
    return Content([f"{block.title} ({block.source})", *block.content])


def citation_block(block: Any) -> Content:
    return Content([f"{block.title} ({block.source})", block.cited_content])


def media_block(block: Any) -> Content:
    """An image, audio, video or document block. Its own `resolve_...` method would fetch a URL."""
    kind, name = block.block_type, getattr(block, "title", None)
    if getattr(block, "data" if kind == "document" else kind) is None and block.path is None:
        return Content([linked(kind, str(block.url), name)])
    data = getattr(block, f"resolve_{kind}")().read()
    return Content([Media.of(data, getattr(block, f"{kind}_mimetype", None), name)])
