"""Puts a tool's providers in the order in which they open, with `overrides=` applied."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from toolcast._call.shared_arguments import SharedArgument, ToolArguments
from toolcast._errors import definition_error
from toolcast._introspect.injection import EMPTY, Dependency, Hidden, plain_default
from toolcast._introspect.providers import Provider, Reading, classes_of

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
    not_entered: tuple[type, ...]  # A context manager of these classes is itself the value.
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
            self.not_entered,
            self.makes_new,
        )


@dataclass(slots=True)
class Dependencies:
    """A tool's providers, in the order in which they open."""

    steps: tuple[Step, ...]
    # The context parameters of each step that differs from call to call.
    context: dict[int, tuple[Hidden, ...]]
    shared: dict[int, list[SharedArgument]]  # The parameters of those steps that get the tool's arguments.
    targets: Targets
    on_loop: frozenset[int]  # The steps that need the event loop, and those that must open before them.
    has_sync_steps: bool
    may_await: bool  # Whether a step or the tool may turn out to need the event loop.
    apps: Sequence[Any]  # The FastAPI apps that serve the tool's function.
    originals: list[Provider]  # FastAPI's providers that `overrides=` has not replaced.

    def check_overrides_of_apps(self, name: str) -> None:
        """A test that has replaced a provider only for HTTP would otherwise reach the real database."""
        replaced = [fn for app in self.apps for fn in getattr(app, "dependency_overrides", ())]
        for provider in self.originals:
            if provider.fn in replaced:
                fault = (
                    f"its FastAPI app has replaced the provider {provider.name}, which holds only for HTTP. "
                    "Replace it for the tool too: Toolset(..., overrides=app.dependency_overrides)."
                )
                raise definition_error(name, [fault])


def plan_dependencies(
    name: str,
    hidden: dict[str, Dependency],
    arguments: dict[str, Dependency],
    of_route: Iterable[Dependency],
    *,
    tool_arguments: ToolArguments,
    known: dict[int, Provider],
    overrides: Iterable[tuple[Any, Provider]],
    apps: Sequence[Any],
    tool_may_await: bool,
) -> Dependencies:
    """Raises DefinitionError for a provider that cannot be called."""
    graph = _Graph(known, list(overrides), tool_arguments, arguments)
    # As in FastAPI, they come first: one may be there to refuse the call.
    guards = [graph.add(each) for each in of_route]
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
        if step.is_async or step.number in on_loop or (on_loop and step.number in guards):
            on_loop.update([step.number, *(number for _, number in step.needs)])
    return Dependencies(
        tuple(graph.steps),
        graph.context,
        graph.shared,
        targets,
        frozenset(on_loop),
        has_sync_steps=not all(step.is_async for step in graph.steps),
        may_await=tool_may_await or graph.may_await,
        apps=apps,
        originals=graph.originals,
    )


class _Graph:
    def __init__(
        self,
        known: dict[int, Provider],
        overrides: list[tuple[Any, Provider]],
        tool_arguments: ToolArguments,
        bound: dict[str, Dependency],
    ) -> None:
        self._tool_arguments, self._bound = tool_arguments, bound
        self._known, self._overrides = known, overrides
        self._made: list[tuple[object, int]] = []  # Providers need not be hashable.
        self.steps: list[Step] = []
        self.context: dict[int, tuple[Hidden, ...]] = {}
        self.shared: dict[int, list[SharedArgument]] = {}
        self.faults: list[str] = []
        self.originals: list[Provider] = []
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
        shared, unfilled = self._plain_parameters(reading, self._names_to_share(wanted, above))
        faults = [*reading.faults, *unfilled, *(wanted.faults if is_original else ())]
        self.faults += [
            f"the provider {provider.name}: {fault} Or replace it: Toolset(..., overrides={{{provider.name}: other}})."
            for fault in faults
        ]
        needs = tuple(
            (each.name, self.add(each.dependency, (*above, provider), scopes))
            for each in reading.hidden
            if each.dependency
        )
        needs += tuple(  # An argument that is bound to a `Depends` is the value of another step.
            (each.name, self.add(self._bound[each.tool_parameter], (*above, provider)))
            for each in shared
            if each.tool_parameter in self._bound
        )
        shared = [each for each in shared if each.tool_parameter not in self._bound]
        asked_scopes = scopes if reading.scope_parameters else ()
        identity = provider.fn, needs, wanted.bindings, asked_scopes, bool(shared)
        for earlier, number in self._made if wanted.shared else ():
            if earlier == identity:
                return number
        number = len(self.steps)
        given = reading.defaults | {name: cls(list(scopes)) for name, cls in reading.scope_parameters.items()}
        not_entered = _classes_not_to_enter(wanted, provider, reading.returns)
        self.steps.append(
            Step(
                number,
                provider.fn,
                needs,
                given,
                reading.positional,
                reading.is_async,
                provider.yields,
                not_entered,
                provider.makes_new,
            )
        )
        if (context := tuple(each for each in reading.hidden if not each.dependency)) or shared:
            self.context[number], self.shared[number] = context, shared
        self._made.append((identity, number))
        self.may_await |= reading.may_await
        return number

    def _names_to_share(self, wanted: Dependency, above: tuple[Provider, ...]) -> set[str]:
        """The plain parameters of a FastAPI provider. Not those that only its override has: `lambda user=ann: user`."""
        if wanted.library != "fastapi":
            return set()
        original = Provider.of(wanted.provider, above[-1].known if above else self._known)
        return {argument.name for argument in original.read({}).plain}

    def _plain_parameters(
        self, reading: Reading, to_share: set[str]
    ) -> tuple[list[SharedArgument], list[str]]:
        """Those that get an argument of the tool, and a fault for each that gets nothing."""
        shared, faults = [], []
        for argument in reading.plain:
            if argument.name in to_share and (found := self._tool_arguments.shared_with(argument)):
                shared.append(found)
            elif plain_default(argument.default) is EMPTY:
                faults.append(
                    f"nothing fills its parameter {argument.name!r}. "
                    "If it is for the deps, name it ctx. If not, give it a default or a Depends."
                )
        return shared, faults

    def _provider(self, wanted: Dependency, above: tuple[Provider, ...]) -> Provider:
        replacements = [
            replacement for original, replacement in self._overrides if original == wanted.provider
        ]
        for replacement in replacements:
            if replacement not in above:  # A replacement may itself depend on the provider that it replaces.
                return replacement
        provider = Provider.of(wanted.provider, above[-1].known if above else self._known)
        if wanted.library == "fastapi" and not replacements:
            self.originals.append(provider)
        return provider


def _classes_not_to_enter(
    wanted: Dependency, provider: Provider, returns: tuple[type, ...]
) -> tuple[type, ...]:
    """`def client(ctx) -> httpx.Client` hands over a shared client. To enter that would close it for everyone."""
    if wanted.library == "fastapi":
        return (object,)
    if wanted.library == "fastmcp" or provider.is_class:
        return ()
    # A callable object, such as a `sessionmaker`, is a factory unless its own hint says otherwise.
    return returns if provider.is_callable_object else classes_of(wanted.hint) or returns
