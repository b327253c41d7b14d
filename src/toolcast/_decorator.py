"""`tool`: the way to make a `Tool`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, Unpack, overload

from toolcast._options import Options
from toolcast._tool import Tool

P = ParamSpec("P")
R = TypeVar("R")


@overload
def tool(fn: Callable[P, R], /, **options: Unpack[Options]) -> Tool[P, R]: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(fn: Any = None, /, **options: Unpack[Options]) -> Any:
    """Make a tool of any callable: `@tool`, `@tool(...)` or `tool(fn, ...)`. Given a tool, copy it.

    Args:
        fn: A typed function, method, partial or callable object; sync, async or a generator.

    Keyword Args:
        name: In place of the function's name.
        description: In place of the docstring.
        read_only: A hint that it changes nothing.
        destructive: A hint that it may delete or overwrite.
        idempotent: A hint that a repeated call has no further effect.
        open_world: A hint that it reaches things outside your application.
        approval: True, or a predicate over the validated `Call`. Such a call runs only once it is approved.
        enabled: A predicate over deps. While it is false the tool is refused, and hidden where possible.
        deferred: Have the model load the tool on demand, where the target can.
        timeout: Seconds until the model gets an answer, whether or not the work has ended.
        max_concurrency: How many calls may run at once in this process.
        executor: Where to run a sync function, in place of a worker thread.
        max_result_chars: The most text that the model gets from one call. A longer result is cut, with a notice.
        title: A name for people.
        tags: Labels, for `Toolset.filtered`, for search and for the targets that have them.
        meta: JSON data for the host application. The model does not see it.
        return_direct: End the run with this tool's result, where the target can.

    Raises:
        DefinitionError: With every fault of the definition, and the fix for each.
    """
    if fn is None:
        return functools.partial(tool, **options)
    if inspect.ismethod(fn) and isinstance(fn.__func__, Tool):  # `@classmethod` above `@tool`.
        fn = fn.__func__._as_method_of(fn.__self__)
    if isinstance(fn, functools.partial) and isinstance(inner := fn.func, Tool) and inner._recipe[0] is None:
        # The same tool with some arguments fixed: it keeps its options, and shares its slots.
        fixed = Tool(functools.partial(inner.fn, *fn.args, **fn.keywords), **inner._recipe[2])
        fn = fixed._derive(fixed._recipe, _slots=inner._slots)
    if isinstance(fn, Tool):
        return fn._with(**options) if options else fn
    return Tool(fn, **options)
