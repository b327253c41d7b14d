"""The option `--deps`: finding what it names, and opening and closing that."""

import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import click

from toolcast.cli._errors import Mistake, explain
from toolcast.cli._loading import load_object

deps_option = click.option(
    "--deps",
    metavar="MODULE:NAME",
    help="The deps: an object or a context manager, or a class, function or generator that makes them. Sync or async.",
)


class Deps:
    """What `--deps` names. Nothing is called or opened until the tools are about to run."""

    def __init__(self, reference: str | None) -> None:
        self._reference = reference
        self._named: Any = None if reference is None else load_object(reference.removesuffix("()"))
        self._is_factory = _is_factory(self._named, reference)

    def make(self) -> Any:
        """The object, or what the factory returns. It may still have to be awaited or entered."""
        with self._reporting("make"):
            made = self._named() if self._is_factory else self._named
        if inspect.isgenerator(made):
            return contextlib.contextmanager(lambda: made)()
        if inspect.isasyncgen(made):
            return contextlib.asynccontextmanager(lambda: made)()
        return made

    @contextlib.contextmanager
    def opened(self, made: Any) -> Iterator[Any]:
        """The deps, for a result of `make` that does not `need_a_loop`."""
        if not isinstance(made, contextlib.AbstractContextManager):
            yield made
            return
        with self._reporting("open"):
            entered = made.__enter__()
        try:
            yield made if entered is None else entered
        except BaseException as error:
            made.__exit__(type(error), error, error.__traceback__)
            raise
        with self._reporting("close"):
            made.__exit__(None, None, None)

    @contextlib.asynccontextmanager
    async def opened_on_loop(self, made: Any) -> AsyncIterator[Any]:
        """The deps, for any result of `make`."""
        async with contextlib.AsyncExitStack() as stack:
            with self._reporting("open"):
                made = await made if inspect.isawaitable(made) and not _is_async_manager(made) else made
                entered = await stack.enter_async_context(made) if _is_async_manager(made) else None
            if not _is_async_manager(made):
                entered = stack.enter_context(self.opened(made))
            yield made if entered is None else entered
            with self._reporting("close"):
                await stack.aclose()

    def for_server(self, on_failure: Callable[[Mistake], object] = lambda mistake: None) -> dict[str, Any]:
        """The keyword for `mcp.export` or `mcp.app`. The server opens a lifespan on its own loop."""

        @contextlib.asynccontextmanager
        async def lifespan() -> AsyncIterator[Any]:
            try:
                async with self.opened_on_loop(self.make()) as deps:
                    yield deps
            except Mistake as mistake:
                on_failure(mistake)
                raise

        if self._is_factory or _needs_opening(self._named):
            return {"lifespan": lifespan}
        return {"deps": self._named}

    @contextlib.contextmanager
    def _reporting(self, step: str) -> Iterator[None]:
        try:
            yield
        except Mistake:
            raise
        except (Exception, SystemExit) as error:
            raise Mistake(f"Cannot {step} the deps {self._reference}. {explain(error)}") from None


def need_a_loop(made: Any) -> bool:
    return inspect.isawaitable(made) or _is_async_manager(made)


def _needs_opening(made: Any) -> bool:
    return need_a_loop(made) or isinstance(made, contextlib.AbstractContextManager)


def _is_async_manager(value: Any) -> bool:
    return isinstance(value, contextlib.AbstractAsyncContextManager)


def _is_factory(value: Any, reference: str | None) -> bool:
    """A class, or a function that needs no arguments. Any other function is itself the deps."""
    if inspect.isclass(value):
        return True
    function: Callable[..., Any] = inspect.unwrap(value) if callable(value) else value
    if not (inspect.isroutine(function) or isinstance(function, functools.partial)):
        return False
    try:
        inspect.signature(value).bind()
    except (TypeError, ValueError) as error:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise Mistake(f"--deps calls {reference} with no arguments: {error}.") from None
        return False
    return True
