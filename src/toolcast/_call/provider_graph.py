"""Puts a tool's providers in the order in which they open, with `overrides=` applied."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from toolcast._errors import definition_error
from toolcast._introspect.injection import Dependency, Hidden
from toolcast._introspect.providers import Provider, classes_of

Targets: TypeAlias = tuple[tuple[str, int, bool], ...]
"""Each parameter of a tool, the step that fills it, and whether it was the model's until `bind` took it."""


@dataclass(slots=True)
class Step:
    """One provider to open. It pickles, since an executor may open it in another process."""

    number: int
    fn: Callable[..., Any]
    needs: tuple[tuple[str, int], ...]  # Its parameters that take the value of an earlier step.
    given: dict[str, Any]  # Its other arguments.
    positional: tuple[str, ...]
    is_async: bool
    yields: bool
    keeps: tuple[type, ...]  # A context manager of these classes is the value itself, and is not entered.
    makes_new: bool  # Whether it is a class, so that what it gives cannot be a shared object.

    def with_arguments(self, given: dict[str, Any]) -> Step:
        return Step(
            self.number,
            self.fn,
            self.needs,
            given,
            self.positional,
            self.is_async,
            self.yields,
            self.keeps,
            self.makes_new,
        )


@dataclass(slots=True)
class Dependencies:
    """A tool's providers, in the order in which they open."""

    steps: tuple[Step, ...]
    context: dict[int, tuple[Hidden, ...]]  # The context parameters of the steps that have any.
    targets: Targets
    on_loop: frozenset[int]  # The steps that need the event loop, and those that they need.
    has_sync_steps: bool
    may_await: bool  # Whether a step or the tool may turn out to need the event loop.


def plan_dependencies(
    name: str,
    hidden: dict[str, Dependency],
    arguments: dict[str, Dependency],
    of_route: Iterable[Dependency],
    *,
    known: dict[int, Provider],
    overrides: Iterable[tuple[Any, Provider]],
    tool_may_await: bool,
) -> Dependencies:
    """Raises DefinitionError for a provider that cannot be called."""
    graph = _Graph(known, list(overrides))
    for each in of_route:  # As in FastAPI, they come first: one may be there to refuse the call.
        graph.add(each)
    graph.faults = [f"its FastAPI route depends on {fault}" for fault in graph.faults]
    targets = tuple(
        (key, graph.add(each), wanted is arguments)
        for wanted in (hidden, arguments)
        for key, each in wanted.items()
    )
    if graph.faults:
        raise definition_error(name, list(dict.fromkeys(graph.faults)))
    on_loop: set[int] = set()
    for step in reversed(graph.steps):
        if step.is_async or step.number in on_loop:
            on_loop.update([step.number, *(number for _, number in step.needs)])
    return Dependencies(
        tuple(graph.steps),
        graph.context,
        targets,
        frozenset(on_loop),
        has_sync_steps=not all(step.is_async for step in graph.steps),
        may_await=tool_may_await or graph.may_await,
    )


class _Graph:
    def __init__(self, known: dict[int, Provider], overrides: list[tuple[Any, Provider]]) -> None:
        self._known, self._overrides = known, overrides
        self._shared: list[tuple[object, int]] = []  # Providers need not be hashable.
        self.steps: list[Step] = []
        self.context: dict[int, tuple[Hidden, ...]] = {}
        self.faults: list[str] = []
        self.may_await = False

    def add(self, wanted: Dependency, above: tuple[Provider, ...] = (), scopes: tuple[str, ...] = ()) -> int:
        """The number of the step that gives this value. It is added after those that it needs."""
        provider = self._provider(wanted, above)
        if provider in above:
            self.faults.append(f"the provider {provider.name} depends on itself. Break the circle.")
            return -1
        scopes += tuple(scope for scope in wanted.scopes if scope not in scopes)
        is_original = provider.fn == wanted.provider
        reading = provider.read(wanted.bindings if is_original else {})
        faults = [*reading.faults, *(wanted.faults if is_original else ())]
        self.faults += [
            f"the provider {provider.name}: {fault} Or replace it: Toolset(..., overrides={{{provider.name}: other}})."
            for fault in faults
        ]
        needs = tuple(
            (each.name, self.add(each.dependency, (*above, provider), scopes))
            for each in reading.hidden
            if each.dependency
        )
        asked_scopes = scopes if reading.scope_parameters else ()
        identity = provider.fn, needs, wanted.bindings, asked_scopes
        for earlier, number in self._shared if wanted.shared else ():
            if earlier == identity:
                return number
        number = len(self.steps)
        given = reading.defaults | {name: cls(list(scopes)) for name, cls in reading.scope_parameters.items()}
        keeps = _kept_classes(wanted, provider, reading.returns)
        self.steps.append(
            Step(
                number,
                provider.fn,
                needs,
                given,
                reading.positional,
                reading.is_async,
                provider.yields,
                keeps,
                provider.makes_new,
            )
        )
        if context := tuple(each for each in reading.hidden if not each.dependency):
            self.context[number] = context
        self._shared.append((identity, number))
        self.may_await |= reading.may_await
        return number

    def _provider(self, wanted: Dependency, above: tuple[Provider, ...]) -> Provider:
        for original, replacement in self._overrides:
            # A replacement may itself depend on the provider that it replaces.
            if original == wanted.provider and replacement not in above:
                return replacement
        return Provider.of(wanted.provider, above[-1].known if above else self._known)


def _kept_classes(wanted: Dependency, provider: Provider, returns: tuple[type, ...]) -> tuple[type, ...]:
    """`def client(ctx) -> httpx.Client` hands over a shared client. To enter that would close it for everyone."""
    if wanted.library == "fastapi":
        return (object,)
    if wanted.library == "fastmcp" or provider.is_class:
        return ()
    # A callable object, such as a `sessionmaker`, is a factory unless its own hint says otherwise.
    return returns if provider.is_callable_object else classes_of(wanted.hint) or returns
