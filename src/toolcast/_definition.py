"""Everything that is read from a function, or from a JSON Schema, to make a tool of it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from inspect import Parameter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from pydantic_core import PydanticSerializationError, from_json, to_json

from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.signature_reader import SignatureReader
from toolcast._caching import cached_property
from toolcast._errors import definition_error
from toolcast._introspect.arranging import arranger
from toolcast._introspect.callables import (
    Source,
    find_source,
    is_unbound_method,
    named_parameters,
    type_arguments,
)
from toolcast._introspect.docstrings import read_docstring
from toolcast._introspect.hints import NotYetDefined, Scope
from toolcast._introspect.injection import EMPTY, Dependency, Hidden, is_marker
from toolcast._introspect.parameters import LeftOut, Parameters, read_parameters
from toolcast._introspect.providers import Provider
from toolcast._introspect.shapes import substitute
from toolcast._introspect.signatures import written_parameters
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import merge
from toolcast._pydantic.fields import compile_fields
from toolcast._render.return_hint import resolved
from toolcast._render.returns import Returns

if TYPE_CHECKING:
    from toolcast._call.plan import Arrange
    from toolcast._call.slots import Slots
    from toolcast._introspect.routes import RouteSearch


class Definition:
    """What a tool and all its copies share.

    Attributes:
        reader: Reads the model's arguments.
        hidden: The parameters that the application fills.
        arrange: Splits values into positional and keyword arguments, if any are positional.
        route_search: Finds the function's FastAPI routes, if that is imported.
        route_apps: The FastAPI apps that those routes are in, once they have been read.
        providers: Those behind each `Depends`, by the id of their functions.
        bound: The arguments that `Tool.bind` has pinned: values, or `Depends`.
        notes: What was left out of the signature.
    """

    bound: Mapping[str, Any] = MappingProxyType({})
    notes: tuple[str, ...] = ()
    route_search: RouteSearch | None = None
    route_apps: Sequence[Any] = ()
    _route_dependencies: Sequence[Dependency] = ()

    def __init__(
        self, reader: Reader, hidden: Iterable[Hidden], arrange: Arrange | None, returns: Returns
    ) -> None:
        self.reader, self.hidden, self.arrange, self._returns = reader, tuple(hidden), arrange, returns
        if self.hidden:
            Provider.note_all(self.hidden, self.providers)

    def returns(self, name: str) -> Returns:
        """What describes and renders results. A route's `response_model` wins over the return hint."""
        self._read_routes(name)
        return self._returns

    def route_dependencies(self, name: str) -> Sequence[Dependency]:
        """Those that FastAPI opens before it calls the function, and that fill no parameter."""
        self._read_routes(name)
        return self._route_dependencies

    def may_have_providers(self, name: str) -> bool:
        return bool(self.route_dependencies(name) or self.hidden or self.bound)

    def _read_routes(self, name: str) -> None:
        if (search := self.route_search) is not None and (served := search.served(name)).routes:
            from toolcast._introspect.routes import dependencies_of
            from toolcast._render.route_returns import route_returns

            self._returns = route_returns(name, served.routes) or self._returns
            self._route_dependencies = dependencies_of(served.routes)
            self.route_apps = served.apps
        self.route_search = None

    @cached_property
    def providers(self) -> dict[int, Provider]:
        return {}

    @cached_property
    def thread_slots(self) -> Slots:
        """Bounds the threads of a tool that has no `max_concurrency`, so that hung calls cannot pile up."""
        from toolcast._call.slots import MAX_THREADS_PER_TOOL, Slots

        return Slots(MAX_THREADS_PER_TOOL)


class Pending:
    """A definition that waits for a name further down its module. It is read at the tool's first use."""

    def __init__(self, name: str, read: Callable[[list[str]], Definition | None]) -> None:
        self._name = name
        self._state: Definition | Callable[[list[str]], Definition | None] = read

    def resolve(self) -> Definition:
        if not isinstance(state := self._state, Definition):
            faults: list[str] = []
            if (definition := state(faults)) is None:
                raise definition_error(self._name, faults)
            self._state = state = definition
        return state


