"""All that the pipeline knows of a tool, worked out before any call."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from toolcast._arguments.reader import Reader, Values
    from toolcast._call.call import Call
    from toolcast._call.caller import Caller, Layers
    from toolcast._call.provider_graph import Dependencies
    from toolcast._call.slots import Slots
    from toolcast._context import Context
    from toolcast._introspect.injection import Hidden
    from toolcast._render.returns import Returns
    from toolcast._result import Result
    from toolcast._tool import Tool

Arrange: TypeAlias = Callable[["Values", "Values"], tuple[list[Any], "Values"]]
"""From the model's values and the hidden parameters' values to positional and keyword arguments."""


@dataclass(slots=True, kw_only=True, eq=False, repr=False, match_args=False)
class Plan:
    """One tool, as the pipeline sees it. `Tool` makes it on first use."""

    # The pipeline's entrances. They come with the plan, so that defining a tool need not import the pipeline.
    attempt: Callable[[Plan, Any, Context[Any] | None, Caller], Awaitable[Result]]
    attempt_sync: Callable[[Plan, Any, Context[Any], Caller], Result]
    tool: Tool[..., Any]  # Only to be handed on, as `Call.tool`.
    name: str
    fn: Callable[..., Any]
    is_async: bool
    read: Callable[[Any, bool], Values]  # `dialect_reader.read`, looked up once.
    dialect_reader: Reader
    reader: Reader  # Before any dialect.
    hidden: tuple[Hidden, ...]
    bound: frozenset[str]  # The arguments that `bind` took away from the model.
    pinned: Values  # The values of those that are no `Depends`.
    dependencies: Dependencies | None
    arrange: Arrange | None  # None if everything goes by keyword.
    returns: Returns
    enabled: Callable[[Any], bool] | None
    approval: bool | Callable[[Call], bool | Awaitable[bool]]
    timeout: float | None
    slots: Slots | None
    executor: Executor | None
    layers: Layers
    forward: Callable[[Values, Context[Any], bool], Call | Result] | None  # For `call_tool`: the real call.

    # These follow from the fields above. They let a call skip the steps that have nothing to do for this tool.
    needs_context: bool = field(init=False)  # `prepare` has more to do than to read the arguments.
    sees_context: bool = field(init=False)  # `prepare`, the function or a provider reads the context.
    is_plain: bool = field(init=False)  # Nothing stands between a valid call and the function, or after it.
    # `is_plain` and async, with no providers and no bound or positional arguments.
    is_awaited_directly: bool = field(init=False)
    can_run_inline: bool = field(init=False)  # `invoke_sync` may run the function in the calling thread.

    def __post_init__(self) -> None:
        layers, dependencies = self.layers, self.dependencies
        self.needs_context = any(
            (self.hidden, self.enabled, self.approval, layers.preprocess, self.bound, self.forward)
        )
        self.sees_context = self.needs_context or bool(dependencies and dependencies.context)
        may_wait = any(
            (self.approval, self.timeout, self.tool.max_concurrency, self.executor, layers.middleware)
        )
        self.can_run_inline = not (self.is_async or may_wait)
        self.is_plain = not (may_wait or layers.observers or layers.max_result_chars)
        is_called_otherwise = any((dependencies, self.arrange, self.bound, self.forward))
        self.is_awaited_directly = self.is_plain and self.is_async and not is_called_otherwise
