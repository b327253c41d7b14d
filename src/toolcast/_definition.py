"""Everything that is read from a function, or from a JSON Schema, to make a tool of it."""

from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, from_json, to_json

from toolcast._arguments.reader import Reader, Values
from toolcast._arguments.schema_reader import SchemaReader
from toolcast._arguments.signature_reader import SignatureReader
from toolcast._errors import definition_error
from toolcast._introspect.callables import (
    Source,
    find_source,
    is_unbound_method,
    named_parameters,
    type_arguments,
)
from toolcast._introspect.docstrings import read_docstring
from toolcast._introspect.hints import NotYetDefined, Scope
from toolcast._introspect.injection import EMPTY, Hidden
from toolcast._introspect.parameters import Parameters, read_parameters
from toolcast._introspect.shapes import substitute
from toolcast._introspect.signatures import written_parameters
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import merge
from toolcast._pydantic.fields import compile_fields
from toolcast._render.returns import Returns

Arrange = Callable[[Values], tuple[list[Any], Values]]


class Definition(NamedTuple):
    reader: Reader
    hidden: tuple[Hidden, ...]
    arrange: Arrange | None  # Splits values into positional and keyword arguments, if any are positional.
    returns: Returns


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
    fn: Callable[..., Any], source: Source, owner: type | None, faults: list[str]
) -> tuple[Definition | Pending | None, str, bool]:
    """A function's definition (None if there are `faults`), its description, and whether it is unbound."""
    try:
        written, returned = written_parameters(fn)
    except (TypeError, ValueError) as error:
        faults.append(f"its signature cannot be read ({error}). Wrap it in a function with type hints.")
        return None, "", False
    description, texts = read_docstring(source.doc, written)
    unbound = owner is not None or is_unbound_method(fn, written)
    parameters = [p for p in list(written.values())[unbound:] if p.name not in source.fixed]
    if parameters and hasattr(fn, "dispatch") and hasattr(fn, "registry"):
        parameters[0] = parameters[0]._replace(kind=Parameter.POSITIONAL_ONLY)  # singledispatch needs it so.
    scope = Scope(source.function, owner or source.owner)

    def read(faults: list[str]) -> Definition | None:
        found = read_parameters(parameters, scope, faults)
        arguments, said = found.arguments, texts
        if any(argument.name not in written for argument in arguments):  # Keys of an `Unpack`.
            arguments = [argument for argument in arguments if argument.name not in source.fixed]
            said = read_docstring(source.doc, {*written, *(a.name for a in arguments)}).parameters
        if source.owner and (given := type_arguments(source.owner, source.function)):
            arguments = [argument._replace(hint=substitute(argument.hint, given)) for argument in arguments]
        fields = compile_fields(arguments, found.extra, said, scope, faults)
        if faults:
            return None
        if found.waiting or fields is None:
            raise NotYetDefined
        reader = SignatureReader(fields, _taken_names(found, source))
        returns = Returns(returned, scope)
        return Definition(reader, tuple(found.hidden), _arranger(found), returns)

    try:
        return read(faults), description, unbound
    except NotYetDefined:
        scope.patient = False
        return Pending(source.name, read), description, unbound


def _taken_names(found: Parameters, source: Source) -> frozenset[str]:
    """The names that must not arrive through `**extra`."""
    if found.extra is None:
        return frozenset()
    code = getattr(source.function, "__code__", None)
    declared = named_parameters(code) if code else ()
    return source.fixed.union(declared, (hidden.name for hidden in found.hidden))


def _arranger(found: Parameters) -> Arrange | None:
    positional, variadic = found.positional, found.variadic
    if not positional and not variadic:
        return None

    def arrange(values: Values) -> tuple[list[Any], Values]:
        keywords = dict(values)
        args = [keywords.pop(name) for name in positional]
        return [*args, *keywords.pop(variadic, ())] if variadic else args, keywords

    return arrange


def define_schema(
    handler: Callable[..., Any],
    input_schema: Mapping[str, Any],
    output: Mapping[str, Any] | None,
    faults: list[str],
) -> Definition | None:
    """The definition of a handler that takes one dict, and perhaps a context."""
    try:
        given = from_json(to_json(dict(input_schema)))
        if str(given.get("$ref")).startswith("#/"):  # Targets look for the parameters at the root.
            given = merge(Document(given).target(given.pop("$ref")), given)
        schema = {"type": "object", "properties": {}, **given}
        if schema["type"] != "object":
            raise ValueError('its root must have "type": "object"')
        reader = SchemaReader(schema)
        output_json = to_json(output and dict(output))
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
    scope.patient = False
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
        if p.default is EMPTY and p.kind is not Parameter.VAR_POSITIONAL
    ]
    if not hidden:
        return (), _whole
    before = [
        parameter.name for parameter in parameters[: [p.name for p in parameters].index(others[0].name)]
    ]
    after = [
        p.name
        for p in parameters[len(before) + 1 :]
        if p.kind is Parameter.POSITIONAL_ONLY and p.name in hidden
    ]
    # Context travels among the arguments, under names that no model would send.
    keys = {f"\0{name}": name for name in hidden}

    def arrange(values: Values) -> tuple[list[Any], Values]:
        arguments, context = values.copy(), {}
        for key, name in keys.items():
            context[name] = arguments.pop(key)
        return [*map(context.pop, before), arguments, *map(context.pop, after)], context

    return tuple(hidden[name]._replace(name=key) for key, name in keys.items()), arrange


def _whole(values: Values) -> tuple[list[Any], Values]:
    return [values], {}