def define_function(
    fn: Callable[..., Any],
    source: Source,
    owner: type | None,
    faults: list[str],
    to_be_bound: Collection[str] = (),
) -> tuple[Definition | Pending | None, str, bool]:
    """A function's definition (None if there are `faults`), its description, and whether it is unbound.

    The hints of the parameters in `to_be_bound` are not read: `Tool.bind` is about to take them from the model.
    """
    try:
        written, returned = written_parameters(fn)
    except (TypeError, ValueError) as error:
        faults.append(f"its signature cannot be read ({error}). Wrap it in a function with type hints.")
        return None, "", False
    description, texts = read_docstring(source.doc, written)
    unbound = owner is not None or is_unbound_method(fn, written)
    parameters = [p for p in list(written.values())[unbound:] if p.name not in source.fixed]
    if to_be_bound:
        parameters = [
            p._replace(annotation=Any, default=EMPTY) if p.name in to_be_bound else p for p in parameters
        ]
    if parameters and hasattr(fn, "dispatch") and hasattr(fn, "registry"):
        parameters[0] = parameters[0]._replace(kind=Parameter.POSITIONAL_ONLY)  # singledispatch needs it so.
    scope = Scope(source.function, owner or source.owner)

    def read(faults: list[str]) -> Definition | None:
        found = read_parameters(parameters, scope, faults)
        arguments, said = found.arguments, texts
        if any(argument.name not in written for argument in arguments):  # Keys of an `Unpack`.
            arguments = [argument for argument in arguments if argument.name not in source.fixed]
            said = read_docstring(source.doc, {*written, *(a.name for a in arguments)}).parameters
        return_hint = returned
        if source.owner and (given := type_arguments(source.owner, source.function)):
            arguments = [argument._replace(hint=substitute(argument.hint, given)) for argument in arguments]
            if (filled := substitute(generic := resolved(returned, scope), given)) is not generic:
                return_hint = filled
        left_out: list[LeftOut] = []
        fields = compile_fields(arguments, found.extra, said, scope, faults, left_out)
        if faults:
            return None
        if found.waiting or fields is None:
            raise NotYetDefined
        returns = Returns(return_hint, scope)
        route_search = _route_search(fn, source) if "fastapi" in sys.modules else None
        if (unsendable := returns.faults()) and not (route_search and route_search.routes()):
            faults += unsendable
        if faults:
            return None
        reader = SignatureReader(fields, _taken_names(found, source).union(item.name for item in left_out))
        arrange = arranger(found, left_out, source)
        definition = Definition(reader, found.hidden, arrange, returns)
        definition.route_search = route_search
        if left_out:
            definition.notes = tuple(item.note for item in left_out)
        return definition

    try:
        return read(faults), description, unbound
    except NotYetDefined:
        scope.may_wait = False
        for hint in (returned, *(parameter.annotation for parameter in parameters)):
            scope.keep_values(hint)
        return Pending(source.name, read), description, unbound


def _route_search(fn: Callable[..., Any], source: Source) -> RouteSearch:
    from toolcast._introspect.routes import RouteSearch

    return RouteSearch(fn, source)


def _taken_names(found: Parameters, source: Source) -> frozenset[str]:
    """The names that must not arrive through `**extra`."""
    if found.extra is None:
        return frozenset()
    code = getattr(source.function, "__code__", None)
    declared = named_parameters(code) if code else ()
    return source.fixed.union(declared, (hidden.name for hidden in found.hidden))


def define_schema(
    handler: Callable[..., Any],
    input_schema: Mapping[str, Any],
    output: Mapping[str, Any] | None,
    faults: list[str],
) -> Definition | None:
    """The definition of a handler that takes one dict, and perhaps a context."""
    # A program whose tools are all functions never needs these.
    from toolcast._arguments.schema_reader import SchemaReader
    from toolcast._jsonschema.drafts import upgrade

    try:
        given = from_json(to_json(dict(input_schema)))
        if str(given.get("$ref")).startswith("#/"):  # Targets look for the parameters at the root.
            given = merge(Document(given).target(given.pop("$ref")), given)
        schema = {"type": "object", "properties": {}, **given}
        if schema["type"] != "object":
            raise ValueError('its root must have "type": "object"')
        reader = SchemaReader(schema)
        output_json = to_json(output and upgrade(dict(output)))
    except (TypeError, ValueError, PydanticSerializationError) as error:
        faults.append(f"its schema cannot be used: {str(error).partition(chr(10))[0]}. Correct the schema.")
        reader = None
    hidden, arrange = _read_handler(handler, faults)
    return Definition(reader, hidden, arrange, Returns(schema=output_json)) if reader else None


def _read_handler(handler: Callable[..., Any], faults: list[str]) -> tuple[tuple[Hidden, ...], Arrange]:
    """A handler's context parameters, and how to call it. Its first other parameter takes the arguments."""
    try:
        parameters = list(written_parameters(handler)[0].values())
    except TypeError:
        faults.append(f"its handler is {handler!r}. Pass a function that takes one dict.")
        return (), _whole
    except ValueError:  # A builtin.
        return (), _whole
    source = find_source(handler)
    scope = Scope(source.function, source.owner)
    scope.may_wait = False
    parameters = [p for p in parameters if p.name not in source.fixed and p.kind is not Parameter.VAR_KEYWORD]
    hidden = {found.name: found for found in read_parameters(parameters, scope, []).hidden}
    others = [parameter for parameter in parameters if parameter.name not in hidden]
    if not others or others[0].kind is Parameter.KEYWORD_ONLY:
        faults.append(
            "its handler has no parameter for the arguments. Give it one, which takes a dict by position."
        )
        return (), _whole
    faults += [
        f"parameter {p.name!r}: a handler takes one dict, and nothing fills this. Give it a default or a context type."
        for p in others[1:]
        if (p.default is EMPTY or is_marker(p.default)) and p.kind is not Parameter.VAR_POSITIONAL
    ]
    before = [
        parameter.name for parameter in parameters[: [p.name for p in parameters].index(others[0].name)]
    ]
    after = [
        p.name
        for p in parameters[len(before) + 1 :]
        if p.kind is Parameter.POSITIONAL_ONLY and p.name in hidden
    ]
    return tuple(hidden.values()), partial(_as_one_dict, tuple(before), tuple(after))


def _as_one_dict(
    before: tuple[str, ...], after: tuple[str, ...], values: Values, hidden: Values
) -> tuple[list[Any], Values]:
    keywords = dict(hidden)
    return [*map(keywords.pop, before), values, *map(keywords.pop, after)], keywords


_whole = partial(_as_one_dict, (), ())
